"""Holds our pallas to the site's IMB-MPI1: the same tests, sizes and method, by the exact clock."""

import argparse
import os
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from pathlib import Path

import pandas as pd

from cnw import importers, paths
from cnw.analysis.exhibits import Table
from cnw.compare.sides import KERNELS
from cnw.errors import MachineError, reported
from cnw.machine import model
from cnw.machine.emulator import REQUIRE_VARIABLE
from cnw.machine.spec import host_cores
from cnw.outside.installed import PACKAGES
from cnw.results.catalogue import (
    PALLAS_COLLECTIVES,
    PALLAS_METHOD_OF_IMB,
    PALLAS_TESTS,
    RANKS_PER_NODE,
)
from cnw.results.schema import ResultsError

PALLAS = paths.LIBEXEC / "benchmarks" / "pallas"
RANKS = 4
STEP = 16
SIZES = (0, *(STEP**power for power in range(5)))
REPETITIONS = 50
SEEDS = range(1, 6)
"""Ranks that swap messages fall into one of several rhythms, which the seed decides."""
MOST_PERCENT = 5
HANG_SECONDS = 3600

Times = dict[tuple[str, int], float]


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="python -m cnw.agreement", description=__doc__)
    parser.add_argument("--kernel", action="append", choices=KERNELS, help="default: each")
    parser.add_argument("--mode", action="append", choices=RANKS_PER_NODE, help="default: SN")
    options = parser.parse_args(arguments)
    cases = list(product(options.kernel or KERNELS, options.mode or ["SN"], SEEDS))
    with reported("agreement"):
        package = PACKAGES["imb"]
        imb = package.find("IMB-MPI1", os.environ.get(package.variable, ""))
        with ThreadPoolExecutor(host_cores()) as pool:
            data = differences(pd.concat(pool.map(lambda case: _measure(imb, *case), cases)))
    print(table(data).text())
    misses = data[data["percent"].abs() > MOST_PERCENT]
    for row in misses.itertuples():
        print(
            f"{row.setting}, {row.test} of {row.bytes} bytes: {row.pallas} us, against IMB's "
            f"{row.imb} ({row.imb_least} to {row.imb_most})"
        )
    print(f"{len(data) - len(misses)} of {len(data)} figures agree within {MOST_PERCENT}%")
    return 1 if len(misses) else 0


def paired(ours: Times, theirs: Times) -> pd.DataFrame:
    """An empty collective sends nothing, and half of IMB's figure is its reading of the clock."""
    if missing := ours.keys() - theirs.keys():
        test, size = min(missing)
        raise ResultsError(f"IMB gave no time for {test} of {size} bytes")
    rows = [
        (test, size, time, theirs[test, size])
        for (test, size), time in ours.items()
        if size or test not in PALLAS_COLLECTIVES
    ]
    return pd.DataFrame(rows, columns=["test", "bytes", "pallas", "imb"])


def differences(pairs: pd.DataFrame) -> pd.DataFrame:
    """Between the programs' medians over the seeds."""
    data = pairs.groupby(["setting", "test", "bytes"], sort=False, as_index=False).agg(
        pallas=("pallas", "median"),
        imb=("imb", "median"),
        imb_least=("imb", "min"),
        imb_most=("imb", "max"),
    )
    return data.assign(percent=100 * (data["pallas"] / data["imb"] - 1))


def table(data: pd.DataFrame) -> Table:
    worst = data.groupby(["test", "setting"], sort=False)["percent"].agg(
        lambda percents: f"{max(percents, key=abs):+.1f}%"
    )
    cells = worst.reset_index().pivot(index="test", columns="setting", values="percent")
    cells = cells.loc[data["test"].unique(), data["setting"].unique()]
    note = f"The largest difference at any size, between medians of {len(SEEDS)} seeds."
    labelled = data.assign(kind="simulated", indicative="no")
    return Table("agreement", "pallas against IMB", cells.reset_index(), labelled, note)


def _measure(imb: Path, kernel: str, mode: str, seed: int) -> pd.DataFrame:
    target, portals = KERNELS[kernel]
    yod = f"-machine {model.DEFAULT} -seed {seed} -target {target} -portals {portals} -{mode}"
    effort = f"--samples 1 --repetitions {REPETITIONS} --budget-ms 1M"
    ours = _times(yod, PALLAS, f"--max-bytes {SIZES[-1]} --step {STEP} {effort}")
    effort = f"-npmin {RANKS} -iter {REPETITIONS}"
    theirs = _times(yod, imb, f"-msglen sizes {effort} {PALLAS_METHOD_OF_IMB}")
    return paired(ours, theirs).assign(setting=f"{kernel} {mode}")


def _times(yod_options: str, program: Path, options: str) -> Times:
    """The slowest rank's, which IMB prints apart where it has more than one."""
    launch = f"-clock exact -sz {RANKS} -tlimit {HANG_SECONDS} {yod_options}".split()
    with tempfile.TemporaryDirectory(prefix="cnw-") as folder:
        Path(folder, "sizes").write_text("".join(f"{size}\n" for size in SIZES))
        job = subprocess.run(
            [paths.built(paths.YOD), *launch, program, *options.split(), *PALLAS_TESTS],
            cwd=folder,
            env={**os.environ, REQUIRE_VARIABLE: "1"},
            stdin=subprocess.DEVNULL,
            capture_output=True,
        )
    if job.returncode:
        raise MachineError(f"{program.name} failed: {job.stderr.decode(errors='replace').strip()}")
    reading = importers.read(job.stdout)
    if reading.problems:
        raise ResultsError(f"{program.name}'s output, {reading.problems[0]}")
    return {
        (each.case, each.message_bytes or 0): each.value
        for metric in ("time", "time_max")
        for each in reading.measurements
        if each.metric == metric
    }


if __name__ == "__main__":
    sys.exit(main())
