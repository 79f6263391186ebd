project(
  'remand',
  'c',
  version: '0.3.0',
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
  language: 'c',
)

cc = meson.get_compiler('c')
is_sanitized = get_option('b_sanitize') != 'none'

# A distribution's hardening, so that a build by hand has it too.
hardening = cc.get_supported_arguments(
  '-fstack-protector-strong',
  '-fstack-clash-protection',
  host_machine.cpu_family() == 'aarch64' ? '-mbranch-protection=standard' : '-fcf-protection',
)
# Fortified calls need the optimizer, and the sanitizers do not see into them.
is_optimized = get_option('optimization') not in ['0', 'plain']
if is_optimized and not is_sanitized and cc.get_define('_FORTIFY_SOURCE') == ''
  level = cc.has_function('__builtin_dynamic_object_size') ? 3 : 2
  hardening += ['-U_FORTIFY_SOURCE', '-D_FORTIFY_SOURCE=@0@'.format(level)]
endif
add_project_arguments(hardening, language: 'c')
add_project_link_arguments('-Wl,-z,relro,-z,now,-z,noexecstack', language: 'c')

# A static program relocates, and so copies, each page of its data at every start.
add_project_arguments('-ffunction-sections', '-fdata-sections', language: 'c')
add_project_link_arguments(cc.get_supported_link_arguments('-Wl,--gc-sections'), language: 'c')

root = include_directories('.')
cap_ng = dependency('libcap-ng')
protobuf_c = dependency('libprotobuf-c')
seccomp = dependency('libseccomp', version: '>= 2.5')
yaml = dependency('yaml-0.1')
jansson = dependency('jansson')
http_parser = cc.find_library('http_parser', has_headers: 'http_parser.h')

# The libraries here take only headers. Each program chooses how it links.
cap_ng_headers = cap_ng.partial_dependency(compile_args: true)
protobuf_c_headers = protobuf_c.partial_dependency(compile_args: true)
seccomp_headers = seccomp.partial_dependency(compile_args: true)
yaml_headers = yaml.partial_dependency(compile_args: true)
launcher_libraries = [cap_ng, http_parser, protobuf_c, seccomp, yaml]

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
add_project_arguments('-DHELPER_DIRECTORY="@0@"'.format(helpers_from_bindir), language: 'c')

# The programs that write sources run as the target's own, and so have its system call numbers.
emulator = []
if not meson.can_run_host_binaries()
  emulator = find_program('qemu-' + host_machine.cpu_family(), native: true)
endif

subdir('base')
subdir('host')
subdir('netpolicy')
subdir('profiles/load')
subdir('landlock')
subdir('seccomp')
subdir('cgroups')
subdir('confine')
subdir('profiles')
subdir('jail')
subdir('gvisor')
subdir('overlay')
subdir('cli')
subdir('keeper')
subdir('worker')
subdir('namespaces')
subdir('systems')
subdir('review')
subdir('gateway')
subdir('login')
subdir('launcher')
subdir('inspect')
subdir('agents')
subdir('man')

# The programs are all declared here, so that they lie side by side in the build directory.
proto_headers = [
  command_log_proto[1],
  init_proto[1],
  keeper_proto[1],
  mounts_proto[1],
  namespaces_proto[1],
  netpolicy_proto[1],
  overlay_proto[1],
  parsers_proto[1],
  points_proto[1],
  profile_proto[1],
  registry_proto[1],
  system_proto[1],
]

# Static where the archives are there: each start then saves the loader's time twice, and init
# needs nothing that a profile could hide. The sanitizers cannot be static.
archives = ['-lcap-ng', '-lhttp_parser', '-lprotobuf-c', '-lseccomp', '-lyaml']
# libcap-ng needs these only to change user, which remand never does. They would bring in NSS.
foreach name : ['getpwuid', 'initgroups']
  archives += '-Wl,--wrap=@0@,--defsym=__wrap_@0@=abort'.format(name)
endforeach
# Only glibc 2.36 and later can unpack these, so a program that uses the system's goes without.
if cc.has_header_symbol('elf.h', 'DT_RELR')
  archives += cc.get_supported_link_arguments('-Wl,-z,pack-relative-relocs')
endif
is_static = not is_sanitized and cc.links(
  'int main(void) { return 0; }',
  args: ['-fPIE', '-static-pie'] + archives,
  name: 'static launcher',
)
quick_start = {
  'c_args': '-fPIE',
  'dependencies': is_static ? protobuf_c_headers : launcher_libraries,
  'link_args': is_static ? ['-static-pie'] + archives : ['-pie'],
  'override_options': ['b_pie=false'],
  'install': true,
}

