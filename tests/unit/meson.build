# test_NAME.c, and the sources that it tests, named from the top of the tree.
unit_tests = {
  'benchmark_common': ['benchmarks/common/cores.c', 'benchmarks/common/options.c', 'benchmarks/common/samples.c'],
  'provider_slab': ['portals/provider/slab.c', 'portals/provider/support.c'],
  'yod_calls': [
    'os/yod/call.c',
    'os/yod/files.c',
    'os/yod/handles.c',
    'os/yod/lines.c',
    'os/yod/output.c',
    'os/yod/paths.c',
    'os/yod/pmi.c',
    'os/yod/streams.c',
    'os/yod/support.c',
    'os/yod/waits.c',
  ],
  'yod_executable': ['os/yod/executable.c', 'os/yod/support.c'],
  'yod_launch': ['os/yod/launch.c', 'os/yod/support.c', 'os/yod/verdict.c', 'os/yod/waits.c'],
  'yod_lease': ['os/yod/child.c', 'os/yod/lease.c', 'os/yod/options.c', 'os/yod/support.c', 'os/yod/waits.c'],
  'yod_lines': ['os/yod/lines.c', 'os/yod/output.c', 'os/yod/support.c', 'os/yod/waits.c'],
  'yod_options': ['os/yod/environment.c', 'os/yod/options.c', 'os/yod/support.c'],
  'yod_pmi': ['os/yod/pmi.c', 'os/yod/support.c'],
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
