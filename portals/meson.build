core_sources = files(
  'core/address_map.c',
  'core/buffer.c',
  'core/descriptor.c',
  'core/entry.c',
  'core/match.c',
  'core/ni.c',
  'core/queue.c',
  'core/segment.c',
  'core/transfer.c',
)
generic_sources = files('generic/control.c', 'generic/local.c', 'generic/receive.c', 'generic/submit.c')
kernel_sources = files('core/address_map.c', 'generic/whole.c')
firmware_sources = files(
  'firmware/control.c',
  'firmware/deliver.c',
  'firmware/firmware.c',
  'firmware/host.c',
  'firmware/mailbox.c',
  'firmware/pool.c',
  'firmware/process.c',
  'firmware/receive.c',
  'firmware/source.c',
  'firmware/timing.c',
  'firmware/transmit.c',
  'firmware/wire.c',
)
station_sources = files('ethernet/envelope.c', 'ethernet/station.c')
soft_nic_sources = station_sources + files('ethernet/soft_nic.c')

# The library without its bridges and its surroundings: this much is freestanding.
library_sources = files(
  'user/cray.c',
  'user/descriptors.c',
  'user/events.c',
  'user/handles.c',
  'user/interface.c',
  'user/names.c',
  'user/objects.c',
  'user/requests.c',
  'user/settings.c',
  'user/submit.c',
  'user/wait.c',
)
qk_bridge_sources = files('user/bridge_qk.c')

if get_option('unit_tests')
  subdir_done()
endif

firmware_library = static_library(
  'firmware',
  core_sources + firmware_sources,
  include_directories: project_includes,
  gnu_symbol_visibility: 'hidden',
  pic: true,
)

subdir('runtime')

libportals = both_libraries(
  'portals',
  runtime_sources,
  library_sources + qk_bridge_sources,
  'user/bridge_device.c',
  'user/bridge_service.c',
  'user/hosted.c',
  'user/listings.c',
  'user/service_nic.c',
  'user/service_thread.c',
  c_args: ['-fno-semantic-interposition', '-fno-plt'],
  include_directories: project_includes,
  link_args: '-Wl,-z,nodelete', # a service process's thread outlasts dlclose
  link_whole: firmware_library,
  soversion: '3',
  install: true,
)
portals_dep = declare_dependency(
  link_with: libportals.get_shared_lib(),
  include_directories: project_includes,
)
portals_static_dep = declare_dependency(
  link_with: libportals.get_static_lib(),
  include_directories: project_includes,
)

subdir('shmem')

install_subdir('include', install_dir: '.', exclude_files: 'p3/system.h')
