"""The yardstick: a case under the same build of MPICH, on the host."""

from functools import cache
from pathlib import Path

from cnw import host_mpi
from cnw.conformance.cases import Case
from cnw.conformance.ending import Ending, complaint, launch
from cnw.errors import SetupError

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
    launcher = (host_mpi.launcher(), "-n", str(case.ranks))
    return launch(launcher, case, tests, host_mpi.environment(), seconds, is_hasty=True)
