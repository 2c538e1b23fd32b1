subdir('space')
subdir('core')
