sources += files(
  'filter.c',
  'findings.c',
  'groups.c',
  'names.c',
  'paths.c',
  'plumbing.c',
  'tree.c',
  'words.c',
)
