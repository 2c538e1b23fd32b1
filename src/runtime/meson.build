sources += files('interface.c', 'kinds.c', 'page_cache.c', 'runtime.c', 'script.c')

subdir('cpython')
subdir('hotspot')
subdir('jit')
subdir('v8')
