tests = ['page', 'top']
targets = ['tangle']
helpers = files('terminal.c')
