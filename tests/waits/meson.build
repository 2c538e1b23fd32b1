tests = ['descriptors', 'file_locks', 'locks', 'parsers']
targets = ['descriptor_waits', 'file_locker', 'lock_contention', 'lock_waits', 'shared_mutex', 'stuck_spawn']
helpers = files('observer.c')
