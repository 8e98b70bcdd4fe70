shared_library(
  'cnw-collectives',
  files('collectives.c', 'hierarchy.c'),
  override_options: ['c_std=gnu2x'], # for a callback's unnamed parameters
  dependencies: [mpi_dep, portals_dep],
  link_args: ['-Wl,--version-script=' + meson.current_source_dir() / 'exports.map'],
  link_depends: 'exports.map',
  install: true,
  install_rpath: '$ORIGIN',
)
