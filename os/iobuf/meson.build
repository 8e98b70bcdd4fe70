iobuf_params_sources = files('params.c')

# It defines the C library's functions under their plain names, so the headers must not rename them.
shared_library(
  'iobuf',
  'cache.c',
  'coherence.c',
  'descriptors.c',
  'file.c',
  'flushes.c',
  'printing.c',
  'process.c',
  'redirect.c',
  'stream.c',
  'table.c',
  'transfers.c',
  iobuf_params_sources,
  c_args: ['-U_FILE_OFFSET_BITS', '-U_FORTIFY_SOURCE', '-ftls-model=initial-exec'],
  gnu_symbol_visibility: 'hidden',
  include_directories: project_includes,
  link_args: '-Wl,-z,nodelete', # stdio's tables point into it
  install: true,
)
