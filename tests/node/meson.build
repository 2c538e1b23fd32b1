tests = ['live', 'positions']
helpers = files('../python/scripting.c')
