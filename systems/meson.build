# What gc, adopt and doctor use too.
systems_store = static_library(
  'systems',
  record_proto[1],
  system_proto[1],
  'layers.c',
  'measure.c',
  'scratch.c',
  'tools.c',
  include_directories: root,
  link_with: [confine, namespaces_client],
  dependencies: protobuf_c_headers,
)

systems_sources = files(
  'add.c',
  'bootstrap.c',
  'disarm.c',
  'file.c',
  'grants.c',
  'host_mirror.c',
  'image.c',
  'image_config.c',
  'list.c',
  'main.c',
  'network.c',
  'progress.c',
  'registries.c',
  'remove.c',
  'results.c',
  'step.c',
  'unpack.c',
  'walls.c',
)
