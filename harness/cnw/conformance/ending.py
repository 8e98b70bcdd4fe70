"""Runs one job, and judges how it ended by the suite's own rules."""

import os
import re
import signal
import subprocess
import tempfile
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, NamedTuple

from cnw.conformance.cases import Case

VERDICT = re.compile(r"\s*No [Ee]rrors\s*")
HARMLESS = re.compile(r"\s*Test Passed\s*|.*FORTRAN STOP.*")
BASIC_FAILURE = "FAILURE"
TEST_OF_THE_TIME_LIMIT = "init/timeout"
KEPT_BYTES = 1 << 20
GRACE_SECONDS = 30
LOOKING_SECONDS = 3
FAULTS = (signal.SIGILL, signal.SIGBUS, signal.SIGFPE, signal.SIGSEGV)
# A program that did not load, or that faulted, has not shown the error that its case asks for.
ACCIDENTS = (126, 127, *(128 + number for number in FAULTS))

# A user's own settings would make the verdicts depend on their shell.
WITHHELD = ("MPI", "ROMIO_", "IOBUF_", "YOD_", "FI_", "UCX_", "LD_PRELOAD")


class Ending(NamedTuple):
    status: int
    output: str
    """Both streams."""
    timed_out: bool = False
    broken: bool = False
    """The launcher or the machine failed, and not the program."""


def launch(
    launcher: Sequence[str | Path],
    case: Case,
    tests: Path,
    settings: Mapping[str, str],
    seconds: float,
    is_hasty: bool = False,
) -> Ending:
    """Run the case in an empty folder. A hasty launch ends one that has printed its failure."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(WITHHELD)}
    with tempfile.TemporaryDirectory(prefix="cnw-case-") as folder, tempfile.TemporaryFile() as log:
        job = subprocess.Popen(
            [*launcher, tests / case.program, *case.values("arg")],
            cwd=folder,
            env={**inherited, **settings, **case.environment},
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
        try:
            deadline = time.monotonic() + seconds
            while job.returncode is None and (left := deadline - time.monotonic()) > 0:
                with suppress(subprocess.TimeoutExpired):
                    job.wait(min(left, LOOKING_SECONDS))
                if is_hasty and _has_printed_failure(case, _tail(log)):
                    break
            timed_out = job.returncode is None and time.monotonic() >= deadline
        finally:
            _end(job)
        return Ending(job.returncode, _tail(log), timed_out)


def complaint(case: Case, ending: Ending) -> str:
    """Why the case has failed, or nothing if it has passed."""
    if ending.broken:
        return "the job did not start, or its machine failed"
    if case.program == TEST_OF_THE_TIME_LIMIT:
        return "" if ending.timed_out else "it was not ended at its time limit"
    if ending.timed_out:
        return "timed out"
    if case.value("resultTest") and ending.status not in ACCIDENTS:
        return "" if ending.status else "the status was 0, and should show an error"
    if ending.status:
        return f"the status was {ending.status}"
    if case.suite == "basic":
        is_right = case.value("shows") in ending.output and BASIC_FAILURE not in ending.output
    else:
        lines = _telling_lines(ending.output)
        is_right = len(lines) == 1 and bool(VERDICT.fullmatch(lines[0]))
    return "" if is_right else "the output was not that of a pass"


def _telling_lines(output: str) -> list[str]:
    return [line for line in output.splitlines() if not HARMLESS.fullmatch(line)]


def _has_printed_failure(case: Case, output: str) -> bool:
    """Such a case often hangs afterwards, and nothing that it does then can make it pass."""
    if case.suite == "basic" or case.value("resultTest"):
        return False
    return not all(map(VERDICT.fullmatch, _telling_lines(output.rpartition("\n")[0])))


def _tail(log: IO[bytes]) -> str:
    """The job shares the file's offset, so that must not move."""
    start = max(0, os.fstat(log.fileno()).st_size - KEPT_BYTES)
    return os.pread(log.fileno(), KEPT_BYTES, start).decode(errors="replace")


def _end(job: subprocess.Popen[bytes]) -> None:
    """A launcher that is asked first takes its ranks with it."""
    for number in (signal.SIGTERM, signal.SIGKILL):
        if job.poll() is None:
            os.killpg(job.pid, number)
            with suppress(subprocess.TimeoutExpired):
                job.wait(GRACE_SECONDS)
