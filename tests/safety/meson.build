tests = ['interrupted', 'unnoticed']
targets = ['blocked_calls', 'churn', 'gaps', 'reexec', 'signals', 'streaming']
