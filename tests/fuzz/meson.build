harnesses = [
  'cfi',
  'core',
  'elf',
  'go_table',
  'instructions',
  'jit_log',
  'lock_layout',
  'names',
  'proc_text',
  'process',
  'recording',
]
process_wraps = ['-Wl,--wrap=page_cache_create,--wrap=page_cache_clear,--wrap=v8_layout_read']

# Only the build that `run` makes can link them. Any other compiles them, so that they keep up.
damage = static_library('damage', 'damage.c', dependencies: support)
fuzzers = []
foreach name : harnesses
  harness = static_library('harness-' + name, name + '.c', dependencies: support)
  if get_option('c_args').contains('-fsanitize=fuzzer-no-link')
    wraps = name == 'process' ? process_wraps : []
    fuzzers += executable(
      name,
      objects: harness.extract_all_objects(recursive: false),
      link_with: damage,
      link_args: ['-fsanitize=fuzzer'] + wraps,
      dependencies: core,
    )
  endif
endforeach
if fuzzers.length() > 0
  alias_target('fuzzers', fuzzers)
endif
