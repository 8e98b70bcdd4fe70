"""Medians with rank-based intervals, after Hoefler and Belli (SC15). No sample is thrown away."""

import math
from collections.abc import Iterable
from functools import cache
from typing import Any

import pandas as pd

CONFIDENCE_PERCENT = 95
FEWEST_SAMPLES = 6
"""That can bound a median with that confidence."""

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
    """One row for each quantity in each setting: its median `value`, `low`, `high`, `samples`.

    The measurements of one seed are bound to each other, so their median is a single sample.
    """
    keys = ORIGIN + QUANTITY + SETTING
    seeded = rows["seed"].notna()
    of_seeds = rows[seeded].groupby([*keys, "seed"], dropna=False, sort=False)
    samples = of_seeds.agg(path=("path", "first"), value=("value", "median")).reset_index()
    groups = pd.concat([rows[~seeded], samples]).groupby(keys, dropna=False, sort=False)
    summary: pd.DataFrame = groups.agg(path=("path", "first"), **median_of("value"))
    return summary.reset_index()


def median_of(column: str) -> dict[str, Any]:
    """For a group's `agg`: the column's median as `value`, and `low`, `high` and `samples`."""
    return {
        "value": (column, "median"),
        "low": (column, lambda values: median_interval(values)[0]),
        "high": (column, lambda values: median_interval(values)[1]),
        "samples": (column, "size"),
    }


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
