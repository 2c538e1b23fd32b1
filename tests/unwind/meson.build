tests = ['steps']
targets = ['chain']
helpers = files('probe.c')
