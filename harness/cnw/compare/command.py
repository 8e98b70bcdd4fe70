"""The options of `cnw compare`, and its course."""

import argparse
import json
import re
import signal
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from cnw.analysis.ratios import SAME_WITHIN
from cnw.analysis.statistics import FEWEST_SAMPLES
from cnw.compare import inputs, request, stored
from cnw.compare.experiment import MOST_REPEATS, Experiment
from cnw.compare.findings import Findings
from cnw.compare.jobs import Figure, Runner
from cnw.compare.keeping import Keeper, status_of
from cnw.compare.sides import USUAL, Side
from cnw.errors import UsageError, reported
from cnw.machine import emulator
from cnw.machine.faults import MOST_SEED
from cnw.results import folders, schema

SECONDS = {"": 1, "s": 1, "m": 60, "min": 60, "h": 3600}
USAGE = """\
cnw compare [OPTION...] [YOD'S OPTION...] -- PROGRAM [ARGUMENT...]
       cnw compare --runs FIRST SECOND"""


def main(arguments: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if arguments is None else arguments)
    own, command = request.split(words)
    options, for_yod = parser().parse_known_args(own)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with reported():
        if not 0 < options.same_within < 100:
            raise UsageError("--same-within is a percentage above 0 and below 100")
        if not options.runs:
            sides = _sides(options, for_yod)
            return _experiment(options, sides, request.located(command, "compare"), words)
        if for_yod or command:
            raise UsageError("--runs compares what is stored, and takes no program")
        first, second = (folders.find_run(each, folders.runs_folder()) for each in options.runs)
        print(stored.text(first, second, options.same_within / 100))
    return 0


def _experiment(
    options: argparse.Namespace, sides: list[Side], command: list[str], words: list[str]
) -> int:
    figure = _figure(options)
    budget = _check_effort(options, len(sides))
    request.check_files(options, "json")
    folders.writable_runs_folder()
    keeper = Keeper(words, command, figure)
    with tempfile.TemporaryDirectory(prefix="cnw-compare-") as scratch:
        inputs.gather(options.input, command[1:], master := Path(scratch, "inputs"))
        runner = Runner(command, master, figure, options.stdin)
        experiment, is_whole = Experiment(sides, runner, options.first_seed, Path(scratch)), False
        try:
            experiment.run(options.repeats, budget)
            is_whole = not any(each.failure for each in experiment.results)
        finally:
            if folder := keeper.save(experiment.results, is_whole):
                print(f"The jobs' output is in {folder / schema.RAW}\n")
    for each in experiment.results:
        if each.failure:
            raise UsageError(
                f"no verdict: on {each.side.label} with seed {each.seed}, {each.failure}"
            )
    status = status_of(sides[0].spec, experiment.results)
    label = {"kind": schema.KIND_OF_CLOCK[status["clock"]], "indicative": schema.indicative(status)}
    findings = Findings(sides, experiment.results, figure, options.same_within / 100, label)
    print(findings.text())
    if options.json:
        stated = {"format": 1, "run": str(folder), "ratios": findings.as_json()}
        options.json.write_text(json.dumps(stated, indent=2) + "\n")
    return 0


def _sides(options: argparse.Namespace, for_yod: list[str]) -> list[Side]:
    sides = request.sides(options, for_yod, USUAL, fewest=2)
    clock = emulator.usable_clock(sides[0].spec.clock)
    return [replace(side, spec=replace(side.spec, clock=clock)) for side in sides]


def _figure(options: argparse.Namespace) -> Figure | None:
    if options.figure is None:
        if options.better or options.unit:
            raise UsageError("--better and --unit describe a --figure")
        return None
    try:
        pattern = re.compile(options.figure, re.MULTILINE)
    except re.error as error:
        raise UsageError(f"--figure is not a regular expression: {error}") from None
    if pattern.groups != 1:
        raise UsageError("--figure needs one group around the number, as in 'time = (\\S+)'")
    return Figure(pattern, options.unit or "", options.better or "lower")


def _check_effort(options: argparse.Namespace, sides: int) -> float | None:
    """Returns the budget in seconds."""
    if options.repeats is not None and not FEWEST_SAMPLES <= options.repeats <= MOST_REPEATS:
        raise UsageError(
            f"--repeats is from {FEWEST_SAMPLES}, which an interval needs, to {MOST_REPEATS}"
        )
    if not 0 <= options.first_seed <= (most := MOST_SEED - MOST_REPEATS * sides):
        raise UsageError(f"--first-seed is from 0 to {most}")
    if options.budget is None:
        return None
    found = re.fullmatch(r"([0-9]{1,9}(?:\.[0-9]+)?) ?(|s|m|min|h)", options.budget)
    if not found or not float(found[1]):
        raise UsageError(f"--budget is a time such as 90s, 10m or 2h, not {options.budget!r}")
    return float(found[1]) * SECONDS[found[2]]


def parser() -> argparse.ArgumentParser:
    purpose = (
        "Run one program on CNW and on Linux, by the exact clock, and judge which is faster. "
        "The first side is set against each other."
    )
    parser = request.parser("compare", USAGE, purpose, USUAL)
    add = parser.add_argument
    add("--runs", nargs=2, metavar="RUN", help="compare two stored runs, and run nothing")
    effort = parser.add_mutually_exclusive_group().add_argument
    effort("--repeats", type=int, metavar="N", help=f"of each side (default: {FEWEST_SAMPLES})")
    effort("--budget", metavar="TIME", help="as many repeats as fit in a time such as 10m")
    add("--first-seed", type=int, default=1, metavar="N", help="of the repeats (default: 1)")
    add("--figure", metavar="PATTERN", help="judge by the number that this pattern's group matches")
    add("--better", choices=schema.CHOICES["better"], help="for the figure (default: lower)")
    add("--unit", help="of the figure")
    add(
        "--same-within",
        type=float,
        default=100 * SAME_WITHIN,
        metavar="PERCENT",
        help="an interval within this much is called the same (default: %(default)g)",
    )
    add("--json", type=Path, metavar="FILE", help="also write the ratios and verdicts there")
    return parser
