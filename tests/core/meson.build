tests = ['contents', 'dump']
targets = ['core_deadlock']
