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

parts = get_option('parts')

if 'system' in parts
  subdir('portals')
  subdir('os/load')
  subdir('os/scratch')
endif

if get_option('unit_tests')
  subdir('tests/unit')
  subdir('tests/fuzz')
  subdir_done()
endif

# MPICH, which `make` installs first. Its own needs, our provider among them, are met at run time.
mpi_dir = get_option('prefix') / 'mpi'
mpi_prefix = get_option('mpi_prefix') == '' ? mpi_dir : get_option('mpi_prefix')
mpi_run_path = mpi_prefix / 'lib'
if get_option('relocatable') # from a benchmark, and from a library
  mpi_run_path = '$ORIGIN/../../../mpi/lib:$ORIGIN/../mpi/lib'
endif
mpi_dep = declare_dependency(
  compile_args: ['-isystem', mpi_prefix / 'include'],
  link_args: [
    '-L' + mpi_prefix / 'lib',
    '-Wl,-rpath,' + mpi_run_path,
    '-Wl,--allow-shlib-undefined',
    '-lmpi',
  ],
)
if mpi_prefix == 'compiler'
  mpi_dep = declare_dependency()
endif

if 'system' in parts
  subdir('portals/collectives')
  subdir('portals/provider')
  subdir('os')
  subdir('machine/fabric')
  subdir('os/iobuf')
  subdir('os/yod')
  install_man('docs/man/cnw.1', 'docs/man/yod.1')
endif
if 'linux-node' in parts
  subdir('machine/linux')
endif
subdir('benchmarks')
