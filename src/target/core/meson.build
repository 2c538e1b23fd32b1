sources += files('contents.c', 'core.c')
