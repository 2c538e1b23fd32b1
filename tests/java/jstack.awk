# Turns jstack's output into "thread;outermost at File.java:line;...;innermost at File.java:line".
function flush() {
	# jstack spells characters above U+FFFF in a form of its own.
	if (frames != "" && thread ~ /^[ -~]*$/)
		print thread frames
	frames = ""
}

/^"/ {
	flush()
	split($0, quoted, "\"")
	thread = quoted[2]
}

/^\tat / {
	name = place = substr($0, 5)
	sub(/\(.*/, "", name)
	sub(/\/(0x)?[0-9a-f]+\./, ".", name)
	sub(/\$\$Lambda\$[0-9]+/, "$$Lambda", name)
	sub(/.*[(\/]/, "", place)
	sub(/\)/, "", place)
	frames = ";" name (place ~ /:[0-9]+$/ ? " at " place : "") frames
}

END { flush() }
