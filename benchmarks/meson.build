# Portable MPI programs. They see MPI and each other, and nothing else of this project.

benchmark_common = static_library(
  'benchmark_common',
  'common/benchmark.c',
  'common/choice.c',
  'common/cores.c',
  'common/options.c',
  'common/protocols.c',
  'common/rounds.c',
  'common/samples.c',
  'common/series.c',
  'common/stamp.c',
  'common/timer.c',
  'common/traffic.c',
  dependencies: mpi_dep,
)

benchmark_sources = {
  'commtest': ['commtest/commtest.c'],
  'ftq': ['ftq/ftq.c'],
  'fwq': ['fwq/fwq.c'],
  'hello': ['hello/hello.c'],
  'iobench': ['iobench/iobench.c'],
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

# The run path names the serial BLIS, whichever the system prefers. OpenBLAS would map 128 MiB.
blis_dir = '/usr/lib/x86_64-linux-gnu/blis-serial'
executable(
  'dgemm',
  'dgemm/dgemm.c',
  link_with: benchmark_common,
  dependencies: [mpi_dep, cc.find_library('blis', dirs: blis_dir)],
  install: true,
  install_dir: libexec_dir / 'benchmarks',
  install_rpath: blis_dir,
)

executable(
  'halo',
  'halo/exchange.c',
  'halo/halo.c',
  'halo/one_sided.c',
  c_args: '-DWITH_SHMEM',
  link_with: benchmark_common,
  dependencies: [mpi_dep, shmem_dep],
  install: true,
  install_dir: libexec_dir / 'benchmarks',
  install_rpath: '$ORIGIN/../../../lib',
)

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
