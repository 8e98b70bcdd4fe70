"""Where a machine's nodes lie. They are numbered along x first, as the fabric numbers them."""

import math
from typing import NamedTuple


class Torus(NamedTuple):
    extents: list[int]
    """Along x, y and z."""
    wraps: list[bool]
    """Whether each axis is a ring."""

    def __str__(self) -> str:
        return " x ".join(map(str, self.extents))

    @property
    def places(self) -> int:
        return math.prod(self.extents)

    def hops(self, first: int, second: int) -> int:
        """The links on the route between two nodes."""
        total = 0
        for extent, wraps in zip(self.extents, self.wraps, strict=True):
            apart = abs(first % extent - second % extent)
            total += min(apart, extent - apart) if wraps else apart
            first, second = first // extent, second // extent
        return total
