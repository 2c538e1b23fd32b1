tests = ['failures', 'runs']
targets = ['undumpable']
