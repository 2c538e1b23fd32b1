tests = [
  'round_trip',
  'imports',
  'refusals',
  'outside_readers',
  'files',
  'recordings',
  'diff',
  'versions',
]
helpers = files('../findings/made_up.c', 'saved.c')
