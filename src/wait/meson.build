sources += files('probe.c')
