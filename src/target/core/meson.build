sources += files('../proc_files.c', '../tids.c')
