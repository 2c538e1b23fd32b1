wallprof(1)

# NAME

wallprof - wall-clock profiler for hung and slow processes

# SYNOPSIS

*wallprof* [_OPTIONS_] _PID_...++
*wallprof* [_OPTIONS_] *--* _COMMAND_...++
*wallprof dump* [_OPTIONS_] _PID_...++
*wallprof dump* [_OPTIONS_] *--core* _FILE_++
*wallprof top* [_OPTIONS_] _PID_...++
*wallprof report* [_OPTIONS_] _FILE_...++
*wallprof diff* [_OPTIONS_] _OLD_ _NEW_

# DESCRIPTION

wallprof samples every thread of a process, blocked or running, and prints a
call tree for each. Above the trees it says what it found: deadlocks, stalls,
who holds which lock, and what the threads wait for. The process needs no
agent, flag or restart. Java, Python and Node frames appear among the native
ones.

Given a _PID_, wallprof samples for 5 seconds. A _PID_ that is a thread's id
samples that thread alone. Ctrl-C, SIGTERM or the end of the process stops
sampling early, and the report is still printed. Given a _COMMAND_, it starts
it, samples it and its descendants until it ends, and exits with its status.

Reports hold no command-line arguments, environment or stack contents.

# COMMANDS

*dump*
	Print every thread's stack once, from live processes or a core file.

*top*
	Show a live view of the last few seconds. See *KEYS*.

*report*
	Draw saved recordings, merged. It also reads other tools' pprof files and
	folded stacks, gzipped or not. A _FILE_ of *-* is standard input.

*diff*
	Show what grew and what shrank between two recordings.

# OPTIONS

_TIME_ is a number with a unit: *500us*, *10ms*, *2s*, *5m* or *1h*.

## Sampling

*-p*, *--pid* _PID_
	The same as a bare _PID_. Commas or spaces may join several.

*-n*, *--samples* _N_
	Stop after _N_ rounds. A round gives every thread one sample.

*-d*, *--duration* _TIME_
	Stop after _TIME_. A bare number is seconds, and *0* runs until Ctrl-C.

*-s*, *--sleep* _TIME_
	The mean time between rounds, by default 10 ms. A bare number is
	milliseconds, and *0* is flat out.

*-b*, *--backend* *libdw*|*libunwind*
	The unwinder, by default *libdw*.

*--children*
	Also sample descendants, present and future. This is the default with a
	_COMMAND_.

*--no-children*
	Sample only the _COMMAND_ itself.

*--kernel*
	Add kernel frames below blocked threads, where that is permitted.

*--on-stall* _TIME_
	Watch quietly, and report whenever a thread stays in one piece of work for
	longer than _TIME_. A bare number is seconds.

*--core* _FILE_
	With *dump*, read a core file from the kernel or from *gcore*(1).

## Names

*--lines*
	Add file, line and inlined functions, where there is debug information.

*--full-names*
	Never shorten long names.

*--debug-dir* _DIR_
	Also look for debug files in _DIR_. It may repeat.

*--debuginfod*
	Also ask the servers in *DEBUGINFOD_URLS*. Without this option wallprof
	never uses the network.

## Choosing samples

A _PATTERN_ matches a name that contains it, as plain text or as a POSIX extended
regular expression. An option that is repeated takes any of its values, and a
sample must pass every option.

*--thread* _PATTERN_
	Keep the threads with such a name or id.

*--state* *running*|*runnable*|*sleeping*|*uninterruptible*|*stopped*|*blocked*
	Keep the samples in that state. A *runnable* thread is waiting for a CPU.
	*blocked* stands for the three states that want no CPU. Commas may join
	several.

*--match* _PATTERN_
	Keep the stacks with such a frame.

*--exclude* _PATTERN_
	Drop the stacks with such a frame.

## Output

*-f*, *--format* *tree*|*folded*|*pprof*|*speedscope*|*trace*|*html*|*json*
	The format, by default *tree*. A *pprof* file is a recording, from which
	*report* can draw every other format.

*-o*, *--output* _FILE_
	Write there, and not to standard output, which is *-*. It may repeat. The
	endings _.pb.gz_, _.folded_, _.speedscope.json_, _.trace.json_, _.json_ and
	_.html_ pick the format; otherwise *-f* does. Files are replaced atomically.

*--group* *thread*|*pool*|*all*
	One tree for each thread, for each pool of threads, or for everything. By
	default each thread has a tree, and identical trees are printed once.

*-t*, *--threshold* _PERCENT_
	Do not descend below nodes under this share, by default 0.1.

*-v*, *--invert*
	Put leaves first.

*-w*, *--max-width* _COLUMNS_
	The width of the report: by default the terminal's, and unlimited in a
	pipe. *0* is unlimited. It may be spelled with an underscore.

*-r*, *--truncate*
	Cut long lines rather than wrap them.

*-h*, *--help*
	Print a summary of the options.

*-V*, *--version*
	Print the version.

# KEYS

In *top*:

*Up*, *Down*, *Page Up*, *Page Down*, *Home*, *End*; *k*, *j*, *g*, *G*
	Choose a thread, or scroll the tree.

*Tab*
	Switch between the threads and the tree.

*p*, *Space*
	Pause or resume the display. Sampling goes on.

*s*
	Sort by activity, CPU, name or thread id.

*i*
	Invert the tree.

*t*
	Show the last 10, 60 or 2 seconds.

*w*
	Save the whole run so far as a recording in the current folder.

*q*
	Quit.

# PERMISSIONS

wallprof needs the right to *ptrace*(2) the process: the same user, where
_kernel.yama.ptrace_scope_ allows it, or *CAP_SYS_PTRACE*. When it is refused,
it names the cause and the remedy.

# ENVIRONMENT

*NO_COLOR*
	If it is set and not empty, no colour is used.

*DEBUGINFOD_URLS*
	The servers for *--debuginfod*, separated by spaces.

*DEBUGINFOD_TIMEOUT*
	The seconds that such a server has to start answering, by default 10.

# EXIT STATUS

0 with a profile, 1 when there is none, and 2 for a wrong command line. With a
_COMMAND_, that command's status.

# EXAMPLES

Find out why a service hangs:

```
wallprof $(pidof mariadbd)
```

Record for a minute, and make a page for the ticket too:

```
wallprof -d 1m -o slow.pb.gz -o slow.html 4242
```

Draw only what ran on a CPU, leaves first:

```
wallprof report --state running --group all -v slow.pb.gz
```

Catch a rare pause of an event loop:

```
wallprof --on-stall 200ms $(pidof redis-server)
```

# SEE ALSO

*eu-stack*(1), *gcore*(1), *perf*(1), *ptrace*(2)
