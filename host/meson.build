record_proto = custom_target(input: 'record.proto', output: proto_outputs, command: protoc)
system_proto = custom_target(input: 'system.proto', output: proto_outputs, command: protoc)

bindir_from_helpers = run_command(
  'realpath', '--canonicalize-missing', '--no-symlinks',
  '--relative-to', get_option('prefix') / helper_dir,
  get_option('prefix') / get_option('bindir'),
  check: true,
).stdout().strip()

host = static_library(
  'host',
  record_proto,
  system_proto,
  configure_file(
    output: 'launcher_directory.h',
    configuration: {'LAUNCHER_DIRECTORY': '"@0@"'.format(bindir_from_helpers)},
  ),
  'callers.c',
  'git.c',
  'git_config.c',
  'git_directory.c',
  'git_program.c',
  'given_path.c',
  'helper.c',
  'jail_writable.c',
  'namespace.c',
  'places.c',
  'record.c',
  'record_log.c',
  'stopped.c',
  'systems.c',
  'tool_files.c',
  'wait.c',
  include_directories: root,
  link_with: base,
  dependencies: protobuf_c_headers,
)
