# Proxies for the papers' applications, each in a folder, over the library in shared/.

proxy_shared_sources = benchmark_frame_sources + files(
  'shared/cg.c',
  'shared/dump.c',
  'shared/grid.c',
  'shared/halo.c',
  'shared/memory.c',
  'shared/proxy.c',
  'shared/shallow.c',
  'shared/sphere.c',
  'shared/timeline.c',
  'shared/transpose.c',
  'shared/verify.c',
)
# POP and PSTSWM need none of these.
proxy_other_sources = files('shared/gas.c', 'shared/links.c', 'shared/ppm.c')

proxy_sources = {
  'cam': files('cam/cam.c', 'cam/column.c', 'cam/remap.c'),
  'cth': files('cth/cth.c', 'cth/mixture.c'),
  'gtc': files('gtc/gtc.c', 'gtc/particles.c', 'gtc/torus.c'),
  'lsms': files('lsms/lsms.c', 'lsms/lu.c'),
  'partisn': files('partisn/partisn.c', 'partisn/sweep.c'),
  'pop': files('pop/baroclinic.c', 'pop/barotropic.c', 'pop/node_sum.c', 'pop/pop.c', 'pop/trials.c'),
  'pronto': files('pronto/contact.c', 'pronto/pronto.c', 'pronto/solid.c'),
  'pstswm': files('pstswm/pstswm.c'),
  's3d': files('s3d/flow.c', 's3d/s3d.c'),
  'sage': files('sage/fluid.c', 'sage/mesh.c', 'sage/sage.c'),
  'sppm': files('sppm/sppm.c'),
  'umt2k': files('umt2k/mesh.c', 'umt2k/schedule.c', 'umt2k/umt2k.c'),
  'vh1': files('vh1/vh1.c'),
}

# By the ending of a program's name. None gives up NaN, on which the checks rely.
proxy_flags = {'': ['-O2']}
if get_option('flag_variants')
  proxy_flags += {
    '-O0': ['-O0'],
    '-O3': ['-O3'],
    '-fast': ['-O3', '-march=haswell', '-ffast-math', '-fno-finite-math-only'],
  }
endif

proxy_deps = [
  mpi_dep,
  cc.find_library('m'),
  declare_dependency(include_directories: [benchmark_includes, include_directories('.')]),
]
foreach ending, flags : proxy_flags
  proxy_library = static_library(
    'proxy' + ending,
    proxy_shared_sources,
    ending == '' ? proxy_other_sources : [],
    c_args: flags,
    dependencies: proxy_deps,
  )
  foreach name : ending == '' ? proxy_sources.keys() : ['pop', 'pstswm']
    executable(
      name + ending,
      proxy_sources[name],
      c_args: flags,
      link_with: proxy_library,
      dependencies: proxy_deps,
      install: true,
      install_dir: libexec_dir / 'benchmarks',
    )
  endforeach
endforeach
