app_sources += files('destination.c', 'format.c', 'output.c')
