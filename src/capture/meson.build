sources += files(
  'activity.c',
  'calls.c',
  'capture.c',
  'kernel_types.c',
  'look.c',
  'peek.c',
  'perf_copy.c',
  'preempted.c',
  'request.c',
  'stack_copy.c',
  'stopper.c',
  'tripwire.c',
)
