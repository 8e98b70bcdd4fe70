runtime_sources = files('cnos.c', 'launcher.c', 'pmi.c', 'ranks.c', 'variables.c')

catamount_library = static_library(
  'catamount',
  'cpu_mhz.c',
  include_directories: project_includes,
  pic: true,
  install: true,
)

foreach name : ['p3api', 'p3lib', 'p3rt', 'p3utcp']
  install_data('alias.ld', rename: 'lib' + name + '.a', install_dir: get_option('libdir'))
endforeach
