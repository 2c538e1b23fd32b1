tests = ['stacks', 'locks', 'busy', 'damage']
helpers = files('jdk.c', '../waits/observer.c')
