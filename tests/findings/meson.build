tests = ['trees', 'words', 'locks', 'stalls', 'memory', 'screen', 'incidents', 'watch']
targets = ['journal', 'slow_peer', 'job_loop', 'ticking', 'ordinary']
helpers = files('made_up.c')
