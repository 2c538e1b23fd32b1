tests = ['interrupted', 'unnoticed']
targets = ['blocked_calls', 'busy_exec', 'churn', 'gaps', 'reexec', 'signals', 'streaming']
