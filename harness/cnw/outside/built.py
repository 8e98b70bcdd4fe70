"""HPCC and NetPIPE, built unmodified from Debian's source on first need, and kept in the cache.

All checkouts share the cache, so these have no run path to MPICH. yod gives them its own.
"""

import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from cnw import advice, caching, debian_source, paths
from cnw.compilers import COMPILERS, STACK_PROBES
from cnw.files import sha256
from cnw.machine.spec import host_cores
from cnw.tools import Tools

FORMAT = 1
VERSION_FILE = "version"
COMPILER = f"{COMPILERS['cc'].program} -O2 {STACK_PROBES}"
# A link to MPICH's tree, since make cannot take a checkout's path if it has a space.
MPI_LINK = "cnw-mpi"
# OpenBLAS would map 128 MiB in every rank, and a node has no demand paging.
BLIS = Path("/usr/lib/x86_64-linux-gnu/blis-serial")


def _mpi_flags(top: str) -> str:
    folder = f"{top}/{MPI_LINK}"
    return f"-I{folder}/include -L{folder}/lib -Wl,--allow-shlib-undefined -lmpi"


@dataclass(frozen=True)
class Recipe:
    package: str
    program: str
    command: tuple[str, ...]
    settings: tuple[tuple[str, str], ...] = ()
    """The name and text of each file that the authors ask a builder to add."""
    needs: tuple[tuple[Path, str], ...] = ()
    """Each file of the system's, and its Debian package."""


class Built(NamedTuple):
    program: Path
    version: str


HPCC_SETTINGS = f"""\
SHELL = /bin/sh
CD = cd
MKDIR = mkdir
RM = rm -f
ARCH = $(arch)
TOPdir = ../../..
INCdir = $(TOPdir)/include
HPLlib = $(TOPdir)/lib/$(ARCH)/libhpl.a
MPI = {_mpi_flags("$(TOPdir)/..")}
HPL_LIBS = $(HPLlib) -L{BLIS} -Wl,-rpath,{BLIS} -lblis $(MPI) -lm
HPL_DEFS = -DAdd_ -DF77_INTEGER=int -DStringSunStyle -I$(INCdir) $(filter -I%,$(MPI))
CC = {COMPILER}
CCFLAGS = $(HPL_DEFS)
CCNOOPT = $(HPL_DEFS) -O0
LINKER = $(CC)
ARCHIVER = ar
ARFLAGS = r
RANLIB = true
"""
HPCC = Recipe(
    "hpcc",
    "hpcc",
    ("make", "arch=cnw"),
    settings=(("hpl/Make.cnw", HPCC_SETTINGS),),
    needs=((BLIS / "libblis.so", "libblis-serial-dev"),),
)
# Its makefile puts the flags before the sources, where the linker would find no use for MPI.
NETPIPE = Recipe(
    "netpipe",
    "NPmpi",
    ("make", "mpi", f"MPICC={COMPILER}", f"CFLAGS=-Wl,--no-as-needed {_mpi_flags('.')}"),
)


def provide(recipe: Recipe) -> Built:
    header = paths.built(paths.MPI / "include" / "mpi.h")
    shelf = caching.shelf(recipe.package)
    folder = shelf / caching.key(FORMAT, recipe, sha256(header))
    with caching.locked(shelf, f"building {recipe.package}") as lock:
        if not (folder / recipe.program).exists() or not (folder / VERSION_FILE).exists():
            if folder.exists():
                caching.discard(folder)
            with caching.drafted(folder) as draft:
                _build(recipe, draft, Tools(lock))
    return Built(folder / recipe.program, (folder / VERSION_FILE).read_text())


def _build(recipe: Recipe, draft: Path, tools: Tools) -> None:
    for file, package in recipe.needs:
        if not file.exists():
            raise advice.not_installed(package)
    with tempfile.TemporaryDirectory(dir=draft) as scratch:
        tree = Path(scratch, "source")
        version = debian_source.fetch_upstream(recipe.package, tree)
        (tree / MPI_LINK).symlink_to(paths.MPI)
        for name, text in recipe.settings:
            (tree / name).write_text(text)
        caching.tell(f"building {recipe.package} {version}, once")
        tools.run(f"build {recipe.package}", *recipe.command, f"-j{host_cores()}", cwd=tree)
        (tree / recipe.program).rename(draft / recipe.program)
    (draft / VERSION_FILE).write_text(version)
