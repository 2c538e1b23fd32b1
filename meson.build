project(
  'wallprof',
  'c',
  version: '0.1.0',
  license: 'MIT',
  meson_version: '>=1.0',
  default_options: ['c_std=gnu11', 'buildtype=debugoptimized', 'warning_level=2'],
)

cc = meson.get_compiler('c')
static = get_option('static')
add_project_arguments(
  '-D_GNU_SOURCE',
  '-DWALLPROF_VERSION="@0@"'.format(meson.project_version()),
  language: 'c',
)

includes = include_directories('include')
libraries = [
  cc.find_library('iberty', static: true),
  dependency('threads'),
  cc.find_library('m'),
  cc.find_library(static ? 'yajl_s' : 'yajl'),
]
foreach name : [
  'libdw',
  'libelf',
  'libunwind-ptrace',
  'libunwind-generic',
  'libprotobuf-c',
  'ncursesw',
  'zlib',
  'libdeflate',
  'liblzma',
  'libzstd',
]
  libraries += dependency(name, static: static, include_type: 'system')
endforeach

subdir('src')
wallprof = executable(
  'wallprof',
  app_sources,
  c_args: warnings,
  dependencies: core,
  link_args: static ? ['-static'] : [],
  install: true,
)

subdir('man')
subdir('packaging')
if get_option('tests')
  subdir('tests')
  subdir('bench')
endif
