sources += files(
  'diff/diff.c',
  'diff/text.c',
  'folded/read.c',
  'folded/write.c',
  'json/stream.c',
  'read/import.c',
  'read/input.c',
  'read/load.c',
  'words.c',
)
subdir('pprof')
subdir('text')
subdir('html')
