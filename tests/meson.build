support = declare_dependency(
  link_with: static_library(
    'support',
    files('support/cases.c', 'support/process.c', 'support/stacks.c'),
    c_args: [
      '-DSOURCE_ROOT="@0@"'.format(meson.project_source_root()),
      '-DBUILD_ROOT="@0@"'.format(meson.project_build_root()),
    ],
    dependencies: [core, dependency('cmocka')],
  ),
  include_directories: include_directories('.', '../src'),
  dependencies: [core, dependency('cmocka')],
)

# Each area sets `tests` to its cmocka programs and `targets` to the programs that they profile.
# AREA/NAME.c becomes tests/AREA-NAME, and AREA/targets/NAME.c becomes tests/NAME.
foreach area : [
  'base',
  'cli',
  'sampling',
  'safety',
  'names',
  'unwind',
  'waits',
  'core',
  'findings',
  'formats',
  'views',
  'java',
  'python',
  'node',
  'jit',
  'packaging',
  'fuzz',
]
  tests = []
  targets = []
  helpers = [] # Sources that the area's tests share.
  subdir(area)
  foreach name : targets
    executable(
      name,
      area / 'targets' / name + '.c',
      include_directories: 'support',
      dependencies: dependency('threads'),
      override_options: ['b_sanitize=none', 'b_lto=false'],
    )
  endforeach
  foreach name : tests
    test(
      name,
      executable(area + '-' + name, area / name + '.c', helpers, dependencies: support),
      suite: area,
      timeout: 900,
    )
  endforeach
endforeach
