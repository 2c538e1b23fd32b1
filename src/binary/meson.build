sources += files(
  'cfi_ranges.c',
  'debug_file.c',
  'demangle.c',
  'dwarf_view.c',
  'frames.c',
  'image.c',
  'layout.c',
  'root.c',
  'set.c',
  'symbol_table.c',
  'symbols.c',
)
