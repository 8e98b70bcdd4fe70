# What the programs need in order to run under yod.
packages:
  mpi:
    require: mpich
  blas:
    require: blis threads=none
  # Spack would otherwise compile for the host's processor, and an emulated node is a Haswell.
  all:
    require: target=x86_64
