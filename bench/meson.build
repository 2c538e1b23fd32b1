executable('stop_all', 'stop_all.c', dependencies: dependency('libdw'), override_options: ['b_sanitize=none'])
