sources += files(
  'image.c',
  'proc_files.c',
  'proc_text.c',
  'process.c',
  'refusal.c',
  'thread_descriptor.c',
  'thread_names.c',
  'tids.c',
)
subdir('space')
subdir('core')
