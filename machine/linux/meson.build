# The programs of the Linux node's initramfs, which cnw.machine.linux_image packs once installed.
node_programs = {
  'init': load_agent_sources + files(
    '../../os/lib/dhcp.c',
    'daemon/configuration.c',
    'daemon/ethernet.c',
    'daemon/job.c',
    'daemon/main.c',
  ),
  'shepherd': io_client_sources + files(
    'shepherd/fault.c',
    'shepherd/launch.c',
    'shepherd/main.c',
    'shepherd/meter.c',
    'shepherd/rank.c',
    'shepherd/relay.c',
    'shepherd/root.c',
  ),
  'files': io_client_sources + scratch_server_sources + scratch_route_sources + files(
    '../../os/lib/format.c',
    'files/attributes.c',
    'files/contents.c',
    'files/gather.c',
    'files/inodes.c',
    'files/locks.c',
    'files/main.c',
    'files/names.c',
    'files/remote.c',
    'files/scratch.c',
    'files/stale.c',
  ),
}

foreach name, sources : node_programs
  executable(
    name,
    sources,
    'support.c',
    dependencies: portals_static_dep,
    link_args: ['-static', '-s'],
    install: true,
    install_dir: libexec_dir / 'linux',
  )
endforeach

shared_library('cnw-spread', 'spread.c', install: true)

executable(
  'cycle-rate',
  'cycle_rate.c',
  include_directories: project_includes,
  link_with: catamount_library,
  install: true,
  install_dir: libexec_dir,
)
