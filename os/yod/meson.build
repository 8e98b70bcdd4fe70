executable(
  'yod',
  'agents.c',
  'call.c',
  'child.c',
  'drift.c',
  'environment.c',
  'executable.c',
  'files.c',
  'handles.c',
  'image.c',
  'job.c',
  'launch.c',
  'lease.c',
  'libraries.c',
  'lines.c',
  'losses.c',
  'main.c',
  'mpi_library.c',
  'network.c',
  'noise.c',
  'option_table.c',
  'options.c',
  'output.c',
  'paths.c',
  'placement.c',
  'pmi.c',
  'preload.c',
  'program.c',
  'rank_order.c',
  'request.c',
  'service.c',
  'signals.c',
  'simulation.c',
  'site.c',
  'stats.c',
  'streams.c',
  'support.c',
  'text_file.c',
  'times.c',
  'tmp_names.c',
  'trace.c',
  'values.c',
  'verdict.c',
  'waits.c',
  'workers.c',
  iobuf_params_sources,
  c_args: '-DCNW_VERSION="@0@"'.format(meson.project_version()),
  include_directories: project_includes,
  dependencies: portals_dep,
  install: true,
  install_rpath: '$ORIGIN/../lib',
)

install_symlink('mpiexec', pointing_to: 'yod', install_dir: get_option('bindir'))

# The empty libraries of mpi_library.c. Each needs its part of MPICH by a path, which no other
# MPI can answer to. The linker copies that path from the name of another empty library.
foreach part : ['', 'cxx', 'fort']
  path = shared_library(
    'path-of-mpi' + part,
    'empty.c',
    link_args: '-Wl,-soname,$ORIGIN/../mpi/lib/libmpi@0@.so.12'.format(part),
  )
  foreach name : ['libmpi' + part, 'libmpich' + part]
    shared_library(
      name,
      'empty.c',
      name_prefix: 'cnw-',
      name_suffix: 'so.12',
      link_args: ['-Wl,-soname,@0@.so.12'.format(name), '-Wl,--no-as-needed', path.full_path()],
      link_depends: path,
      install: true,
    )
  endforeach
endforeach
