sources += files('symbolize.c')
