sources += files('code.c', 'function.c', 'heap.c', 'layout.c', 'tables.c', 'v8.c', 'walk.c')
