overlay_proto = custom_target(input: 'records.proto', output: proto_outputs, command: protoc)

overlay = static_library(
  'overlay',
  overlay_proto,
  'apply.c',
  'base_rule.c',
  'bases.c',
  'draft.c',
  'journal.c',
  'mount.c',
  'survey.c',
  'tidy.c',
  'upper.c',
  'version.c',
  'walk.c',
  include_directories: root,
  link_with: base,
  dependencies: protobuf_c,
)
