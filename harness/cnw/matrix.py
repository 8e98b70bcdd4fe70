"""`make matrix`: every check at the short size, on every kernel."""

import argparse
import sys
from collections.abc import Sequence

from cnw import reframe_front
from cnw.errors import reported
from cnw.outside.installed import PACKAGES


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        prog="python -m cnw.matrix",
        description=f"{__doc__} Other options, and names of checks, go to ReFrame.",
        allow_abbrev=False,
    )
    parser.add_argument(
        "--require",
        action="append",
        default=[],
        metavar="NAMES",
        help=f"fail, and do not skip, if the site lacks one of these: {','.join(PACKAGES)}",
    )
    options, for_reframe = parser.parse_known_args(arguments)
    required = ["-S", f"require={','.join(options.require)}"] if any(options.require) else []
    with reported("matrix"):
        outcome = reframe_front.run(["-r", "-S", "size=short", *required, *for_reframe])
    print()
    reframe_front.announce(outcome)
    for case in outcome.tally.failed:
        print(f"Failed: {case}")
    print(outcome.tally)
    return outcome.status


if __name__ == "__main__":
    sys.exit(main())
