"""The options of `cnw compare`, and its course."""

import argparse
import json
import os
import re
import shlex
import shutil
import signal
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from cnw.analysis.ratios import SAME_WITHIN
from cnw.analysis.statistics import FEWEST_SAMPLES
from cnw.compare import inputs, stored
from cnw.compare.experiment import MOST_REPEATS, Experiment
from cnw.compare.findings import Findings
from cnw.compare.jobs import Figure, Runner
from cnw.compare.keeping import Keeper, status_of
from cnw.compare.sides import KERNELS, USUAL, Side, sides_of
from cnw.errors import UsageError, reported
from cnw.machine import emulator, images
from cnw.machine.spec import MOST_SEED
from cnw.results import folders, schema

SECONDS = {"": 1, "s": 1, "m": 60, "min": 60, "h": 3600}
USAGE = """\
cnw compare [OPTION...] [YOD'S OPTION...] -- PROGRAM [ARGUMENT...]
       cnw compare --runs FIRST SECOND"""


def main(arguments: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if arguments is None else arguments)
    end = words.index("--") if "--" in words else len(words)
    options, for_yod = _parser().parse_known_args(words[:end])
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with reported():
        if not 0 < options.same_within < 100:
            raise UsageError("--same-within is a percentage above 0 and below 100")
        if not options.runs:
            return _experiment(options, _sides(options, for_yod), _located(words[end + 1 :]), words)
        if for_yod or words[end:]:
            raise UsageError("--runs compares what is stored, and takes no program")
        first, second = (folders.find_run(each, folders.runs_folder()) for each in options.runs)
        print(stored.text(first, second, options.same_within / 100))
    return 0


def _experiment(
    options: argparse.Namespace, sides: list[Side], command: list[str], words: list[str]
) -> int:
    figure = _figure(options)
    budget = _check_effort(options, len(sides))
    if options.stdin and not options.stdin.is_file():
        raise UsageError(f"--stdin needs a file, and {options.stdin} is not one")
    if options.json and not options.json.parent.is_dir():
        raise UsageError(f"--json: there is no folder {options.json.parent}")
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


def _located(command: list[str]) -> list[str]:
    """The repeats run in another folder, so the program and any `../FILE` get whole paths."""
    if not command:
        raise UsageError("name the program after --, as in: cnw compare -sz 4 -VN4 -- ./my_app")
    here = Path(command[0])
    found = here if here.is_file() else None if os.sep in command[0] else shutil.which(command[0])
    if not found:
        raise UsageError(f"there is no program {command[0]}")
    above = (
        str(Path(word).resolve()) if word.startswith("../") and os.access(word, os.F_OK) else word
        for word in command[1:]
    )
    return [str(Path(found).absolute()), *above]


def _sides(options: argparse.Namespace, for_yod: list[str]) -> list[Side]:
    if options.side and options.kernels:
        raise UsageError("--kernels names both sides; with --side, give each a -kernel instead")
    of_images = [shlex.join(["cnw", "-kernel", image]) for image in options.kernels or ()]
    shared = [*for_yod, *(["-small_pages"] if options.same_pages else [])]
    sides = sides_of(options.side or of_images or USUAL, shared)
    for side in sides:
        images.files(side.spec.os, side.spec.kernel)  # refuses one that is missing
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


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="cnw compare",
        usage=USAGE,
        description="Run one program on CNW and on Linux, by the exact clock, and judge which is "
        "faster. Options that are not these go to yod.",
        add_help=False,  # -h would swallow yod's -heap
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("--help", action="help", help="show this message")
    add(
        "--side",
        action="append",
        metavar="'KERNEL [OPTION...]'",
        help=f"a configuration, given twice or more: one of {', '.join(KERNELS)}, and options of "
        f"yod's. The first is set against each other (default: {', '.join(USUAL)})",
    )
    add("--kernels", nargs=2, metavar="IMAGE", help="compare two images of CNW")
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
    add("--same-pages", action="store_true", help="give every side pages of 4 KB, as cnl has")
    add(
        "--input",
        action="append",
        default=[],
        type=Path,
        metavar="PATH",
        help="a file or folder that each repeat gets a fresh copy of (default: this folder's "
        "files, and what the arguments name in it)",
    )
    add("--stdin", type=Path, metavar="FILE", help="rank 0's standard input")
    add("--json", type=Path, metavar="FILE", help="also write the ratios and verdicts there")
    return parser
