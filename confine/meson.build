call_filters = custom_target(
  output: 'call_filters.c',
  command: [
    emulator,
    executable('calls', 'calls.c', include_directories: root, link_with: base, dependencies: seccomp),
  ],
  capture: true,
)

parser_proto = custom_target(input: 'parser.proto', output: proto_outputs, command: protoc)

confine = static_library(
  'confine',
  'capabilities.c',
  'child.c',
  'confine.c',
  'parser.c',
  call_filters,
  parser_proto,
  include_directories: root,
  link_with: landlock,
  dependencies: [cap_ng_headers, protobuf_c_headers],
)
