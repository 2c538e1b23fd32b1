# shellcheck shell=bash
# Completion of wallprof for bash. It builds on the bash-completion package.

_wallprof_words() {
	mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen -W "$*" -- "$cur")
}

_wallprof_pids() {
	local pids=(/proc/[0-9]*)
	_wallprof_words "${pids[@]#/proc/}"
}

_wallprof() {
	local cur prev words cword split i command=
	_init_completion -s || return

	for ((i = 1; i < cword; i++)); do
		case ${words[i]} in
		--)
			_command_offset $((i + 1))
			return
			;;
		dump | top | report | diff) : "${command:=${words[i]}}" ;;
		esac
	done

	case $prev in
	-b | --backend) _wallprof_words libdw libunwind ;;
	-f | --format) _wallprof_words tree folded pprof speedscope trace html json ;;
	--group) _wallprof_words thread pool all ;;
	--state) _wallprof_words running runnable sleeping uninterruptible stopped blocked ;;
	-p | --pid) _wallprof_pids ;;
	-o | --output | --core) _filedir ;;
	--debug-dir) _filedir -d ;;
	-[dnstw] | --duration | --samples | --sleep | --threshold | --max-width) ;;
	--on-stall | --thread | --match | --exclude) ;;
	*)
		if $split; then
			return
		elif [[ $cur == -* ]]; then
			_wallprof_words --backend --children --core --debug-dir --debuginfod \
				--duration --exclude --format --full-names --group --help --invert \
				--kernel --lines --match --max-width --no-children --on-stall --output \
				--pid --samples --sleep --state --thread --threshold --truncate --version
		elif [[ $command == report || $command == diff ]]; then
			_filedir
		else
			[[ $command ]] || _wallprof_words dump top report diff
			_wallprof_pids
		fi
		;;
	esac
}

complete -F _wallprof wallprof
