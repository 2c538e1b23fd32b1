# Keeps only the Java frames of folded stacks, to compare with what jstack.awk prints.
BEGIN { FS = ";" }

$1 ~ /^[ -~]*$/ {
	sub(/ [0-9]+$/, "")
	# A native method has a file, but no line.
	gsub(/ at [^ :;]+(;|$)/, ";")
	frames = ""
	for (i = 2; i <= NF; i++)
		if ($i ~ /^(\[|java\.|jdk\.|sun\.|Blocked|Target)/)
			frames = frames ";" $i
	if (frames != "")
		print $1 frames
}
