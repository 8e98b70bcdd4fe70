"""The one layout of a comparison: our figures, then their ratios, then what the papers found."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import pandas as pd

from cnw.analysis import cells, labels, ratios
from cnw.analysis.exhibits import Table

Label = Callable[[Any], str]
"""Of a row of `summarize`."""

MARKS_NOTE = "~ marks a ratio that is inconclusive, and = one whose interval lies within 1%."


def as_ratio(speedup: float) -> str:
    return f"{speedup:.2f}"


def as_gain(speedup: float) -> str:
    return f"{round(100 * (speedup - 1), 1) + 0:+.1f}%"


def as_share(speedup: float) -> str:
    return f"{100 * speedup:.1f}%"


class Contrast(NamedTuple):
    """A column that says how much better one column's figure is than another's."""

    heading: str
    first: str
    second: str
    write: Callable[[float], str] = as_ratio
    unless: Label = lambda _: ""
    """What to say in place of a ratio that would mean nothing."""


def grid(
    name: str,
    title: str,
    summary: pd.DataFrame,
    stubs: Mapping[str, Label],
    heading: Label,
    order: Sequence[str],
    contrasts: Iterable[Contrast] = (),
    beside: Mapping[str, Label] | None = None,
    note: str = "",
) -> Table:
    """`stubs` name each row's line, and `heading` its column. Lines keep the summary's order.

    Each column of `order` is shown even if nothing was run for it. `beside` has published ones.
    """
    lines: dict[tuple[str, ...], dict[str, Any]] = {}
    for row in summary.itertuples():
        names = *(label(row) for label in stubs.values()), str(row.source), str(row.kind)
        lines.setdefault(names, {})[heading(row)] = row
    firsts = [next(iter(line.values())) for line in lines.values()]

    shown = {stub: cells.column(names[at] for names in lines) for at, stub in enumerate(stubs)}
    for each in dict.fromkeys([*order, *(each for line in lines.values() for each in line)]):
        shown[each] = cells.column(
            cells.of_figure(line[each]) if each in line else cells.absent(first.kind)
            for line, first in zip(lines.values(), firsts, strict=True)
        )
    records = [
        row._asdict() | {"column": each} for line in lines.values() for each, row in line.items()
    ]
    for contrast in contrasts:
        shown[contrast.heading] = cells.column(
            _contrasted(line, contrast, records) for line in lines.values()
        )
    for each, label in (beside or {}).items():
        shown[each] = cells.column(
            cells.Cell(label(first) or labels.ABSENT).having(style="published") for first in firsts
        )
    if any(pd.notna(each.get("verdict")) for each in records):
        note = f"{note} {MARKS_NOTE}".strip()
    data = pd.DataFrame(records).drop(columns="Index")
    return Table(name, title, pd.DataFrame(shown), data, note, len(stubs))


def _contrasted(line: Mapping[str, Any], contrast: Contrast, records: list[Any]) -> cells.Cell:
    """Its row of the CSV, which is added to `records`, has the plain ratio."""
    if contrast.first not in line or contrast.second not in line:
        return cells.Cell(labels.ABSENT)
    first, second = line[contrast.first], line[contrast.second]
    if why := contrast.unless(first):
        return cells.Cell(why).having(style="absent")
    ratio = ratios.between(first, second)
    records.append(
        first._asdict()
        | ratio._asdict()
        | {"column": contrast.heading, "metric": "speedup", "unit": "ratio", "better": "higher"}
        | {"samples": min(first.samples, second.samples)}
        | {"verdict": None if pd.isna(ratio.low) else ratio.verdict().value}
    )
    return cells.of_ratio(ratio, first, second, contrast.write)
