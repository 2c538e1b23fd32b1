app_sources += files('diagnostic.c')
subdir('output')
subdir('top')
