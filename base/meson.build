base = static_library(
  'base',
  'channel.c',
  'error.c',
  'files.c',
  'memory.c',
  'output.c',
  'parallel.c',
  'path.c',
  'process.c',
  'quote.c',
  'read.c',
  'resolve.c',
  'stall.c',
  'suggest.c',
  'walk.c',
  include_directories: root,
  dependencies: protobuf_c_headers,
)

json_sources = files('json.c')