remand = executable(
  'remand',
  launcher_sources,
  run_report_proto,
  proto_headers,
  link_with: [command_line, namespaces_client],
  kwargs: quick_start,
)

remand_init = executable(
  'remand-init',
  init_sources,
  proto_headers,
  link_with: jail,
  install_dir: helper_dir,
  kwargs: quick_start,
)

executable(
  'remand-open',
  'jail/open/main.c',
  link_with: base,
  install_dir: helper_dir,
  kwargs: quick_start,
)

executable(
  'remand-settings',
  'profiles/tools/main.c',
  link_with: profiles,
  install_dir: helper_dir,
  kwargs: quick_start,
)

remand_callback = executable(
  'remand-callback',
  'jail/callback/heads.c',
  'jail/callback/main.c',
  proto_headers,
  link_with: [confine, netpolicy],
  install_dir: helper_dir,
  kwargs: quick_start,
)

executable(
  'remand-gvisor',
  gvisor_sources,
  proto_headers,
  link_with: jail,
  install_dir: helper_dir,
  kwargs: quick_start,
)

remand_keeper = executable(
  'remand-keeper',
  keeper_sources,
  proto_headers,
  link_with: [confine, keeper_client, overlay],
  install_dir: helper_dir,
  kwargs: quick_start,
)

remand_worker = executable(
  'remand-worker',
  worker_sources,
  proto_headers,
  link_with: [confine, keeper_client, overlay],
  install_dir: helper_dir,
  kwargs: quick_start,
)

remand_ns = executable(
  'remand-ns',
  namespaces_sources,
  proto_headers,
  link_with: [confine, overlay, namespaces_client],
  install_dir: helper_dir,
  kwargs: quick_start,
)

helper = {'install': true, 'install_dir': helper_dir}
libgit2 = dependency('libgit2')
# A confined review can load only the system's libraries. See review/content/libgit2.h.
if libgit2.get_variable(pkgconfig: 'libdir', default_value: '').startswith('/usr/lib')
  late_libgit2 = declare_dependency(
    compile_args: '-DLOADS_LIBGIT2_LATE',
    dependencies: libgit2.partial_dependency(compile_args: true),
  )
else
  late_libgit2 = libgit2
endif
other_review_libraries = [dependency('libsodium'), dependency('ncursesw')]
review_libraries = [libgit2, other_review_libraries]

remand_review = executable(
  'remand-review',
  review_sources,
  dialer_proto,
  kept_proto,
  record_proto[1],
  json_sources,
  proto_headers,
  link_with: [command_line, landlock, namespaces_client, systems_store],
  dependencies: [late_libgit2, other_review_libraries, jansson, launcher_libraries],
  kwargs: helper,
)

# An archive, so that it takes only the parts that it calls.
review_parts = static_library('review', objects: remand_review.extract_all_objects(recursive: false))

remand_exchange = executable(
  'remand-exchange',
  exchange_sources,
  proto_headers,
  link_with: [review_parts, command_line, landlock, namespaces_client],
  dependencies: [exchange_libraries, review_libraries, jansson, launcher_libraries],
  kwargs: helper,
)

executable(
  'remand-inspect',
  inspect_sources,
  run_report_proto,
  json_sources,
  proto_headers,
  link_with: [command_line, namespaces_client, systems_store],
  dependencies: [dependency('mount'), jansson, launcher_libraries],
  kwargs: helper,
)

remand_systems = executable(
  'remand-systems',
  systems_sources,
  json_sources,
  proto_headers,
  link_with: [command_line, systems_store],
  dependencies: [dependency('libarchive'), jansson, launcher_libraries],
  kwargs: helper,
)

remand_agent = executable(
  'remand-agent',
  agent_sources,
  json_sources,
  proto_headers,
  link_with: [command_line, confine],
  dependencies: [jansson, launcher_libraries],
  kwargs: helper,
)

remand_gateway = executable(
  'remand-gateway',
  gateway_sources,
  proto_headers,
  link_with: [confine, netpolicy],
  dependencies: [gateway_libraries, protobuf_c],
  kwargs: helper,
)

remand_login = executable(
  'remand-login',
  login_sources,
  link_with: confine,
  dependencies: [jansson, protobuf_c],
  kwargs: helper,
)

executable(
  'remand-scope',
  scope_sources,
  link_with: base,
  dependencies: dependency('libsystemd'),
  kwargs: helper,
)

subdir('packaging')
subdir('tests')
