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

START = re.compile(f"{ior_text.TITLE.pattern}|{ior_json.VERSION.pattern}")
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
    form = ior_text if ior_text.TITLE.search(lines[0].text) else ior_json
    run: Run = form.parse(lines, findings)
    if not run.finished:
        findings.report(lines[-1], "the output is truncated: it lacks the time at which IOR ended")
    if error := next((line for line in lines if ERROR.match(line.text)), None):
        findings.report(error, f"IOR failed: {quoted(error.text)}")
    if wrong := next((line for line in lines if DATA_ERROR.search(line.text)), None):
        findings.report(wrong, f"validation failed, so no figure is read: {quoted(wrong.text)}")
    else:
        for number, test in enumerate(run.tests):
            _add(test, f"test {number}" if number else "", run.finished, findings)
    ranks = max((test.ranks for test in run.tests if test.ranks), default=None)
    return findings.reading(lines[0], "ior", run.version, ranks)


def _add(test: Test, note: str, finished: bool, findings: Findings) -> None:
    api = test.options.get("api", "").partition(" ")[0].lower()
    layout = LAYOUTS.get(test.options.get("access", "").partition(",")[0])
    if not api or not layout or not test.transfer_bytes:
        if finished:
            findings.report(test.line, "the test does not state its api, access and xfersize")
        return
    counts = Counter(result.operation for result in test.iterations)
    wanted = whole(test.options.get("repetitions", ""))
    for operation, count in counts.items():
        if finished and wanted and count != wanted:
            findings.report(test.line, f"the test has {count} of its {wanted} {operation} results")
    summaries = [result for result in test.summaries if result.operation not in counts]
    if finished and not counts and not summaries:
        findings.report(test.line, "the test has no results")
    for result in (*test.iterations, *summaries):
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


FORMAT = Format("IOR", START, read)
