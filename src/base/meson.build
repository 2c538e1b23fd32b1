sources += files('error.c', 'file.c', 'text.c')

# stb_ds is not ours to warn about, and its hash shifts into the sign bit.
objects += static_library(
  'stb_ds',
  'containers.c',
  c_args: ['-w', '-fno-sanitize=undefined'],
  include_directories: includes,
).extract_all_objects(recursive: false)
