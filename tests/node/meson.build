tests = ['live', 'tables']
helpers = files('../python/scripting.c')
