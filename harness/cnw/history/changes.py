"""Where a metric's history moves to a new level, by ruptures' PELT."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from ruptures import KernelCPD

from cnw.history.regress import loss_of

LEAST_CHANGE = 0.02
# The least scatter to assume, as a share of the value. A short history cannot show its own.
LEAST_SCATTER = {"simulated": 0.004, "measured": 0.03}
FEWEST_FOR_SCATTER = 6
PENALTY = 5
"""Times the variance and the logarithm of the length. At 2, as in BIC, chance would make some."""
NEXT_TO_NOTHING = 1e-3
"""Of a history's largest value, so that a 0 has a logarithm."""
MAD_OF_DIFFERENCES = 0.954
"""The median size of a step between two normal values, in their standard deviations."""


class Level(NamedTuple):
    start: int
    value: float


def levels(values: Sequence[float], kind: str) -> list[Level]:
    """The first starts at 0, and each other at a change point."""
    sizes = np.abs(np.asarray(values, dtype=float))
    logs = np.log(sizes + NEXT_TO_NOTHING * (sizes.max() or 1))
    ends = _ends(logs, kind) if np.ptp(logs) > LEAST_CHANGE else [len(values)]
    found: list[Level] = []
    for start, end in pairwise([0, *ends]):
        value = float(np.median(values[start:end]))
        if not found or abs(loss_of(found[-1].value, value, "lower")) > LEAST_CHANGE:
            found.append(Level(start, value))
    return found


def standing_loss(found: Sequence[Level], better: str) -> float:
    """How much worse the last level is than the best one before it. A gain is negative.

    A level of a single commit between two others is taken for a mistake that was put right.
    """
    lasting = (old for old, new in pairwise(found) if not old.start or new.start > old.start + 1)
    loss = max((loss_of(each.value, found[-1].value, better) for each in lasting), default=0)
    return loss if abs(loss) > LEAST_CHANGE else 0


def _ends(logs: np.ndarray, kind: str) -> list[int]:
    scatter = LEAST_SCATTER.get(kind, LEAST_SCATTER["measured"])
    if len(logs) >= FEWEST_FOR_SCATTER:
        scatter = max(scatter, float(np.median(np.abs(np.diff(logs)))) / MAD_OF_DIFFERENCES)
    penalty = PENALTY * scatter**2 * np.log(len(logs))
    search = KernelCPD("linear", min_size=1)
    return list(map(int, search.fit_predict(logs - logs.mean(), pen=penalty)))
