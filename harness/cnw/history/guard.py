"""`make guard`: holds a handful of CNW's simulated figures to the baseline in the repository."""

import argparse
import os
import shutil
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from unittest.mock import patch

from cnw import paths, reframe_front
from cnw.errors import reported
from cnw.history import regress
from cnw.machine.emulator import REQUIRE_VARIABLE
from cnw.results import folders, schema, shipped
from cnw.results.reader import read_run
from cnw.results.sheets import to_csv

BASELINE = paths.SOURCE / "results" / "guard"
CASES = ["-r", "oscost/pallas", "-n", "oscost|SN", "--system", "qemu:cnw", "-S", "size=short"]
# Only those that the seed and the environment hardly move.
FIGURES = (
    "(benchmark == 'oscost' and portals == 'gp' and case != 'clock') or "
    "(case == 'pingpong' and (message_bytes == 0 or (message_bytes == 65536 and portals == 'gp')))"
)


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        prog="python -m cnw.history.guard",
        description=f"{__doc__} Other options go to `cnw regress`.",
        allow_abbrev=False,
    )
    parser.add_argument("--accept", action="store_true", help="make this run the baseline")
    parser.add_argument("--kernel", metavar="IMAGE", help="of CNW, in place of the one built")
    options, for_regress = parser.parse_known_args(arguments)
    with (
        reported("guard", regress.Status.ERROR),
        tempfile.TemporaryDirectory(prefix="cnw-") as runs,
        patch.dict(os.environ, {folders.RUNS_VARIABLE: runs, REQUIRE_VARIABLE: "1"}),
    ):
        kernel = ["-S", f"kernel={options.kernel}"] if options.kernel else []
        outcome = reframe_front.run([*CASES, *kernel])
        if outcome.status or not outcome.run:
            return regress.Status.ERROR
        if not options.accept:
            return regress.main(["--baseline", str(BASELINE), *for_regress])
        _accept(outcome.run)
    return 0


def _accept(folder: Path) -> None:
    run = read_run(folder)
    rows = run.rows.query(FIGURES).astype(object)
    cells = rows.where(rows.notna(), None).itertuples(index=False)
    shutil.rmtree(BASELINE, ignore_errors=True)
    BASELINE.mkdir()
    (BASELINE / schema.MEASUREMENTS).write_text(to_csv(schema.COLUMNS, cells))
    (BASELINE / schema.MANIFEST).write_bytes(shipped.anonymous(run.manifest | {"rows": len(rows)}))


if __name__ == "__main__":
    sys.exit(main())
