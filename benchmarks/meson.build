# Portable MPI programs. They see MPI and each other, and nothing else of this project.

benchmark_common = static_library(
  'benchmark_common',
  'common/benchmark.c',
  'common/cores.c',
  'common/options.c',
  'common/samples.c',
  'common/timer.c',
  dependencies: mpi_dep,
)

benchmark_sources = {
  'hello': ['hello/hello.c'],
  'pallas': ['pallas/pallas.c', 'pallas/patterns.c'],
  'selfish': ['selfish/selfish.c', 'selfish/traffic.c'],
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
