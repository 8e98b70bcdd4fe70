"""The same build of MPICH on the host, with the libraries that it came with."""

import asyncio
import tempfile
from pathlib import Path

import rattler

from cnw import caching, mpi_tree
from cnw.errors import SetupError


def launcher() -> Path:
    """Unlike Hydra, this one listens on no port."""
    return _ensure() / "bin" / "mpiexec.gforker"


def environment() -> dict[str, str]:
    """Makes a program that was built for the nodes use this MPICH, by shared memory alone."""
    return {"LD_LIBRARY_PATH": str(_ensure() / "lib"), "UCX_TLS": "self,sm"}


def _ensure() -> Path:
    """conda writes the prefix into the files, so the folder cannot be drafted elsewhere."""
    prefix = caching.shelf("host-mpich") / f"{mpi_tree.VERSION}-{mpi_tree.BUILD}"
    installed = prefix / "installed"
    with caching.locked(prefix.parent, "installing MPICH for the host"):
        if not installed.exists():
            caching.tell("installing MPICH for the host")
            try:
                with tempfile.TemporaryDirectory(dir=prefix.parent) as scratch:
                    asyncio.run(_install(prefix, Path(scratch)))
            except Exception as error:  # rattler's exceptions share no other base
                cause = str(error).partition("\n")[0]
                raise SetupError(f"cannot install MPICH for the host: {cause}") from error
            installed.touch()
    return prefix


async def _install(prefix: Path, scratch: Path) -> None:
    records = await rattler.solve(
        [mpi_tree.CHANNEL],
        [mpi_tree.WANTED],
        gateway=rattler.Gateway(cache_dir=scratch),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(records, prefix, cache_dir=scratch, show_progress=False)
