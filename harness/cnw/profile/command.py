"""The options of `cnw profile`, and its course."""

import argparse
import re
import signal
import sys
import tempfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from cnw.compare import inputs, request
from cnw.compare.jobs import Role, Runner
from cnw.compare.sides import Side
from cnw.errors import UsageError, reported
from cnw.machine import emulator
from cnw.machine.qemu import PROFILE_VARIABLE
from cnw.machine.spec import check_seed, host_cores
from cnw.profile import counts, naming, tables
from cnw.profile.tables import Profile

USAGE = "cnw profile [OPTION...] [YOD'S OPTION...] -- PROGRAM [ARGUMENT...]"
USUAL_SIDES = ("cnw", "cnl")


class Mark(NamedTuple):
    """The moment at which a node's cores, between them, have entered a function so many times."""

    function: str
    entries: int

    @staticmethod
    def parse(text: str) -> "Mark":
        if not (found := re.fullmatch(r"(.+?)(?::([0-9]{1,18}))?", text)) or not int(found[2] or 1):
            raise argparse.ArgumentTypeError(f"{text!r} is not a FUNCTION, or FUNCTION:N from 1")
        return Mark(found[1], int(found[2] or 1))

    def __str__(self) -> str:
        return self.function + f" {self.entries} times" * (self.entries != 1)


def main(arguments: Sequence[str] | None = None) -> int:
    words, command = request.split(sys.argv[1:] if arguments is None else arguments)
    options, for_yod = _parser().parse_known_args(words)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with reported():
        _check(options)
        sides = request.sides(options, for_yod, USUAL_SIDES, fewest=1)
        if sides[0].spec.clock != "exact":
            raise UsageError("a profile is counted by the exact clock, and by no other")
        emulator.ensure()
        profiles = _profile_all(sides, request.located(command, "profile"), options)
        print(tables.text(profiles, options.top))
        if options.csv:
            options.csv.write_text(tables.tidy(profiles))
    return 0


def _check(options: argparse.Namespace) -> None:
    request.check_files(options, "csv")
    if options.top < 1:
        raise UsageError("--top is a number of functions, 1 or more")
    check_seed(options.seed)


def _profile_all(
    sides: Sequence[Side], command: list[str], options: argparse.Namespace
) -> list[Profile]:
    codes = [naming.Code(side, command, options.library) for side in sides]
    marks = [_marks(code, options.start, options.end) for code in codes]
    with tempfile.TemporaryDirectory(prefix="cnw-profile-") as scratch:
        inputs.gather(options.input, command[1:], master := Path(scratch, "inputs"))
        runner = Runner(command, master, None, options.stdin)

        def profile(side: Side, code: naming.Code, window: str) -> Profile:
            folder = Path(tempfile.mkdtemp(dir=scratch))
            asked = {PROFILE_VARIABLE: f"{window} {folder}"}
            if failure := runner.run(side, Role.REPEAT, options.seed, asked).failure:
                raise UsageError(f"no profile: on {side.label}, {failure}")
            return _gathered(side, code, counts.read(folder), options)

        with ThreadPoolExecutor(host_cores()) as pool:
            try:
                return list(pool.map(profile, sides, codes, marks))
            finally:
                runner.stop()


def _marks(code: naming.Code, start: Mark | None, end: Mark | None) -> str:
    place, entries = (code.place_of(start.function), start.entries) if start else (code.start(), 1)
    ending = f",to={code.place_of(end.function)},to-entries={end.entries}" if end else ""
    return f"from={place},from-entries={entries}{ending}"


def _gathered(
    side: Side, code: naming.Code, nodes: list[counts.NodeCounts], options: argparse.Namespace
) -> Profile:
    for mark, window in ((options.start, counts.WINDOW_OPEN), (options.end, counts.WINDOW_CLOSED)):
        reached = sum(node.window >= window for node in nodes)
        if mark and reached < len(nodes):
            some = f"only {reached} of {len(nodes)} nodes" if reached else "no node"
            raise UsageError(f"on {side.label}, {some} entered {mark}")
    blocks = pd.concat(node.blocks for node in nodes)
    if blocks.empty:
        raise UsageError(f"on {side.label}, {options.end} came before the profile's start")
    named = code.named(blocks, options.lines)
    rows = named.groupby(["node", "core", *naming.NAMES], as_index=False)[tables.FIGURES].sum()
    return Profile(side.label, rows, max(node.span_ns for node in nodes))


def _parser() -> argparse.ArgumentParser:
    parser = request.parser(
        "profile",
        USAGE,
        "Run one program on each kernel, by the exact clock, and show where its time goes: in the "
        "program, its libraries and the kernel.",
        USUAL_SIDES,
    )
    add = parser.add_argument
    add(
        "--from",
        dest="start",
        type=Mark.parse,
        metavar="FUNCTION[:N]",
        help="count on each node from its first, or Nth, entry to this (default: a rank's start)",
    )
    add("--to", dest="end", type=Mark.parse, metavar="FUNCTION[:N]", help="and stop at this")
    add("--top", type=int, default=15, metavar="N", help="functions to list (default: 15)")
    add("--lines", action="store_true", help="name lines of source, and inlined functions")
    add(
        "--library",
        action="append",
        default=[],
        type=Path,
        metavar="FILE",
        help="a library that the program opens as it runs",
    )
    add("--seed", type=int, default=1, metavar="N", help="which run to repeat (default: 1)")
    add("--csv", type=Path, metavar="FILE", help="also write every function of every core there")
    return parser
