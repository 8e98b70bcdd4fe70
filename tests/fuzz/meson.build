# libFuzzer needs clang, so the Makefile sets up a build folder for this alone.
if cc.get_id() != 'clang'
  subdir_done()
endif

small_ranks = ['-DRIG_PAGES=8UL', '-DRIG_EVENTS=64']
fatal_reports = ['-fno-sanitize-recover=all']

# The depth of the stack varies with its random address, which would make runs differ.
watched = static_library(
  'watched',
  core_sources + firmware_sources + generic_sources,
  c_args: fatal_reports + ['-fsanitize=fuzzer-no-link', '-fno-sanitize-coverage=stack-depth'],
  include_directories: [project_includes, include_directories('../unit')],
)

executable(
  'fuzz_firmware',
  'actions.c',
  'machine.c',
  'mutator.c',
  'seeds.c',
  rig_sources,
  c_args: fatal_reports + small_ranks,
  include_directories: [project_includes, include_directories('../unit')],
  link_args: '-fsanitize=fuzzer',
  link_with: watched,
  dependencies: cmocka_dep,
)
