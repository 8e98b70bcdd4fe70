"""The suite's source and programs, in the cache. They name no checkout, so all can share them."""

import re
import shutil
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from cnw import caching, debian_source, mpi_tree
from cnw.errors import SetupError
from cnw.machine.spec import host_cores
from cnw.tools import Tools

OPTIONS = (
    *("--quiet", "--disable-maintainer-mode", "--disable-dependency-tracking", "--disable-shared"),
    *("--enable-fortran=f77,f90", "--enable-threads=multiple", "MPIEXEC=mpiexec"),
    *("CFLAGS=-O1", "CXXFLAGS=-O0", "FFLAGS=-O0", "FCFLAGS=-O0"),
    "LIBS=-lmpicxx -lmpifort -lmpi",
)
FORTRAN = "gfortran -fallow-argument-mismatch"
COMPILERS = {"MPICC": "gcc", "MPICXX": "g++", "MPIF77": FORTRAN, "MPIFC": FORTRAN}
PLAIN_PATH = re.compile(r"[\w/.+@-]+")
WORK = "building MPICH's test suite"


class Suite(NamedTuple):
    folder: Path

    @property
    def tests(self) -> Path:
        return self.folder / "tests"

    @property
    def version(self) -> str:
        return (self.folder / "VERSION").read_text()

    def build(self, programs: Iterable[str]) -> None:
        """Build those, such as coll/allred, that are missing. One that fails stays missing."""
        wanted = defaultdict(list)
        with caching.locked(self.folder, WORK) as lock:
            for program in map(Path, dict.fromkeys(programs)):
                if not (self.tests / program).exists():
                    wanted[program.parent].append(program.name)
            for folder, names in wanted.items():
                caching.tell(f"compiling {len(names)} of the programs in {folder}")
                command = ("make", "--keep-going", f"--jobs={host_cores()}", *names)
                with suppress(SetupError):
                    Tools(lock).run("compile the suite", *command, cwd=self.tests / folder)


def ensure() -> Suite:
    """The suite, configured. Each step may be interrupted, and is then done again."""
    shelf = caching.shelf("mpich-suite")
    if not PLAIN_PATH.fullmatch(str(shelf)):
        raise SetupError(
            f"MPICH's suite cannot be built in {shelf}, for the spaces or signs in that path; "
            "set XDG_CACHE_HOME to a plainer one"
        )
    suite = Suite(shelf / caching.key(mpi_tree.BUILD, OPTIONS, COMPILERS))
    configured = suite.folder / "configured"
    with caching.locked(shelf, WORK) as lock:
        if not suite.folder.exists():
            _fetch(suite)
        if not configured.exists():
            _configure(suite, Tools(lock))
            configured.touch()
    return suite


def _fetch(suite: Suite) -> None:
    with caching.drafted(suite.folder) as draft:
        source = draft / "source"
        (draft / "VERSION").write_text(debian_source.fetch_upstream("mpich", source))
        (source / "test" / "mpi").rename(draft / suite.tests.name)
        shutil.rmtree(source)
        mpi_tree.install(draft / "mpi")


def _configure(suite: Suite, tools: Tools) -> None:
    caching.tell("configuring MPICH's test suite")
    mpi = suite.folder / "mpi"
    compilers = (f"{name}={command} -I{mpi}/include" for name, command in COMPILERS.items())
    linking = f"LDFLAGS=-L{mpi}/lib -Wl,--as-needed,--allow-shlib-undefined"
    tools.run("configure the suite", "./configure", *OPTIONS, *compilers, linking, cwd=suite.tests)
