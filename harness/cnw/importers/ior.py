"""IOR, from either of its two forms of output. Its rates are in MiB/s."""

import re
from collections import Counter

from cnw.importers import ior_json, ior_text
from cnw.importers.ior_run import Result, Run, Test
from cnw.importers.lines import Line
from cnw.importers.reading import (
    BANDWIDTH,
    MB_PER_MIB,
    Findings,
    Format,
    GroupMeasurement,
    Quantity,
    Reading,
    quoted,
    whole,
)

START = re.compile(f"{ior_text.TITLE.pattern}|{ior_json.VERSION.pattern}|{ior_json.BEGAN.pattern}")
DATA_ERROR = re.compile(r"incorrect data on (?:write|read)|FAILED comparison", re.IGNORECASE)
ERROR = re.compile(r"^(?:ior )?ERROR\b|^\*\* error \*\*")
LAYOUTS = {"file-per-process": "per-process", "single-shared-file": "shared"}

RATE = BANDWIDTH._replace(scale=MB_PER_MIB)
QUANTITIES = {
    "bandwidth": RATE,
    "operation_rate": Quantity("operation_rate", "1/s", "higher"),
    **{
        metric: RATE._replace(metric=metric)
        for metric in ("bandwidth_mean", "bandwidth_min", "bandwidth_max")
    },
    **{
        metric: Quantity(metric, "s", "lower")
        for metric in ("time", "time_mean", "open_time", "transfer_time", "close_time")
    },
}


def read(lines: list[Line], findings: Findings) -> Reading:
    in_text = bool(ior_text.TITLE.search(lines[0].text))
    form = ior_text if in_text else ior_json
    others = (line for line in lines if START.search(line.text))
    other = next(
        (line for line in others if bool(ior_text.TITLE.search(line.text)) != in_text), None
    )
    if second := min(filter(None, (form.second_run(lines), other)), default=None):
        findings.report_second_run(second, "IOR")
        lines = lines[: second.number - lines[0].number]
    run: Run = form.parse(lines, findings)
    if not run.finished:
        findings.report(lines[-1], "the output is truncated: it lacks the time at which IOR ended")
    if error := next((line for line in lines if ERROR.match(line.text)), None):
        findings.report(error, f"IOR failed: {quoted(error.text)}")
    if not findings.report_wrong_data(lines, DATA_ERROR):
        for number, test in enumerate(run.tests):
            _add(test, f"test {number}" if number else "", run.finished, findings)
    ranks = max((test.ranks for test in run.tests if test.ranks), default=None)
    return findings.reading(lines[0], "ior", run.version, ranks)


def _add(test: Test, note: str, finished: bool, findings: Findings) -> None:
    api = test.options.get("api", "").partition(" ")[0].lower()
    layout = LAYOUTS.get(test.options.get("access", "").partition(",")[0])
    if not api or not layout:
        if finished:
            findings.report(test.line, "the test does not state its api and access")
        return
    if finished:
        _check_whole(test, findings)
    for result in test.iterations if test.lists_iterations else test.summaries:
        for quantity, value in _figures(result, findings):
            findings.measurements.append(
                GroupMeasurement(
                    f"{api}-{layout}-{result.operation}",
                    *quantity[:3],
                    value,
                    test.transfer_bytes,
                    sample=result.iteration,
                    note=note,
                    ranks=test.ranks,
                )
            )


def _check_whole(test: Test, findings: Findings) -> None:
    """A time limit ends a test early, and leaves zeros and -nan in its summary."""
    if not test.iterations and not test.summaries:
        findings.report(test.line, "the test has no results")
    if not test.lists_iterations:
        return
    for summary in test.summaries:
        _figures(summary, findings)
    wanted = whole(test.options.get("repetitions", ""))
    counts = Counter(result.operation for result in test.iterations)
    for operation in {*counts, *(summary.operation for summary in test.summaries)}:
        if wanted and counts[operation] != wanted:
            share = f"{counts[operation]} of its {wanted}"
            findings.report(test.line, f"the test has {share} {operation} results")


def _figures(result: Result, findings: Findings) -> list[tuple[Quantity, float]]:
    """One bad figure spoils its result, since the others come from the same timers."""
    figures = []
    for metric, (line, text) in result.cells.items():
        quantity = QUANTITIES[metric]
        name = f"the {result.operation}'s {metric}"
        if (value := findings.number(line, name, text, quantity.scale)) is None:
            return []
        if not value and quantity.unit == RATE.unit:
            findings.report(line, f"{name} is {text}: it was not run, or moved nothing")
            return []
        figures.append((quantity, value))
    return figures


FORMAT = Format("IOR", START, read, start_repeats=True)
