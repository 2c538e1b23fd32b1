sources += files('../proc_files.c', '../thread_descriptor.c', '../tids.c', 'contents.c', 'core.c')
