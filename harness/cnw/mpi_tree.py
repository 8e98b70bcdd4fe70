"""Install the MPI tree: conda-forge's MPICH, unmodified, without the networks that it came with.

libmpi asks for libfabric, UCX and hwloc. Meson installs our provider beside it as libfabric, hwloc
is Debian's, and UCX, which is never selected but must resolve, is generated here.
"""

import asyncio
import hashlib
import shutil
import subprocess
import tempfile
from pathlib import Path

from rattler import Gateway, package_streaming
from rattler.networking import Client

from cnw import paths
from cnw.errors import SetupError, reported

CHANNEL = "conda-forge"
VERSION = "4.3.2"
BUILD = "h23078de_105"
WANTED = f"mpich =={VERSION} {BUILD}"
SHA256 = "0995f5d9cf549d6266aa9559ebafb12d45e2499d631edd0628e3db8d98c3def6"

LIBRARIES = ("mpi", "mpicxx", "mpifort")
UCX_LIBRARIES = ("ucp", "ucs")
UCX_STAND_IN = r"""
#include <stdio.h>
#include <stdlib.h>

static void absent(void)
{
    fputs("This MPICH has no UCX. Start the program with yod.\n", stderr);
    _Exit(EXIT_FAILURE);
}
"""


def install(tree: Path) -> None:
    """Fill `tree` with include/ and lib/."""
    with tempfile.TemporaryDirectory() as scratch:
        package = Path(scratch)
        package_streaming.extract(_archive(), package)
        shutil.rmtree(tree, ignore_errors=True)
        shutil.copytree(package / "include", tree / "include")
        shutil.copy(package / "info" / "licenses" / "COPYRIGHT", tree)
        (tree / "lib").mkdir()
        for name in LIBRARIES:
            for file in (package / "lib").glob(f"lib{name}.so*"):
                shutil.copy(file, tree / "lib", follow_symlinks=False)
    for name in UCX_LIBRARIES:
        _generate_ucx(tree / "lib", name)


def _archive() -> Path:
    """The pinned package, from the cache if it is whole there."""
    archive = paths.cache() / f"mpich-{VERSION}-{BUILD}.conda"
    if archive.exists() and _is_pinned_build(archive):
        return archive
    with tempfile.TemporaryDirectory(dir=archive.parent) as scratch:
        download = Path(scratch) / archive.name
        try:
            asyncio.run(_download(download))
        except Exception as error:  # rattler's exceptions share no other base
            cause = str(error).partition("\n")[0]
            raise SetupError(f"cannot download MPICH from {CHANNEL}: {cause}") from error
        if not _is_pinned_build(download):
            raise SetupError(f"the download of {archive.name} has the wrong SHA-256")
        return download.replace(archive)


async def _download(destination: Path) -> None:
    gateway = Gateway(cache_dir=destination.parent)
    found = await gateway.query([CHANNEL], ["linux-64"], [WANTED], recursive=False)
    records = [record for source in found for record in source]
    if not records:
        raise LookupError(f"it has no {WANTED}")
    await package_streaming.download_to_path(Client(), records[0].url, destination)


def _is_pinned_build(archive: Path) -> bool:
    return hashlib.sha256(archive.read_bytes()).hexdigest() == SHA256


def _generate_ucx(folder: Path, name: str) -> None:
    """Build a library that defines every `name`_* function that libmpi imports."""
    imports = subprocess.check_output(
        ["nm", "--dynamic", "--undefined-only", "--just-symbols", folder / "libmpi.so"], text=True
    )
    source = UCX_STAND_IN + "".join(
        f'void {symbol}(void) __attribute__((alias("absent")));\n'
        for symbol in imports.split()
        if symbol.startswith(f"{name}_")
    )
    soname = f"lib{name}.so.0"
    command = ["gcc", "-shared", "-fPIC", "-s", f"-Wl,-soname,{soname}", "-o", soname, "-xc", "-"]
    subprocess.run(command, input=source, text=True, cwd=folder, check=True)


if __name__ == "__main__":
    with reported():
        install(paths.MPI)
