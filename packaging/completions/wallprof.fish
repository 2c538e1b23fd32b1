# Completion of wallprof for fish.

function __wallprof_takes_pids
    not contains -- -- (commandline -opc); and not __fish_seen_subcommand_from report diff
end

function __wallprof_takes_command
    __wallprof_takes_pids; and not __fish_seen_subcommand_from dump top
end

function __wallprof_complete_program
    set -l words (commandline -opc) (commandline -ct)
    set -l dashes (contains -i -- -- $words[..-2])
    and complete -C (string join -- ' ' $words[(math $dashes + 1)..])
end

complete -c wallprof -f -a '(__wallprof_complete_program)'
complete -c wallprof -n __wallprof_takes_pids -a '(__fish_complete_pids)'
complete -c wallprof -n '__fish_seen_subcommand_from report diff' -F
complete -c wallprof -n __wallprof_takes_command -a dump -d 'Print every stack once'
complete -c wallprof -n __wallprof_takes_command -a top -d 'Show a live view'
complete -c wallprof -n __wallprof_takes_command -a report -d 'Draw saved recordings'
complete -c wallprof -n __wallprof_takes_command -a diff -d 'Compare two recordings'

complete -c wallprof -s p -l pid -xa '(__fish_complete_pids)' -d 'Sample this process or thread'
complete -c wallprof -s n -l samples -x -d 'Stop after this many rounds'
complete -c wallprof -s d -l duration -x -d 'Stop after this time'
complete -c wallprof -s s -l sleep -x -d 'Mean time between rounds'
complete -c wallprof -s b -l backend -xa 'libdw libunwind' -d 'The unwinder'
complete -c wallprof -l children -d 'Also sample descendants'
complete -c wallprof -l no-children -d 'Sample only the command itself'
complete -c wallprof -l kernel -d 'Add kernel frames below blocked threads'
complete -c wallprof -l on-stall -x -d 'Watch, and report each longer stall'
complete -c wallprof -l core -rF -d 'Read a core file'
complete -c wallprof -l lines -d 'Add file, line and inlined functions'
complete -c wallprof -l full-names -d 'Never shorten long names'
complete -c wallprof -l debug-dir -xa '(__fish_complete_directories)' -d 'Also look there for debug files'
complete -c wallprof -l debuginfod -d 'Also ask the debuginfod servers'
complete -c wallprof -l thread -x -d 'Keep threads with such a name or id'
complete -c wallprof -l state -xa 'running runnable sleeping uninterruptible stopped blocked' -d 'Keep samples in this state'
complete -c wallprof -l match -x -d 'Keep stacks with such a frame'
complete -c wallprof -l exclude -x -d 'Drop stacks with such a frame'
complete -c wallprof -s f -l format -xa 'tree folded pprof speedscope trace html json' -d 'The format'
complete -c wallprof -s o -l output -rF -d 'Write to this file'
complete -c wallprof -l group -xa 'thread pool all' -d 'Which threads share a tree'
complete -c wallprof -s t -l threshold -x -d 'Do not descend below this share'
complete -c wallprof -s v -l invert -d 'Put leaves first'
complete -c wallprof -s w -l max-width -x -d 'The width of the report'
complete -c wallprof -s r -l truncate -d 'Cut long lines'
complete -c wallprof -s h -l help -d 'Print the help'
complete -c wallprof -s V -l version -d 'Print the version'
