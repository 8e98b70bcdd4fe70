from pathlib import Path

from spack.package import depends_on, license, variant, version
from spack_repo.builtin.build_systems.meson import MesonPackage


class CnwBenchmarks(MesonPackage):
    """CNW's micro-benchmarks of noise, messages, memory and I/O, as portable MPI programs."""

    git = Path(__file__).resolve().parents[5].as_uri()

    license("MIT")

    version("main", branch="main")

    variant(
        "buildtype",
        default="debugoptimized",
        values=("plain", "debug", "debugoptimized", "release", "minsize"),
        description="Meson's build type. The default is -O2, as without Spack",
    )
    variant("portals", default=True, description="Build netpipe, and halo's SHMEM protocols")
    variant("blas", default=True, description="Build dgemm")

    depends_on("c", type="build")
    depends_on("meson@1.3:", type="build")
    depends_on("mpi")
    depends_on("cnw", when="+portals")
    depends_on("blas", when="+blas")

    def meson_args(self) -> list[str]:
        spec = self.spec
        return [
            "-Dparts=micro-benchmarks",
            f"-Dmpi_prefix={spec['mpi'].prefix}",
            f"-Dportals_prefix={spec['cnw'].prefix if spec.satisfies('+portals') else ''}",
            f"-Dblas={','.join(spec['blas'].libs) if spec.satisfies('+blas') else ''}",
            "-Dwerror=false",
        ]
