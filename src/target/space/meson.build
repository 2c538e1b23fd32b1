sources += files(
  'address_space.c',
  'mapped_file.c',
  'maps.c',
  'module.c',
  'refresh.c',
  'witness.c',
)
