sources += files('diff.c', 'document.c', 'places.c', 'run.c')

# The scripts share one scope, in this order.
sources += custom_target(
  input: [
    'page/page.html',
    'page/page.css',
    'vendor/LICENSES.txt',
    'vendor/d3.min.js',
    'page/dom.js',
    'page/stacks.js',
    'page/cells.js',
    'page/palettes.js',
    'page/flame.js',
    'page/choice.js',
    'page/timeline.js',
    'page/findings.js',
    'page/main.js',
  ],
  output: 'page.c',
  command: [find_program('embed.py'), '@OUTPUT@', '@INPUT@'],
)
