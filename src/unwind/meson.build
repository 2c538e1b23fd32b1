sources += files(
  'cfi.c',
  'decode/aarch64.c',
  'decode/code.c',
  'decode/flow.c',
  'decode/from_entry.c',
  'decode/instruction.c',
  'decode/listing.c',
  'decode/machine.c',
  'decode/root.c',
  'decode/to_return.c',
  'decode/x86.c',
  'expression.c',
  'find_rule.c',
  'go.c',
  'leaf_caller.c',
  'libunwind.c',
  'rule.c',
  'site.c',
  'unknown_code.c',
  'walk.c',
)

# Capstone's tables for all its CPUs need 77,000 relocations, which would add milliseconds to
# every start. With the other CPUs' entry points defined away, only x86 is linked.
other_cpus = []
foreach cpu : [
  'AArch64', 'ARM', 'BPF', 'EVM', 'M680X', 'M68K', 'MOS65XX', 'Mips', 'PPC', 'RISCV', 'SH', 'Sparc',
  'SystemZ', 'TMS320C64x', 'TRICORE', 'WASM', 'XCore',
]
  other_cpus += '-Wl,--defsym=@0@_global_init=0,--defsym=@0@_option=0'.format(cpu)
endforeach
capstone = dependency('capstone', static: true, include_type: 'system')
libraries = [declare_dependency(link_args: other_cpus, dependencies: capstone), libraries]
