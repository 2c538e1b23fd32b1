messages = custom_target(
  input: 'profile.proto',
  output: ['profile.pb-c.c', 'profile.pb-c.h'],
  command: [
    find_program('protoc-c', native: true),
    '--proto_path=@CURRENT_SOURCE_DIR@',
    '--c_out=@OUTDIR@',
    '@INPUT@',
  ],
)
sources += messages
sources += files('encoder.c', 'foreign.c', 'native.c', 'read.c', 'schema.c', 'tables.c', 'write.c')
