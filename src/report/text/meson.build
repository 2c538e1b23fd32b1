sources += files('page.c', 'text.c', 'trees.c')
