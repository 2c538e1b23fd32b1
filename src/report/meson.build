subdir('text')
subdir('html')
