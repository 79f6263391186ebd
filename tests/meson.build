# Static and plain, so that it runs behind a wall that grants nothing but the probe itself.
probe = executable(
  'probe',
  'tools/probe.c',
  include_directories: root,
  link_args: '-static',
  override_options: ['b_pie=false', 'b_sanitize=none'],
)

one_wall = executable(
  'one-wall',
  'tools/one_wall.c',
  proto_headers,
  include_directories: root,
  link_with: jail,
  dependencies: launcher_libraries,
)

without_call = executable('without-call', 'tools/without_call.c', dependencies: seccomp)

test(
  'pytest',
  find_program('run'),
  args: meson.project_build_root(),
  depends: [probe, one_wall, without_call],
  timeout: 3600,
)
