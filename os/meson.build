# Each image carries the next: the QK the PCT, the PCT the personality, and that its vDSO.

objcopy = find_program('objcopy')

freestanding_args = [
  '-DCNW_VERSION="@0@"'.format(meson.project_version()),
  '-U_FORTIFY_SOURCE',
  '-ffreestanding',
  '-fbuiltin',
  '-fcf-protection=none',
  '-fno-asynchronous-unwind-tables',
  '-fno-stack-protector',
  '-fno-strict-aliasing',
  '-mgeneral-regs-only',
  '-mno-red-zone',
]

# A function makes its frame before anything else, and keeps it while it calls another.
backtrace_args = [
  '-fno-omit-frame-pointer',
  '-fno-optimize-sibling-calls',
  '-fno-schedule-insns2',
  '-fno-shrink-wrap',
]
bare_link_args = ['-nostdlib', '-Wl,--build-id=none', '-Wl,-z,max-page-size=4096']
fixed_link_args = bare_link_args + ['-static', '-no-pie', '-Wl,--no-warn-rwx-segments']

# The compiler must not turn these functions' loops into calls of themselves.
strings = static_library(
  'strings',
  'lib/string.c',
  c_args: freestanding_args + ['-fno-builtin'],
  pic: true,
)

runtime = static_library(
  'runtime',
  'lib/format.c',
  'lib/runtime.c',
  core_sources + library_sources + qk_bridge_sources + load_agent_sources + io_client_sources,
  c_args: freestanding_args + ['-fno-pie'],
  include_directories: project_includes,
  pic: false,
)

vdso = shared_library(
  'vdso',
  'personality/vdso.c',
  c_args: freestanding_args + ['-fno-jump-tables'],
  include_directories: project_includes,
  link_args: bare_link_args + ['-s', '-T', meson.current_source_dir() / 'personality/vdso.ld'],
  link_depends: 'personality/vdso.ld',
)

images = {
  'personality': files(
    'personality/access.c',
    'personality/affinity.c',
    'personality/core_file.c',
    'personality/descriptors.c',
    'personality/directory.c',
    'personality/elf.c',
    'personality/entry.S',
    'personality/futex.c',
    'personality/identity.c',
    'personality/legacy.c',
    'personality/local.c',
    'personality/main.c',
    'personality/memory.c',
    'personality/names.c',
    'personality/neighbours.c',
    'personality/owners.c',
    'personality/pages.c',
    'personality/paths.c',
    'personality/pipes.c',
    'personality/pmi_stream.c',
    'personality/poll.c',
    'personality/pool.c',
    'personality/remap.c',
    'personality/reports.c',
    'personality/scratch.c',
    'personality/ship.c',
    'personality/shm.c',
    'personality/shm_mappings.c',
    'personality/signal_calls.c',
    'personality/signal_frame.c',
    'personality/signals.c',
    'personality/stack.c',
    'personality/status.c',
    'personality/syscall.c',
    'personality/thread.c',
    'personality/timing.c',
    'personality/transfer.c',
  ) + scratch_route_sources,
  'pct': files(
    'pct/entry.S',
    'pct/layout.c',
    'pct/main.c',
    'pct/memory.c',
    'pct/ranks.c',
    'pct/scratch.c',
  ) + scratch_server_sources,
}

embed = find_program('lib/embed')
carried = vdso
foreach name, sources : images
  image = executable(
    name + '.elf',
    sources,
    custom_target(input: carried, output: name + '-cargo.S', command: [embed, '@INPUT@'], capture: true),
    c_args: freestanding_args + ['-fno-pie'],
    include_directories: project_includes,
    link_args: fixed_link_args + ['-T', meson.current_source_dir() / 'lib/runtime.ld'],
    link_depends: 'lib/runtime.ld',
    link_with: [runtime, strings],
    install: true, # for their symbols
    install_dir: share_dir,
  )
  carried = custom_target(
    input: image,
    output: name + '.bin',
    command: [objcopy, '-O', 'binary', '@INPUT@', '@OUTPUT@'],
  )
endforeach

executable(
  'qk.elf',
  'lib/dhcp.c',
  'lib/format.c',
  'qk/acpi.c',
  'qk/apic.c',
  'qk/boot.S',
  'qk/call.c',
  'qk/clock.c',
  'qk/command_line.c',
  'qk/console.c',
  'qk/core.c',
  'qk/entry.S',
  'qk/ethernet/e1000e.c',
  'qk/ethernet/ethernet.c',
  'qk/ethernet/ip.c',
  'qk/ethernet/link.c',
  'qk/ethernet/virtio_net.c',
  'qk/main.c',
  'qk/memory.c',
  'qk/multiboot.c',
  'qk/nic.c',
  'qk/page_table.c',
  'qk/panic.c',
  'qk/pci.c',
  'qk/process.c',
  'qk/processor.c',
  'qk/segments.c',
  'qk/space.c',
  'qk/thread.c',
  'qk/timer.c',
  'qk/tlb.c',
  'qk/topology.c',
  'qk/trap.c',
  kernel_sources + firmware_sources + soft_nic_sources,
  custom_target(input: carried, output: 'qk-cargo.S', command: [embed, '@INPUT@'], capture: true),
  c_args: freestanding_args + backtrace_args + ['-fno-pie', '-mcmodel=kernel', '-DWIRE_PAYLOAD_BYTES=1400'],
  include_directories: [project_includes, include_directories('qk')],
  link_args: fixed_link_args + ['-T', meson.current_source_dir() / 'qk/qk.ld'],
  link_depends: 'qk/qk.ld',
  link_with: strings,
  install: true,
  install_dir: share_dir,
)

shared_library('cnw-witness', 'witness/witness.c', install: true)
