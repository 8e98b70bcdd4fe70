"""Every check on every kernel, as one run that resumes."""

import argparse
import os
from collections.abc import Sequence

from cnw import reframe_front
from cnw.analysis.statistics import FEWEST_SAMPLES
from cnw.checks import draft, progress
from cnw.errors import reported
from cnw.outside.installed import PACKAGES
from cnw.projection import command as projection

SHORT = ["-S", "size=short"]
FULL = ["-S", "size=full", "-S", f"seeds={FEWEST_SAMPLES}"]


def main(arguments: Sequence[str] | None = None) -> int:
    options, for_reframe = _parser().parse_known_args(arguments)
    required = ["-S", f"require={','.join(options.require)}"] if any(options.require) else []
    words = ["-r", *(FULL if options.full else SHORT), *required, *for_reframe]
    name = "matrix-full" if options.full else "matrix"
    os.environ.setdefault("RFM_PERF_INFO_LEVEL", "verbose")  # The report shows the figures.
    with reported("matrix"), draft.held(name) as kept, progress.shown():
        if options.restart:
            kept.clear()
        outcome = reframe_front.run(words, kept)
        is_whole = not (outcome.status or outcome.tally.unfinished)
        if is_whole and not for_reframe:
            kept.clear()
    print()
    reframe_front.announce(outcome)
    for case in outcome.tally.failed:
        print(f"Failed: {case}")
    if not is_whole:
        print("The same command goes on with the cases that have not passed.")
    print(outcome.tally)
    if is_whole and not for_reframe:
        return projection.main(["--from", outcome.run.name] if outcome.run else [])
    return outcome.status


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="cnw matrix",
        description=f"{__doc__} Other options, and names of checks, go to ReFrame.",
        allow_abbrev=False,
    )
    parser.add_argument(
        "--full", action="store_true", help=f"every case and size, with {FEWEST_SAMPLES} seeds"
    )
    parser.add_argument("--restart", action="store_true", help="do not go on with an earlier run")
    parser.add_argument(
        "--require",
        action="append",
        default=[],
        metavar="NAMES",
        help=f"fail, and do not skip, if the site lacks one of these: {','.join(PACKAGES)}",
    )
    return parser
