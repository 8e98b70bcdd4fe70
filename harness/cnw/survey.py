"""The three short checks on every kernel, a table of results, and the report."""

import argparse
import os
import shlex
import time
from collections.abc import Sequence
from pathlib import Path

from cnw import paths, reframe_front
from cnw.analysis import overview
from cnw.errors import reported
from cnw.report import DEFAULT_FOLDER, write_report
from cnw.results.catalogue import BENCHMARKS
from cnw.results.reader import read_run

INTRODUCTION = """\
==> Comparing CNW with Linux: about 5 minutes on two host cores
selfish, pallas and streams run with 4 ranks in SN, VN2 and VN4, on CNW (GP and AP), cnl and
cnl-tuned, and selfish again under incoming messages: 40 jobs, by default on the exact clock.
"""


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        prog="cnw survey",
        description=f"{__doc__} Other options go to ReFrame.",
        allow_abbrev=False,
    )
    parser.add_argument(
        "--report",
        type=Path,
        default=DEFAULT_FOLDER,
        metavar="FOLDER",
        help="where to write the report",
    )
    options, for_reframe = parser.parse_known_args(arguments)
    started = time.monotonic()
    print(INTRODUCTION, flush=True)
    os.environ.setdefault("RFM_PERF_INFO_LEVEL", "verbose")  # The tables show the figures.
    with reported():
        outcome = reframe_front.run(["-r", "/".join(BENCHMARKS), "-S", "size=short", *for_reframe])
        if not outcome.run:
            return outcome.status or 1
        _print_results(outcome.run)
        print("==> Writing the report", flush=True)
        page = write_report(outcome.run.parent, options.report)

    minutes, seconds = divmod(round(time.monotonic() - started), 60)
    verdict = "FAILED: not every case passed" if outcome.status else "Every case passed"
    print(f"\n{verdict}, in {minutes} min {seconds} s. The results are in {outcome.run}")
    print(f"The report is {page}")
    if not paths.IS_INSTALLED:
        folder = shlex.quote(str(paths.BIN))
        print(f'To put yod, cnw and reframe on PATH:  export PATH={folder}:"$PATH"')
    return outcome.status


def _print_results(folder: Path) -> None:
    run = read_run(folder)
    print("\n==> Results")
    exhibits = overview.describe(run), overview.headlines(run.rows), overview.cautions(run.rows)
    for group in exhibits:
        for exhibit in group:
            print(exhibit.text(), end="\n\n")
