app_sources += files('command.c', 'recent.c', 'screen.c', 'terminal.c')

app_sources += configure_file(
  input: 'plain_terminfo.c.in',
  output: 'plain_terminfo.c',
  configuration: {
    'ENTRY': run_command('tic', '-0qQ2', files('plain.terminfo'), check: true).stdout().strip(),
  },
)
