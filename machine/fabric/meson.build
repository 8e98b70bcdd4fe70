executable(
  'cnw-fabric',
  'main.c',
  'network.c',
  'node.c',
  'service.c',
  'watch.c',
  include_directories: project_includes,
  link_with: firmware_library,
  install: true,
  install_dir: libexec_dir,
)
