base = static_library(
  'base',
  'error.c',
  'files.c',
  'memory.c',
  'path.c',
  'process.c',
  'quote.c',
  c_args: '-DHELPER_FOLDER="@0@"'.format(helpers_from_bindir),
  include_directories: root,
  dependencies: protobuf_c,
)
