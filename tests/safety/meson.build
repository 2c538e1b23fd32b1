tests = ['interrupted', 'unnoticed']
targets = [
  'blocked_calls',
  'busy_exec',
  'churn',
  'gaps',
  'quick_exec',
  'reexec',
  'restless_calls',
  'signals',
  'streaming',
  'timeouts',
]
