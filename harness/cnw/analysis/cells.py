"""A figure in a table: its text, and with it its samples, its interval and its raw output."""

from collections.abc import Callable
from typing import Any, Self

import pandas as pd

from cnw.analysis import labels
from cnw.analysis.ratios import Ratio, Verdict

NOT_RUN = "not run"
NOT_MODELLED = "not modelled"
NOT_PRINTED = "not printed"
MARKS = {Verdict.INCONCLUSIVE: "~", Verdict.SAME: "="}


class Cell(str):
    samples = 0
    """None are known of a published figure."""
    interval = ""
    raw = ("", "")
    """The run, and one of the jobs."""
    style = ""

    def having(self, **details: Any) -> Self:
        vars(self).update(details)
        return self


def of_figure(row: Any, write: Callable[[float], str] | None = None) -> Cell:
    """From a row with the columns of `summarize`."""
    if row.kind == "published":
        return Cell(labels.figure(row.value, row.kind))
    write = write or labels.number
    return Cell(write(row.value)).having(
        samples=int(row.samples),
        interval=_interval(row.low, row.high, write),
        raw=(row.source, row.job),
    )


def of_ratio(ratio: Ratio, first: Any, second: Any, write: Callable[[float], str]) -> Cell:
    """Of two such rows. It is marked if its interval shows no difference."""
    if pd.isna(ratio.value):
        return Cell(labels.ABSENT)
    mark = "" if pd.isna(ratio.low) else MARKS.get(ratio.verdict(), "")
    is_even = mark or write(ratio.value) == write(1)
    cell = Cell(mark + write(ratio.value))
    cell.style = "" if is_even else "ahead" if ratio.value > 1 else "behind"
    if first.kind == "published":
        return cell
    return cell.having(
        samples=int(min(first.samples, second.samples)),
        interval=_interval(ratio.low, ratio.high, write),
        raw=(first.source, first.job),
    )


def absent(kind: str) -> Cell:
    return Cell(NOT_PRINTED if kind == "published" else NOT_RUN).having(style="absent")


def column(cells: Any) -> "pd.Series[Any]":
    """pandas would otherwise keep the text alone."""
    return pd.Series(list(cells), dtype=object)


def _interval(low: float, high: float, write: Callable[[float], str]) -> str:
    return "" if pd.isna(low) else f"{write(low)} to {write(high)}"
