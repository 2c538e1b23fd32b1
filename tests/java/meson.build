tests = ['stacks', 'locks', 'busy']
helpers = files('jdk.c')
