subdir('cpython')
subdir('v8')
