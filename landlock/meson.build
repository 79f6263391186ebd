landlock = static_library(
  'landlock',
  profile_proto[1],
  'jail_rules.c',
  'ruleset.c',
  include_directories: root,
  link_with: base,
  dependencies: protobuf_c_headers,
)
