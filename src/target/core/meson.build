sources += files('../tids.c')
