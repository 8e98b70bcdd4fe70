"""`cnw regress`: judges each metric of a run against a baseline, for a person or for CI."""

import argparse
import math
from collections import Counter
from collections.abc import Sequence
from enum import IntEnum, StrEnum
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

from cnw.analysis import labels, ratios
from cnw.errors import UsageError, reported
from cnw.history.series import Metric, Sample, changes_between, samples_of
from cnw.results import folders, schema
from cnw.results.reader import read_manifest, read_run
from cnw.results.schema import PROJECTED_FROM
from cnw.wording import printable

WARN_PERCENT, FAIL_PERCENT = 2, 5
MOST_SHOWN = 25


class Status(IntEnum):
    PASSED = 0
    REGRESSION = 1
    ERROR = 2
    MISSING = 3
    NOTHING_TO_COMPARE = 4


class State(StrEnum):
    REGRESSION = "regression"
    MISSING = "missing"
    WARNING = "warning"
    IMPROVEMENT = "improvement"
    UNCHANGED = "unchanged"


class Finding(NamedTuple):
    metric: Metric
    state: State
    loss: float
    """How much worse the run is, as a share of the better figure."""
    words: str


def main(arguments: Sequence[str] | None = None) -> int:
    options = _parser().parse_args(arguments)
    with reported(status=Status.ERROR):
        if not 0 <= options.warn <= options.fail < math.inf:
            raise UsageError("--warn and --fail are percentages, and --warn is at most --fail")
        runs = folders.chosen_runs(options)
        baselines = [folders.find_run(name, runs) for name in options.baseline]
        candidates = [folders.find_run(name, runs) for name in options.run]
        if not options.run:
            candidates = _latest_of_jobs(runs)
        if set(candidates) & set(baselines):
            print("The run to judge is the baseline itself.")
            candidates = []
        before, after = _pooled(baselines), _pooled(candidates)
        findings = judge(before, after, options.warn / 100, options.fail / 100)
        status = status_of(findings)
        print(_summary(findings, before, after, status))
        if options.junit:
            options.junit.write_bytes(junit(findings, status))
    return status


def _latest_of_jobs(runs: Path) -> list[Path]:
    """A projection, with which a matrix ends, is passed over."""
    for folder in reversed(folders.run_folders(runs)):
        if PROJECTED_FROM not in read_manifest(folder):
            return [folder.resolve()]
    return []


def judge(
    before: dict[Metric, Sample], after: dict[Metric, Sample], warn: float, fail: float
) -> list[Finding]:
    """For each metric of the baseline, the worst first."""
    findings = (
        _judged(metric, each, after.get(metric), warn, fail) for metric, each in before.items()
    )
    return sorted(findings, key=lambda each: (list(State).index(each.state), -abs(each.loss)))


def status_of(findings: Sequence[Finding]) -> Status:
    states = {each.state for each in findings}
    if states <= {State.MISSING}:
        return Status.NOTHING_TO_COMPARE
    if State.REGRESSION in states:
        return Status.REGRESSION
    return Status.MISSING if State.MISSING in states else Status.PASSED


def loss_of(before: float, after: float, better: str) -> float:
    """How much worse `after` is: 1 is twice the time, or half the rate. From 0 it is endless."""
    good, bad = (before, after) if better == "lower" else (after, before)
    if good == bad:
        return 0
    return bad / good - 1 if good > 0 else math.copysign(math.inf, bad - good)


def junit(findings: Sequence[Finding], status: Status) -> bytes:
    suite = ElementTree.Element("testsuite", name="cnw regress")
    for each in findings:
        names = {"classname": printable(each.metric.benchmark), "name": printable(each.metric.name)}
        case = ElementTree.SubElement(suite, "testcase", names)
        tag = {State.REGRESSION: "failure", State.MISSING: "error"}.get(each.state)
        if tag:
            ElementTree.SubElement(case, tag, type=each.state.value, message=printable(each.words))
        ElementTree.SubElement(case, "system-out").text = printable(f"{each.state}: {each.words}")
    if status == Status.NOTHING_TO_COMPARE:
        case = ElementTree.SubElement(suite, "testcase", classname="regress", name="comparison")
        ElementTree.SubElement(case, "error", message="there is nothing to compare")
    for count, path in (("tests", "testcase"), ("failures", "*/failure"), ("errors", "*/error")):
        suite.set(count, str(len(suite.findall(path))))
    root = ElementTree.Element("testsuites")
    root.append(suite)
    ElementTree.indent(root)
    return bytes(ElementTree.tostring(root, "utf-8", xml_declaration=True))


