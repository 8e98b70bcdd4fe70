"""Who talks to whom: the proxies' grids of ranks, and the torus on which the ranks lie in order."""

import math

import numpy as np

from cnw.projection.noise import Ranks

NOBODY = -1
SMALLEST_TORUS = 4


def factorize(ranks: int, axes: int) -> list[int]:
    """As the proxies' grid.c does. Ranks are numbered along the first axis first."""
    factors: list[int] = []
    for left in range(axes, 1, -1):
        most = math.floor((ranks + 0.5) ** (1 / left))
        factors.append(max(each for each in range(1, most + 1) if ranks % each == 0))
        ranks //= factors[-1]
    return [ranks, *sorted(factors, reverse=True)]


def places(parts: list[int], axis: int) -> Ranks:
    return np.arange(math.prod(parts)) // math.prod(parts[:axis]) % parts[axis]


def neighbours(parts: list[int], axis: int, step: int, is_periodic: bool) -> Ranks:
    """Each rank's, one step of 1 or -1 along the axis. A rank is not its own neighbour."""
    place = places(parts, axis)
    beside = (place + step) % parts[axis]
    exists = (beside != place) & (is_periodic | (beside == place + step))
    return np.where(
        exists, np.arange(place.size) + (beside - place) * math.prod(parts[:axis]), NOBODY
    )


def hops(nodes: int, first: Ranks, second: Ranks) -> Ranks:
    """On the smallest cubic torus that holds that many nodes."""
    side = max(SMALLEST_TORUS, math.ceil((nodes - 0.5) ** (1 / 3)))
    apart = np.array([(first // side**axis - second // side**axis) % side for axis in range(3)])
    return np.asarray(np.minimum(apart, side - apart).sum(axis=0))
