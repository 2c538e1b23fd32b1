app_sources += files(
  'command_core.c',
  'command_diff.c',
  'command_report.c',
  'command_watch.c',
  'diagnostic.c',
)
subdir('output')
subdir('top')
