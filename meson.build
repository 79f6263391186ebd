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
protobuf_c = dependency('libprotobuf-c')

# remand finds its helpers relative to itself, so an installed tree can be moved.
helper_dir = get_option('libexecdir') / 'remand'
helpers_from_bindir = run_command(
  'realpath', '--canonicalize-missing', '--no-symlinks',
  '--relative-to', get_option('prefix') / get_option('bindir'),
  get_option('prefix') / helper_dir,
  check: true,
).stdout().strip()

subdir('base')
