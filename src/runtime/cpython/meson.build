sources += files(
  'chain.c',
  'code.c',
  'cpython.c',
  'gil.c',
  'layout.c',
  'line_table.c',
  'object.c',
  'plumbing.c',
  'qualname.c',
  'states.c',
  'weave.c',
)
