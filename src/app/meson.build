app_sources += files(
  'command_core.c',
  'command_diff.c',
  'command_profile.c',
  'command_report.c',
  'command_watch.c',
  'diagnostic.c',
  'main.c',
  'options.c',
  'session.c',
)
subdir('output')
subdir('top')
