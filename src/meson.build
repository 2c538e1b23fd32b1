warnings = [
  '-Wconversion',
  '-Wformat=2',
  '-Wmissing-prototypes',
  '-Wshadow',
  '-Wstrict-prototypes',
  '-Wundef',
  '-Wvla',
]

# Each folder adds to `sources`; app/ adds to `app_sources`. Code that is not ours, or that is
# generated, is compiled apart and added to `objects`.
sources = []
app_sources = []
objects = []

# A folder includes only folders before it.
foreach folder : [
  'base',
  'profile',
  'arch',
  'binary',
  'target',
  'capture',
  'unwind',
  'runtime',
  'wait',
  'symbolize',
  'sampler',
  'analysis',
  'report',
  'app',
]
  subdir(folder)
endforeach

core = declare_dependency(
  link_with: static_library(
    'wallprof',
    sources,
    objects: objects,
    c_args: warnings,
    include_directories: includes,
    dependencies: libraries,
  ),
  include_directories: includes,
  dependencies: libraries,
)
