libshmem = both_libraries(
  'shmem',
  files(
    'arena.c',
    'atomics.c',
    'barrier.c',
    'collectives.c',
    'context.c',
    'ending.c',
    'fortran.c',
    'heap.c',
    'life.c',
    'locks.c',
    'operations.c',
    'reduce.c',
    'regions.c',
    'settings.c',
    'signals.c',
    'support.c',
    'transfer.c',
    'typed_atomics.c',
    'typed_reductions.c',
    'typed_transfers.c',
    'waits.c',
  ),
  # The standard dictates arguments that have no use here, and integer reductions wrap around.
  c_args: ['-Wno-unused-parameter', '-fwrapv', '-fno-semantic-interposition', '-fno-plt'],
  dependencies: portals_dep,
  link_args: '-Wl,-z,nodelete', # its exit handler outlasts dlclose
  soversion: '1',
  install: true,
  install_rpath: '$ORIGIN',
)
shmem_dep = declare_dependency(link_with: libshmem.get_shared_lib(), dependencies: portals_dep)

install_data('alias.ld', rename: 'libsma.a', install_dir: get_option('libdir'))
