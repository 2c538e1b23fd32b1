sources += files('folded/write.c', 'json/stream.c')
subdir('text')
subdir('html')
