sources += files('folded/write.c')
subdir('text')
subdir('html')
