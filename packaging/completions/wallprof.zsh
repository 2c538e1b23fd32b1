#compdef wallprof

local curcontext=$curcontext state state_descr line
local -A opt_args
local -i dashes=${words[(i)--]}

if ((dashes < CURRENT)); then
	shift $dashes words
	((CURRENT -= dashes))
	_normal
	return
fi

_arguments -C -s \
	'*'{-p+,--pid=}'[sample this process or thread]:process:_pids' \
	{-n+,--samples=}'[stop after this many rounds]:rounds' \
	{-d+,--duration=}'[stop after this time]:time (seconds)' \
	{-s+,--sleep=}'[mean time between rounds]:time (milliseconds)' \
	{-b+,--backend=}'[the unwinder]:unwinder:(libdw libunwind)' \
	'--children[also sample descendants]' \
	'--no-children[sample only the command itself]' \
	'--kernel[add kernel frames below blocked threads]' \
	'--on-stall=[watch, and report each longer stall]:time (seconds)' \
	'--core=[read a core file]:core file:_files' \
	'--lines[add file, line and inlined functions]' \
	'--full-names[never shorten long names]' \
	'*--debug-dir=[also look there for debug files]:directory:_files -/' \
	'--debuginfod[also ask the debuginfod servers]' \
	'*--thread=[keep threads with such a name or id]:pattern' \
	'*--state=[keep samples in this state]:state:(running runnable sleeping uninterruptible stopped blocked)' \
	'*--match=[keep stacks with such a frame]:pattern' \
	'*--exclude=[drop stacks with such a frame]:pattern' \
	{-f+,--format=}'[the format]:format:(tree folded pprof speedscope trace html json)' \
	'*'{-o+,--output=}'[write to this file]:file:_files' \
	'--group=[which threads share a tree]:grouping:(thread pool all)' \
	{-t+,--threshold=}'[do not descend below this share]:percent' \
	{-v,--invert}'[put leaves first]' \
	{-w+,--max-width=}'[the width of the report]:columns' \
	{-r,--truncate}'[cut long lines]' \
	'(- *)'{-h,--help}'[print the help]' \
	'(- *)'{-V,--version}'[print the version]' \
	'1: :->first' \
	'*: :->rest' && return

case $state:$line[1] in
first:*)
	_alternative 'processes:process:_pids' 'commands:command:((
		dump\:"print every stack once"
		top\:"show a live view"
		report\:"draw saved recordings"
		diff\:"compare two recordings"))'
	;;
rest:report | rest:diff) _files ;;
rest:*) _pids ;;
esac
