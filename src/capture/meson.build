sources += files('calls.c', 'capture.c', 'look.c', 'perf_copy.c', 'preempted.c', 'request.c', 'stack_copy.c', 'stopper.c', 'tripwire.c')
