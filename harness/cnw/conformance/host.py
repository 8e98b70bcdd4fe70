"""The yardstick: the same build of MPICH on the host, with the libraries that it came with."""

import asyncio
import tempfile
from functools import cache
from pathlib import Path

import rattler

from cnw import mpi_tree
from cnw.conformance.cases import Case
from cnw.conformance.ending import Ending, complaint, launch
from cnw.errors import SetupError
from cnw.machine import caching

LAUNCHER = "mpiexec.gforker"
"""Unlike Hydra, it listens on no port."""
KNOWN_GOOD = Case("attr/attrt", 2)


def run(case: Case, tests: Path, seconds: float) -> Ending:
    _prove(tests)
    return _launch(case, tests, seconds)


@cache
def _prove(tests: Path) -> None:
    """A host on which everything fails would excuse everything."""
    if failure := complaint(KNOWN_GOOD, _launch(KNOWN_GOOD, tests, KNOWN_GOOD.seconds)):
        raise SetupError(f"MPICH does not work on the host: for {KNOWN_GOOD.name}, {failure}")


def _launch(case: Case, tests: Path, seconds: float) -> Ending:
    prefix = _ensure()
    settings = {"LD_LIBRARY_PATH": str(prefix / "lib"), "UCX_TLS": "self,sm"}
    launcher = (prefix / "bin" / LAUNCHER, "-n", str(case.ranks))
    return launch(launcher, case, tests, settings, seconds, is_hasty=True)


def _ensure() -> Path:
    """conda writes the prefix into the files, so the folder cannot be drafted elsewhere."""
    prefix = caching.shelf("host-mpich") / f"{mpi_tree.VERSION}-{mpi_tree.BUILD}"
    installed = prefix / "installed"
    with caching.locked(prefix.parent, "installing MPICH for the host"):
        if not installed.exists():
            caching.tell("installing MPICH for the host, to run a case there too")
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
