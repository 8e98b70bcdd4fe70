"""`cnw report`: runs the notebooks and gathers what they show into one page."""

import argparse
from collections.abc import Sequence
from pathlib import Path

from cnw import paths
from cnw.errors import UsageError, reported
from cnw.report.notebooks import execute
from cnw.report.page import write_page
from cnw.results.folders import RUNS_VARIABLE, runs_folder

NOTEBOOKS = paths.SOURCE / "notebooks"
DEFAULT_FOLDER = paths.PREFIX / "report"


def write_report(runs: Path, folder: Path = DEFAULT_FOLDER) -> Path:
    """Report on the latest runs in `runs`, and return the page's path."""
    folder.mkdir(parents=True, exist_ok=True)
    cells = execute(sorted(NOTEBOOKS.glob("*.py")), {RUNS_VARIABLE: str(runs.absolute())})
    return write_page(cells, folder.absolute())


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        prog="cnw report",
        description="Write the HTML report on the latest run of each check, and on the papers.",
        allow_abbrev=False,
    )
    parser.add_argument(
        "--runs",
        type=Path,
        metavar="FOLDER",
        help=f"the folder of runs (default: ${RUNS_VARIABLE}, or else results/runs)",
    )
    parser.add_argument(
        "--output",
        type=Path,
        metavar="FOLDER",
        default=DEFAULT_FOLDER,
        help="where to write index.html, the tables and the plots (default: build/report)",
    )
    options = parser.parse_args(arguments)
    with reported():
        if options.runs and not options.runs.is_dir():
            raise UsageError(f"there is no folder {options.runs}")
        if options.runs and (options.runs / "manifest.json").exists():
            raise UsageError(f"{options.runs} is one run; name the folder that holds it")
        print(f"The report is {write_report(options.runs or runs_folder(), options.output)}")
    return 0
