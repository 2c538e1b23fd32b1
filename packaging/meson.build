data = get_option('datadir')
install_data(
  'completions/wallprof.bash',
  rename: 'wallprof',
  install_dir: data / 'bash-completion/completions',
)
install_data(
  'completions/wallprof.zsh',
  rename: '_wallprof',
  install_dir: data / 'zsh/site-functions',
)
install_data('completions/wallprof.fish', install_dir: data / 'fish/vendor_completions.d')

if static
  custom_target(
    output: 'NOTICES.txt',
    command: find_program('notices'),
    depends: wallprof,
    capture: true,
    install: true,
    install_dir: data / 'doc/wallprof',
  )
endif
