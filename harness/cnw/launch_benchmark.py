"""`make launch-benchmark`: how long an MPI hello takes on CNW, from yod's start to its exit."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from unittest.mock import patch

import pandas as pd

from cnw import paths
from cnw.analysis.exhibits import Table
from cnw.errors import MachineError, UsageError, reported
from cnw.machine import Description, Spec, booted
from cnw.results import provenance
from cnw.results.schema import indicative

HELLO = paths.LIBEXEC / "benchmarks" / "hello"
MACHINE = Spec("cnw", nodes=4)
HANG_SECONDS = 300


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="python -m cnw.launch_benchmark", description=__doc__)
    parser.add_argument("--repeats", type=int, default=5, metavar="N", help="default: 5")
    repeats = parser.parse_args(arguments).repeats
    with reported("launch-benchmark"):
        if repeats < 1:
            raise UsageError(f"--repeats must be at least 1, not {repeats}")
        print(_table(*_measure(repeats)).text())
    return 0


def _measure(repeats: int) -> tuple[dict[str, list[float]], Description]:
    """In a runtime folder of its own, where yod finds none of the user's machines."""
    with (
        tempfile.TemporaryDirectory(prefix="cnw-") as runtime,
        patch.dict(os.environ, CNW_RUNTIME_DIR=runtime),
    ):
        os.environ.pop("CNW_MACHINE", None)
        times = {"2 ranks, VN2, boot included": [_launch(2, "-VN2") for _ in range(repeats)]}
        times["2 ranks, SN, boot included"] = [_launch(2, "-SN") for _ in range(repeats)]
        with booted(MACHINE) as machine:
            for ranks, mode in ((2, "SN"), (16, "VN4")):
                case = f"{ranks} ranks, {mode}, on a booted machine"
                times[case] = [_launch(ranks, f"-{mode}") for _ in range(repeats)]
    return times, machine


def _launch(ranks: int, mode: str) -> float:
    command = [str(paths.built(paths.YOD)), "-sz", str(ranks), mode, str(HELLO)]
    started = time.monotonic()
    try:
        job = subprocess.run(
            command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, timeout=HANG_SECONDS
        )
    except subprocess.TimeoutExpired:
        raise MachineError(f"hello on {ranks} ranks did not end in {HANG_SECONDS} s") from None
    seconds = time.monotonic() - started
    if job.returncode or job.stdout != f"hello from {ranks} ranks\n".encode():
        raise MachineError(f"hello on {ranks} ranks gave status {job.returncode}, {job.stdout!r}")
    return seconds


def _table(times: dict[str, list[float]], machine: Description) -> Table:
    data = pd.DataFrame({"job": list(times), "seconds": list(times.values())}).explode("seconds")
    seconds = data["seconds"].astype(float).groupby(data["job"].rename("Job"), sort=False)
    figures = {"Median, s": seconds.median(), "Least": seconds.min(), "Most": seconds.max()}
    cells = pd.DataFrame(figures).map("{:.2f}".format).reset_index()
    host = provenance.host()
    note = (
        f"By the wall clock, {len(data) // len(times)} of each, under {machine['accelerator']} on "
        f"{host['cores']} cores of {host['processor']}."
    )
    labelled = data.assign(kind="measured", indicative=indicative(machine))
    return Table("launch", "Launching an MPI hello on CNW", cells, labelled, note)


if __name__ == "__main__":
    sys.exit(main())
