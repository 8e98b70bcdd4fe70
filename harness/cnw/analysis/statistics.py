"""Medians with rank-based intervals, after Hoefler and Belli (SC15). No sample is thrown away."""

import math
from collections.abc import Iterable
from functools import cache

import pandas as pd

CONFIDENCE_PERCENT = 95

# Figures may be set against each other only if all of these are the same.
ORIGIN = ["source", "table", "machine", "kind", "indicative"]
QUANTITY = ["benchmark", "case", "message_bytes", "metric", "unit", "better"]
SETTING = ["os", "portals", "ranks", "ranks_per_node"]


def median_interval(samples: Iterable[float]) -> tuple[float, float]:
    """The 95% interval of the median, whatever the distribution. NaNs if under six samples."""
    ordered = sorted(samples)
    rank = _lower_rank(len(ordered))
    return (ordered[rank - 1], ordered[-rank]) if rank else (math.nan, math.nan)


def summarize(rows: pd.DataFrame) -> pd.DataFrame:
    """One row for each quantity in each setting: its median `value`, `low`, `high`, `samples`."""
    groups = rows.groupby(ORIGIN + QUANTITY + SETTING, dropna=False, sort=False)
    summary = groups.agg(
        path=("path", "first"),
        value=("value", "median"),
        low=("value", lambda values: median_interval(values)[0]),
        high=("value", lambda values: median_interval(values)[1]),
        samples=("value", "size"),
    )
    return summary.reset_index()


@cache
def _lower_rank(count: int) -> int:
    """The largest k for which the kth and the kth-last of `count` samples bound the median."""
    allowed = 2**count * (100 - CONFIDENCE_PERCENT)
    rank, ways, tail = 0, 1, 1
    while 2 * tail * 100 <= allowed:
        rank += 1
        ways = ways * (count - rank + 1) // rank
        tail += ways
    return rank