def _pooled(runs: Sequence[Path]) -> dict[Metric, Sample]:
    """Several runs are more samples. One that repeats a simulated value exactly adds nothing."""
    pooled: dict[Metric, Sample] = {}
    for folder in dict.fromkeys(runs):
        for metric, sample in samples_of(read_run(folder)).items():
            known = pooled.setdefault(metric, Sample([], sample.tools)).values
            is_simulated = metric.kind == "simulated"
            known += [each for each in sample.values if not (is_simulated and each in known)]
    return pooled


def _judged(metric: Metric, old: Sample, new: Sample | None, warn: float, fail: float) -> Finding:
    """A large change that the samples leave in doubt is a warning: shown, but no failure."""
    if new is None:
        return Finding(metric, State.MISSING, 0, "the run has no such figure")
    loss = loss_of(old.median, new.median, metric.better)
    ratio = ratios.advantage(old.values, new.values, metric.better)
    is_in_doubt = ratio.low <= 1 <= ratio.high
    if loss > warn:
        state = State.REGRESSION if loss > fail and not is_in_doubt else State.WARNING
    else:
        state = State.IMPROVEMENT if loss < -warn and not is_in_doubt else State.UNCHANGED
    words = (
        f"{labels.number(old.median)} to {labels.number(new.median)} {metric.unit}, "
        f"{'worse' if loss > 0 else 'better' if loss else 'changed'}"
        f"{f' by {abs(loss):.1%}' if math.isfinite(loss) else ''} "
        f"[{schema.kind_label(metric.kind, metric.indicative)}; "
        f"n = {len(old.values)} and {len(new.values)}]{', but noisy' if is_in_doubt else ''}"
    )
    return Finding(metric, state, loss, words)


def _summary(
    findings: Sequence[Finding],
    before: dict[Metric, Sample],
    after: dict[Metric, Sample],
    status: Status,
) -> str:
    if status == Status.NOTHING_TO_COMPARE:
        old, new = (
            "; ".join(sorted({m.machine for m in each})) or "none" for each in (before, after)
        )
        return (
            "There is nothing to compare: no case has the same options, clock and machine in both."
            f"\nThe baseline's machines: {printable(old)}\nThe run's: {printable(new)}"
        )
    lines = []
    for state in list(State)[:-1]:
        own = [each for each in findings if each.state == state]
        lines += [
            printable(f"{state}: {each.metric.name}: {each.words}") for each in own[:MOST_SHOWN]
        ]
        lines += [f"{state}: and {len(own) - MOST_SHOWN} more"] if len(own) > MOST_SHOWN else []
    shared = before.keys() & after.keys()
    if tools := sorted({tool for at in shared for tool in changes_between(before[at], after[at])}):
        lines.append(f"Since the baseline there is a change of {' and '.join(tools)}.")
    counts = Counter(each.state for each in findings)
    totals = ", ".join(f"{state}: {counts[state]}" for state in State)
    return "\n".join([*lines, f"{totals}, new: {len(after) - len(shared)}"])


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="cnw regress",
        description="Judge each figure of a run against a baseline.",
        epilog="The exit status is 1 for a regression, 2 for an error, 3 for missing cases, and 4 "
        "if there is nothing to compare.",
        allow_abbrev=False,
    )
    parser.add_argument("run", nargs="*", metavar="RUN", help="to judge (default: the latest)")
    parser.add_argument(
        "--baseline",
        action="append",
        required=True,
        metavar="RUN",
        help="a run's folder, or its name among the runs; several are pooled",
    )
    for name, percent, what in (
        ("warn", WARN_PERCENT, "warning"),
        ("fail", FAIL_PERCENT, "regression"),
    ):
        parser.add_argument(
            f"--{name}",
            type=float,
            default=percent,
            metavar="PERCENT",
            help=f"a figure that is worse by more is a {what} (default: {percent})",
        )
    parser.add_argument("--junit", type=Path, metavar="FILE", help="also write JUnit XML there")
    folders.add_runs_option(parser)
    return parser
