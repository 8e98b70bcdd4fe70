"""How many times better one set of samples is than another, how surely, and the verdict."""

import math
from collections.abc import Sequence
from enum import StrEnum
from functools import cache
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from cnw.analysis.statistics import CONFIDENCE_PERCENT, FEWEST_SAMPLES

SAME_WITHIN = 0.01
MOST_PAIRS_COUNTED = 2500
"""Beyond this the normal approximation gives the same rank, near enough."""

# What halving the quantum has been seen to do (docs/figures.md). For want of a job that tries it,
# a stored figure is allowed this much.
QUANTUM_ERRORS = {"within a node": 0.05, "between nodes": 0.011, "no message": 0.001}
SILENT = ("streams", "dgemm", "pstswm_sizes")


class Verdict(StrEnum):
    FASTER = "faster"
    SLOWER = "slower"
    SAME = "the same"
    INCONCLUSIVE = "inconclusive"


class Ratio(NamedTuple):
    """Above 1, the first is the better. Any of the three may be NaN, for want of samples."""

    value: float
    low: float
    high: float

    def verdict(self, same_within: float = SAME_WITHIN) -> Verdict:
        if 1 / (1 + same_within) <= self.low <= self.high <= 1 + same_within:
            return Verdict.SAME
        if self.low > 1:
            return Verdict.FASTER
        return Verdict.SLOWER if self.high < 1 else Verdict.INCONCLUSIVE


def advantage(
    first: Sequence[float], second: Sequence[float], better: str, allowance: float = 0
) -> Ratio:
    """The ratio of the medians, and its 95% interval, widened by a known relative error.

    The interval holds each factor that Wilcoxon's rank-sum test would not reject.
    """
    above, below = map(np.asarray, (first, second) if better == "higher" else (second, first))
    top, bottom = float(np.median(above)), float(np.median(below))
    value = top / bottom if top > 0 and bottom > 0 else math.nan
    if min(len(above), len(below)) < FEWEST_SAMPLES or min(above.min(), below.min()) <= 0:
        return Ratio(value, math.nan, math.nan)
    pairs = np.sort(np.divide.outer(above, below), axis=None)
    rank = _lower_rank(len(above), len(below))
    low, high = min(float(pairs[rank - 1]), value), max(float(pairs[-rank]), value)
    return Ratio(value, low / (1 + allowance), high * (1 + allowance))


def between(first: Any, second: Any) -> Ratio:
    """Of two rows of `summarize`, which must be of one kind."""
    return advantage(
        first.draws, second.draws, first.better, max(map(quantum_error, (first, second)))
    )


def quantum_error(row: Any) -> float:
    if row.kind != "simulated":
        return 0
    if row.benchmark in SILENT:
        return QUANTUM_ERRORS["no message"]
    is_of_messages = pd.notna(row.message_bytes) or "barrier" in row.case
    is_within = is_of_messages and row.ranks_per_node != 1
    return QUANTUM_ERRORS["within a node" if is_within else "between nodes"]


@cache
def _lower_rank(first: int, second: int) -> int:
    """The largest k for which the kth and kth-last of the pairs' ratios bound the true one."""
    pairs, tail = first * second, (100 - CONFIDENCE_PERCENT) / 200
    if pairs > MOST_PAIRS_COUNTED:
        spread = math.sqrt(pairs * (first + second + 1) / 12)
        return math.floor(pairs / 2 + NormalDist().inv_cdf(tail) * spread)
    # The orders of the two samples, by how many pairs they invert: a Gaussian binomial's terms.
    orders = [1] + [0] * pairs
    for step in range(1, first + 1):
        for at in range(pairs, second + step - 1, -1):
            orders[at] -= orders[at - second - step]
        for at in range(step, pairs + 1):
            orders[at] += orders[at - step]
    rank, count, allowed = 0, orders[0], tail * math.comb(first + second, first)
    while count <= allowed:
        rank += 1
        count += orders[rank]
    return rank
