yod_options = ['os/yod/noise.c', 'os/yod/option_table.c', 'os/yod/options.c', 'os/yod/support.c', 'os/yod/values.c']
yod_placement = ['os/yod/placement.c', 'os/yod/rank_order.c', 'os/yod/support.c', 'os/yod/text_file.c', 'os/yod/values.c']
yod_launch = yod_placement + ['os/yod/drift.c', 'os/yod/launch.c', 'os/yod/pmi.c', 'os/yod/times.c', 'os/yod/verdict.c', 'os/yod/waits.c']

# test_NAME.c, and the sources that it tests, named from the top of the tree.
unit_tests = {
  'benchmark_common': ['benchmarks/common/cores.c', 'benchmarks/common/options.c', 'benchmarks/common/samples.c'],
  'emulator_stalls': ['machine/emulator/memory_bus.c', 'machine/emulator/stalls.c', 'machine/emulator/tags.c'],
  'ethernet_station': ['portals/ethernet/envelope.c', 'portals/ethernet/station.c', 'portals/firmware/wire.c'],
  'fabric_faults': ['machine/fabric/network.c', 'machine/fabric/parcel.c', 'machine/fabric/torus.c', 'portals/firmware/wire.c'],
  'fabric_model': ['machine/fabric/model.c'],
  'fabric_network': ['machine/fabric/network.c', 'machine/fabric/parcel.c', 'machine/fabric/torus.c', 'portals/firmware/wire.c'],
  'fabric_torus': ['machine/fabric/parcel.c', 'machine/fabric/torus.c'],
  'load_scale': yod_launch + ['os/load/keys.c', 'os/yod/agents.c', 'os/yod/image.c', 'tests/unit/many_nodes.c'],
  'os_format': ['os/lib/format.c'],
  'pct_memory': [],
  'provider_slab': ['portals/provider/slab.c', 'portals/provider/support.c'],
  'qk_ip': ['os/lib/dhcp.c', 'os/qk/ethernet/ip.c'],
  'qk_space': ['os/qk/page_table.c', 'portals/core/address_map.c'],
  'qk_topology': ['os/lib/format.c', 'os/qk/command_line.c', 'os/qk/topology.c'],
  'scratch': [
    'os/lib/format.c',
    'os/scratch/locks.c',
    'os/scratch/names.c',
    'os/scratch/opens.c',
    'os/scratch/server.c',
    'os/scratch/store.c',
    'os/scratch/tree.c',
  ],
  'shmem_arena': ['portals/shmem/arena.c'],
  'yod_calls': yod_placement + [
    'os/yod/call.c',
    'os/yod/files.c',
    'os/yod/handles.c',
    'os/yod/lines.c',
    'os/yod/output.c',
    'os/yod/paths.c',
    'os/yod/pmi.c',
    'os/yod/streams.c',
    'os/yod/tmp_names.c',
    'os/yod/trace.c',
    'os/yod/waits.c',
    'os/yod/workers.c',
  ],
  'yod_executable': ['os/yod/executable.c', 'os/yod/support.c'],
  'yod_job': yod_options + [
    'os/iobuf/params.c',
    'os/yod/child.c',
    'os/yod/environment.c',
    'os/yod/executable.c',
    'os/yod/image.c',
    'os/yod/job.c',
    'os/yod/libraries.c',
    'os/yod/mpi_library.c',
    'os/yod/placement.c',
    'os/yod/preload.c',
    'os/yod/program.c',
    'os/yod/rank_order.c',
    'os/yod/text_file.c',
    'os/yod/waits.c',
  ],
  'yod_launch': yod_launch,
  'yod_lease': yod_options + ['os/yod/child.c', 'os/yod/lease.c', 'os/yod/waits.c'],
  'yod_lines': ['os/yod/lines.c', 'os/yod/output.c', 'os/yod/support.c', 'os/yod/waits.c'],
  'yod_options': yod_options + ['os/yod/environment.c'],
  'yod_placement': yod_placement,
  'yod_pmi': yod_placement + ['os/load/keys.c', 'os/yod/pmi.c'],
  'yod_request': yod_options + ['os/yod/request.c', 'os/yod/site.c', 'os/yod/text_file.c'],
}

cmocka_dep = dependency('cmocka')
threads_dep = dependency('threads')

foreach name, tested : unit_tests
  sources = files('test_' + name + '.c')
  foreach source : tested
    sources += files(meson.project_source_root() / source)
  endforeach
  program = executable(
    'test_' + name,
    sources,
    include_directories: project_includes,
    dependencies: [cmocka_dep, threads_dep],
  )
  test(name, program, timeout: 120)
endforeach

# Portals' tests share two stand-ins for a machine, each built once. See lone_ni.h and rig.h.
portals_core = static_library('portals_core', core_sources, include_directories: project_includes)
lone_ni = static_library(
  'lone_ni',
  'lone_ni.c',
  library_sources + load_agent_sources,
  include_directories: project_includes,
)
rig_sources = files('rig.c', 'rig_rank.c', '../../portals/user/names.c')
rig = static_library(
  'rig',
  rig_sources,
  firmware_sources + generic_sources,
  include_directories: project_includes,
)
model = static_library(
  'model',
  'model/calls.c',
  'model/choices.c',
  'model/compare.c',
  'model/messages.c',
  'model/objects.c',
  'model/queues.c',
  'model/traffic.c',
  include_directories: project_includes,
)
portals_tests = {
  'firmware_counters': rig,
  'firmware_endings': rig,
  'firmware_identity': rig,
  'firmware_mailbox': rig,
  'firmware_order': rig,
  'firmware_segments': rig,
  'firmware_sources': rig,
  'firmware_stress': rig,
  'firmware_swaps': rig,
  'firmware_timing': rig,
  'firmware_transfers': rig,
  'generic_holds': rig,
  'generic_local': rig,
  'load_agent': lone_ni,
  'portals_address_map': [],
  'portals_events': lone_ni,
  'portals_matching': lone_ni,
  'portals_model': [model, lone_ni],
  'portals_objects': lone_ni,
  'portals_wire': rig,
}

foreach name, surroundings : portals_tests
  program = executable(
    'test_' + name,
    'test_' + name + '.c',
    include_directories: project_includes,
    link_with: [surroundings, portals_core],
    dependencies: cmocka_dep,
  )
  test(name, program, timeout: 120)
endforeach
