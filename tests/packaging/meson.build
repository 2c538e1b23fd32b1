tests = ['manual']
helpers = files('../views/terminal.c')
