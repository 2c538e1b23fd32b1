tests = [
  'changes',
  'debug_files',
  'files',
  'go',
  'layouts',
  'lines',
  'parsers',
  'symbols',
  'untrusted',
]
targets = ['host', 'swapper']
helpers = files('common.c')
