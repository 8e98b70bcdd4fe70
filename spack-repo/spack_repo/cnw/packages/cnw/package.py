from pathlib import Path

from spack.package import depends_on, license, requires, variant, version
from spack_repo.builtin.build_systems.meson import MesonPackage


class Cnw(MesonPackage):
    """A lightweight kernel after Catamount N-Way: the QK, the PCT, yod, Portals and SHMEM."""

    git = Path(__file__).resolve().parents[5].as_uri()

    license("MIT")

    version("main", branch="main")

    variant(
        "buildtype",
        default="debugoptimized",
        values=("plain", "debug", "debugoptimized", "release", "minsize"),
        description="Meson's build type. The default is -O2, as without Spack",
    )
    variant("linux", default=True, description="Build the daemon of the Linux baseline's nodes")
    variant("qemu", default=True, description="Depend on QEMU, which runs the nodes")

    depends_on("c", type="build")
    depends_on("meson@1.3:", type="build")
    depends_on("libfabric", type="build")  # its headers: the provider takes the library's place
    depends_on("mpich@4.3", type=("build", "link"))
    depends_on("qemu@7.2:", type="run", when="+qemu")

    requires("%c=gcc", msg="the kernel is built with gcc's options")
    requires("platform=linux target=x86_64:")

    def meson_args(self) -> list[str]:
        parts = "system,linux-node" if self.spec.satisfies("+linux") else "system"
        return [
            f"-Dparts={parts}",
            f"-Dmpi_prefix={self.spec['mpich'].prefix}",
            f"-Dc_args=-idirafter {self.spec['libfabric'].prefix.include}",
            "-Dwerror=false",
        ]
