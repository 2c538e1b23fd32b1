tests = ['kinds', 'steps']
targets = ['chain']
helpers = files('probe.c')
