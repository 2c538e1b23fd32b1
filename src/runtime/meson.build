sources += files('interface.c', 'kinds.c', 'page_cache.c', 'runtime.c', 'script.c')

subdir('cpython')
subdir('v8')
