sources += files('alert.c', 'page.c', 'places.c', 'text.c', 'trees.c')
