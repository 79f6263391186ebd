netpolicy_proto = custom_target(input: 'protocol.proto', output: proto_outputs, command: protoc)

netpolicy = static_library(
  'netpolicy',
  netpolicy_proto,
  'address.c',
  'certificates.c',
  'destination.c',
  'endpoint.c',
  'policy.c',
  'requests.c',
  include_directories: root,
  link_with: base,
  dependencies: protobuf_c_headers,
)
