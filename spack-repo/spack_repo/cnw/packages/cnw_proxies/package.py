from pathlib import Path

from spack.package import conflicts, depends_on, license, variant, version
from spack_repo.builtin.build_systems.meson import MesonPackage


class CnwProxies(MesonPackage):
    """Proxies for the thirteen applications of the Catamount papers, as portable MPI programs."""

    git = Path(__file__).resolve().parents[5].as_uri()

    license("MIT")

    version("main", branch="main")

    variant(
        "buildtype",
        default="debugoptimized",
        values=("plain", "debug", "debugoptimized", "release", "minsize"),
        description="Meson's build type. The default is -O2, as without Spack",
    )
    variant(
        "flag_variants",
        default=True,
        description="Build POP and PSTSWM with several sets of compiler flags too",
    )

    depends_on("c", type="build")
    depends_on("meson@1.3:", type="build")
    depends_on("mpi")

    for other in ("aarch64", "ppc64le", "riscv64"):
        conflicts("+flag_variants", when=f"target={other}:", msg="one set is for x86-64")

    def meson_args(self) -> list[str]:
        return [
            "-Dparts=proxies",
            f"-Dmpi_prefix={self.spec['mpi'].prefix}",
            f"-Dflag_variants={str(self.spec.satisfies('+flag_variants')).lower()}",
            "-Dwerror=false",
        ]
