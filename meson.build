project(
  'remand',
  'c',
  version: '0.1.0',
  meson_version: '>= 0.61',
  default_options: ['c_std=gnu11', 'warning_level=2', 'buildtype=debugoptimized', 'b_pie=true'],
)

add_project_arguments(
  '-D_GNU_SOURCE',
  '-DREMAND_VERSION="@0@"'.format(meson.project_version()),
  '-Wshadow',
  '-Wformat=2',
  '-Wmissing-prototypes',
  '-Wstrict-prototypes',
  '-Wvla',
  '-Wno-missing-field-initializers',
  '-fstack-protector-strong',
  language: 'c',
)

root = include_directories('.')
cap_ng = dependency('libcap-ng')
protobuf_c = dependency('libprotobuf-c')
protobuf_c_headers = protobuf_c.partial_dependency(compile_args: true)
seccomp = dependency('libseccomp', version: '>= 2.5')
yaml = dependency('yaml-0.1')
jansson = dependency('jansson')

proto_outputs = ['@BASENAME@.pb-c.c', '@BASENAME@.pb-c.h']
protoc = [
  find_program('protoc-c'),
  '--proto_path=@SOURCE_ROOT@',
  '--c_out=@BUILD_ROOT@',
  '@INPUT@',
]

# remand finds its helpers relative to itself, so an installed tree can be moved.
helper_dir = get_option('libexecdir') / 'remand'
helpers_from_bindir = run_command(
  'realpath', '--canonicalize-missing', '--no-symlinks',
  '--relative-to', get_option('prefix') / get_option('bindir'),
  get_option('prefix') / helper_dir,
  check: true,
).stdout().strip()

subdir('base')
subdir('profiles')
subdir('landlock')
subdir('cgroups')
subdir('jail')
subdir('overlay')
subdir('keeper')
subdir('review')
subdir('cli')
subdir('man')

# The programs are all declared here, so that they lie side by side in the build folder.
proto_headers = [control_proto[1], keeper_proto[1], overlay_proto[1], profile_proto[1]]

remand = executable(
  'remand',
  launcher_sources,
  proto_headers,
  link_with: [command_line, jail, keeper_client],
  dependencies: protobuf_c,
  install: true,
)

helper = {'install': true, 'install_dir': helper_dir}

# Static, so that it starts fast and whatever a profile hides. The sanitizers cannot be.
init_is_static = get_option('b_sanitize') == 'none'
executable(
  'remand-init',
  init_sources,
  link_with: base,
  dependencies: dependency('libprotobuf-c', static: init_is_static),
  link_args: init_is_static ? ['-static-pie'] : [],
  pie: not init_is_static,
  c_args: '-fPIE',
  override_options: ['b_pie=false'],
  kwargs: helper,
)

executable(
  'remand-keeper',
  keeper_sources,
  proto_headers,
  link_with: [keeper_client, overlay],
  dependencies: protobuf_c,
  kwargs: helper,
)

executable(
  'remand-review',
  review_sources,
  json_sources,
  proto_headers,
  link_with: [command_line, keeper_client, landlock, jail],
  dependencies: [dependency('libgit2'), dependency('libsodium'), jansson, protobuf_c],
  kwargs: helper,
)

executable(
  'remand-inspect',
  inspect_sources,
  json_sources,
  proto_headers,
  link_with: [command_line, jail],
  dependencies: [dependency('mount'), jansson, protobuf_c],
  kwargs: helper,
)

executable(
  'remand-scope',
  scope_sources,
  link_with: base,
  dependencies: dependency('libsystemd'),
  kwargs: helper,
)

subdir('tests')
