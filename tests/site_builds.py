"""Programs as a site might have built them: against an MPI of its own, which here does nothing."""

import re

from cnw import paths
from conftest import PROGRAMS, run

HELLO = PROGRAMS / "mpi_hello_c.c"


def gcc(*arguments, **options):
    built = run(["gcc", f"-I{paths.MPI / 'include'}", *arguments], **options)
    assert built.returncode == 0, built.stderr


def library(folder, soname, source=HELLO):
    """One whose every call in `source` ends the program."""
    calls = set(re.findall(r"\b(MPI_[A-Z][a-z_]+)\(", source.read_text()))
    text = "".join(f"void {call}(void) {{ __builtin_trap(); }}\n" for call in calls)
    gcc("-shared", "-fPIC", f"-Wl,-soname,{soname}", "-o", folder / soname, "-xc", "-", input=text)
    return folder / soname


def site_program(path, *flags, soname="libmpi.so.12", source=HELLO):
    """Its MPI lies beside it, and its RPATH leads there unless the flags say otherwise."""
    path.parent.mkdir(parents=True, exist_ok=True)
    mpi = library(path.parent, soname, source)
    search = f"-Wl,--no-as-needed,--disable-new-dtags,-rpath,{path.parent}"
    gcc(source, "-o", path, search, *flags, mpi)
    return path
