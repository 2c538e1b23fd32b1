sources += files('code.c', 'function.c', 'heap.c', 'layout.c', 'positions.c', 'v8.c', 'walk.c')
