"""`cnw cc`, `cnw c++` and `cnw fc`: the compilers, told where MPI, SHMEM and Portals are."""

import shlex
import shutil
import subprocess
import sys
from collections.abc import Sequence
from typing import NamedTuple

from cnw import advice, paths


class Compiler(NamedTuple):
    language: str
    program: str
    libraries: tuple[str, ...]
    flags: tuple[str, ...] = ()


COMPILERS = {
    "cc": Compiler("C", "gcc", ("mpi",)),
    "c++": Compiler("C++", "g++", ("mpicxx", "mpi")),
    # Programs that include mpif.h pass buffers of different types to one routine.
    "fc": Compiler("Fortran", "gfortran", ("mpifort", "mpi"), ("-fallow-argument-mismatch",)),
}

# Cray's compilers linked these unasked.
PORTALS_LIBRARIES = ("shmem", "catamount", "portals")

# A large frame then touches each page, so it cannot leap over a stack's guard into other memory.
STACK_PROBES = "-fstack-clash-protection"

# A program may name nothing in iobuf, and the linker would then leave it out.
KEEP_IOBUF = "-Wl,--push-state,--no-as-needed,-liobuf,--pop-state"

STOPS_BEFORE_LINKING = frozenset({"-c", "-E", "-S", "-M", "-MM", "-fsyntax-only"})
LINKS_STATICALLY = frozenset({"-static", "--static", "-static-pie"})
SHOW = "-show"


def run(name: str, arguments: Sequence[str]) -> int:
    """Compile, or with -show only print the command, as MPICH's own wrappers do."""
    command = _command(COMPILERS[name], arguments)
    if SHOW in arguments:
        print(shlex.join(word for word in command if word != SHOW))
        return 0
    if not shutil.which(command[0]):
        raise advice.not_installed(command[0])
    status = subprocess.call(command)
    if status != 0 and _links(arguments) and LINKS_STATICALLY.intersection(arguments):
        print("cnw: note: MPICH is a shared library, so -static leaves MPI out", file=sys.stderr)
    return status


def _command(compiler: Compiler, arguments: Sequence[str]) -> list[str]:
    includes = [f"-I{tree / 'include'}" for tree in (paths.built(paths.MPI), paths.PREFIX)]
    words = [KEEP_IOBUF if word == "-liobuf" else word for word in arguments]
    command = [compiler.program, STACK_PROBES, *compiler.flags, *words, *includes]
    if not _links(arguments):
        return command
    folders = [paths.MPI / "lib", paths.PREFIX / "lib"]
    command += [f"-L{folder}" for folder in folders]
    if LINKS_STATICALLY.intersection(arguments):
        return [*command, *(f"-l{library}" for library in PORTALS_LIBRARIES)]
    for folder in folders:
        command += ["-Xlinker", "-rpath", "-Xlinker", str(folder)]  # -Wl would split at a comma
    libraries = [f"-l{library}" for library in compiler.libraries + PORTALS_LIBRARIES]
    return [*command, "-Wl,--push-state,--as-needed", *libraries, "-Wl,--pop-state"]


def _links(arguments: Sequence[str]) -> bool:
    """False for a partial compilation, and for a bare question such as -v."""
    has_input = any(word in ("-", SHOW) or not word.startswith("-") for word in arguments)
    return has_input and STOPS_BEFORE_LINKING.isdisjoint(arguments)
