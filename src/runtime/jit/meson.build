sources += files('file.c', 'formats.c', 'jit.c', 'regions.c')
