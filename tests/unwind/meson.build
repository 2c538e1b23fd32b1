tests = ['aarch64', 'arch', 'decoder', 'kinds', 'peers', 'steps', 'untrusted']
targets = ['chain']
helpers = files('made_up.c', 'probe.c')
