sources += files('image.c', 'proc_text.c', 'process.c', 'refusal.c')
subdir('space')
subdir('core')
