custom_target(
  input: 'wallprof.1.scd',
  output: 'wallprof.1',
  command: find_program('scdoc', native: true),
  feed: true,
  capture: true,
  install: true,
  install_dir: get_option('mandir') / 'man1',
)
