"""`cnw report`: runs the notebooks and gathers what they show into one page."""

import argparse
from collections.abc import Sequence
from pathlib import Path

from cnw import paths
from cnw.errors import reported
from cnw.report.notebooks import execute
from cnw.report.page import write_page
from cnw.results import shipped
from cnw.results.folders import RUNS_VARIABLE, add_runs_option, chosen_runs, run_folders

NOTEBOOKS = paths.SOURCE / "notebooks"
DEFAULT_FOLDER = paths.WORK / "report"


def write_report(runs: Path, folder: Path = DEFAULT_FOLDER) -> Path:
    """Report on the latest runs in `runs`, and return the page's path."""
    folder.mkdir(parents=True, exist_ok=True)
    cells = execute(sorted(NOTEBOOKS.glob("*.py")), {RUNS_VARIABLE: str(runs.absolute())})
    return write_page(cells, folder.absolute(), [*run_folders(runs), *shipped.folders()])


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        prog="cnw report",
        description="Write the HTML report on the latest run of each check, and on the papers.",
        allow_abbrev=False,
    )
    add_runs_option(parser)
    parser.add_argument(
        "--output",
        type=Path,
        metavar="FOLDER",
        default=DEFAULT_FOLDER,
        help="where to write index.html, the tables and the plots (default: build/report; "
        "after pip, ~/.local/share/cnw/report)",
    )
    options = parser.parse_args(arguments)
    with reported():
        print(f"The report is {write_report(chosen_runs(options), options.output)}")
    return 0
