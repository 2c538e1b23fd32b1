sources += files('aarch64.c', 'arch.c', 'i386.c', 'syscall_names.c', 'x86_64.c')
