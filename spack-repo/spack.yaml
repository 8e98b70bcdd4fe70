# The whole project, with Spack building or finding each dependency. `make spack` makes a copy of
# this in which the dependencies are those that `make` has set up.
spack:
  specs: [cnw, cnw-benchmarks, cnw-proxies]
  include: [requirements.yaml]
  repos:
    cnw: $env/spack_repo/cnw
  develop:
    cnw: {spec: cnw@main, path: ..}
    cnw-benchmarks: {spec: cnw-benchmarks@main, path: ..}
    cnw-proxies: {spec: cnw-proxies@main, path: ..}
  concretizer:
    unify: true
  view: false
