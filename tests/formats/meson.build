tests = ['round_trip', 'imports', 'refusals', 'outside_readers', 'files', 'recordings', 'diff']
helpers = files('../findings/made_up.c', 'saved.c')
