"""Medians with rank-based intervals, after Hoefler and Belli (SC15). No sample is thrown away."""

import math
from collections.abc import Iterable
from functools import cache
from statistics import median

import pandas as pd

CONFIDENCE_PERCENT = 95
FEWEST_SAMPLES = 6
"""That can bound a median with that confidence."""

# Figures may be set against each other only if all of these are the same.
ORIGIN = ["source", "table", "machine", "kind", "indicative"]
QUANTITY = ["benchmark", "case", "message_bytes", "metric", "unit", "better"]
SETTING = ["os", "portals", "pages", "ranks", "ranks_per_node"]


def median_interval(samples: Iterable[float]) -> tuple[float, float]:
    """The 95% interval of the median, whatever the distribution. NaNs if under six samples."""
    ordered = sorted(samples)
    rank = _lower_rank(len(ordered))
    return (ordered[rank - 1], ordered[-rank]) if rank else (math.nan, math.nan)


def summarize(rows: pd.DataFrame) -> pd.DataFrame:
    """One row for each quantity in each setting, with the columns of `medians` and its `path`.

    The measurements of one seed are bound to each other, so their median is a single sample.
    """
    keys = ORIGIN + QUANTITY + SETTING
    seeded = rows["seed"].notna()
    of_seeds = rows[seeded].groupby([*keys, "seed"], dropna=False, sort=False)
    samples = of_seeds.agg(path=("path", "first"), job=("job", "first"), value=("value", "median"))
    return medians(pd.concat([rows[~seeded], samples.reset_index()]), keys, "path")


def medians(samples: pd.DataFrame, keys: list[str], *kept: str) -> pd.DataFrame:
    """For each group: the median `value`, `low`, `high`, `samples`, first `job` and `draws`."""
    numbers = samples.groupby(keys, dropna=False, sort=False).ngroup()
    draws: dict[int, list[float]] = {}
    for number, value in zip(numbers.tolist(), samples["value"].tolist(), strict=True):
        draws.setdefault(number, []).append(value)
    groups = list(draws.values())
    intervals = list(map(median_interval, groups))
    firsts = samples.loc[~numbers.duplicated().to_numpy(), [*keys, *kept, "job"]]
    return firsts.reset_index(drop=True).assign(
        value=pd.Series(map(median, groups), dtype=float),
        low=pd.Series((low for low, _ in intervals), dtype=float),
        high=pd.Series((high for _, high in intervals), dtype=float),
        samples=pd.Series(map(len, groups), dtype=int),
        draws=pd.Series(map(tuple, groups), dtype=object),
    )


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
