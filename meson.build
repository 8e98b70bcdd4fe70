project(
  'cnw',
  'c',
  version: '0.1.0',
  license: 'MIT',
  meson_version: '>=1.3',
  default_options: [
    'c_std=gnu17',
    'warning_level=2',
    'werror=true',
    'optimization=2',
    'debug=true',
    'libdir=lib',
  ],
)

cc = meson.get_compiler('c')
add_project_arguments('-D_GNU_SOURCE', '-Wshadow', '-Wstrict-prototypes', language: 'c')

# Internal headers are named from the top of the tree, as in "portals/core/core.h".
project_includes = include_directories('.', 'portals/include')
libexec_dir = get_option('libexecdir') / 'cnw'
share_dir = get_option('datadir') / 'cnw'

subdir('portals')
subdir('os/load')
subdir('os/scratch')

if get_option('unit_tests')
  subdir('tests/unit')
  subdir('tests/fuzz')
  subdir_done()
endif

# MPICH, which `make` installs first. Its own needs, our provider among them, are met at run time.
mpi_dir = get_option('prefix') / 'mpi'
mpi_dep = declare_dependency(
  compile_args: ['-isystem', mpi_dir / 'include'],
  link_args: [
    '-L' + mpi_dir / 'lib',
    '-Wl,-rpath,' + mpi_dir / 'lib',
    '-Wl,--allow-shlib-undefined',
    '-lmpi',
  ],
)

subdir('portals/collectives')
subdir('portals/provider')
subdir('os')
subdir('machine/fabric')
subdir('os/iobuf')
subdir('os/yod')
subdir('machine/linux')
subdir('benchmarks')
