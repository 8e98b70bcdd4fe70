# Portable MPI programs. Only halo's SHMEM and netpipe's Portals need more of this project.

benchmark_includes = include_directories('.')
benchmark_frame_sources = files(
  'common/benchmark.c',
  'common/cores.c',
  'common/options.c',
  'common/timer.c',
)

if 'proxies' in parts
  subdir('proxies')
endif
if 'micro-benchmarks' not in parts
  subdir_done()
endif

benchmark_common = static_library(
  'benchmark_common',
  benchmark_frame_sources,
  'common/choice.c',
  'common/protocols.c',
  'common/rounds.c',
  'common/samples.c',
  'common/series.c',
  'common/stamp.c',
  'common/traffic.c',
  dependencies: mpi_dep,
)

benchmark_sources = {
  'commtest': ['commtest/commtest.c'],
  'ftq': ['ftq/ftq.c'],
  'fwq': ['fwq/fwq.c'],
  'hello': ['hello/hello.c'],
  'iobench': ['iobench/iobench.c'],
  'loggp': ['loggp/loggp.c'],
  'oscost': ['oscost/oscost.c', 'oscost/probes.c'],
  'overlap': ['overlap/overlap.c'],
  'pallas': ['pallas/pallas.c', 'pallas/patterns.c'],
  'selfish': ['selfish/selfish.c'],
  'streams': ['streams/streams.c'],
}

foreach name, sources : benchmark_sources
  executable(
    name,
    sources,
    link_with: benchmark_common,
    dependencies: mpi_dep,
    install: true,
    install_dir: libexec_dir / 'benchmarks',
  )
endforeach

# The run path names this BLAS, whichever the system prefers. OpenBLAS would map 128 MiB.
if get_option('blas').length() > 0
  executable(
    'dgemm',
    'dgemm/dgemm.c',
    link_with: benchmark_common,
    dependencies: mpi_dep,
    link_args: get_option('blas'),
    install: true,
    install_dir: libexec_dir / 'benchmarks',
    install_rpath: import('fs').parent(get_option('blas')[0]),
  )
endif

portals_prefix = get_option('portals_prefix')
has_portals = 'system' in parts or portals_prefix != ''
if portals_prefix != ''
  portals_dep = declare_dependency(
    compile_args: ['-isystem', portals_prefix / 'include'],
    link_args: ['-L' + portals_prefix / 'lib', '-Wl,-rpath,' + portals_prefix / 'lib', '-lportals'],
  )
  shmem_dep = declare_dependency(link_args: '-lshmem', dependencies: portals_dep)
endif

executable(
  'halo',
  'halo/exchange.c',
  'halo/halo.c',
  'halo/one_sided.c',
  c_args: has_portals ? '-DWITH_SHMEM' : [],
  link_with: benchmark_common,
  dependencies: [mpi_dep, has_portals ? shmem_dep : []],
  install: true,
  install_dir: libexec_dir / 'benchmarks',
  install_rpath: '$ORIGIN/../../../lib',
)

if not has_portals
  subdir_done()
endif

# This one also calls Portals, by its public header.
executable(
  'netpipe',
  'netpipe/netpipe.c',
  'netpipe/patterns.c',
  'netpipe/schedule.c',
  'netpipe/transport_mpi.c',
  'netpipe/transport_portals.c',
  link_with: benchmark_common,
  dependencies: [mpi_dep, portals_dep],
  install: true,
  install_dir: libexec_dir / 'benchmarks',
  install_rpath: '$ORIGIN/../../../lib',
)
