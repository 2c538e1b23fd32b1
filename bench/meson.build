executable('stop_all', 'stop_all.c', dependencies: dependency('libdw'), override_options: ['b_sanitize=none'])
executable('check_unwind', 'check_unwind.c', '../tests/unwind/probe.c', dependencies: core)
executable('make_recording', 'make_recording.c', dependencies: core)
