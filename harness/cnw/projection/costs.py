"""What a message of any size costs, from the sizes that `loggp` measured."""

from collections import defaultdict
from dataclasses import dataclass
from statistics import median
from typing import NamedTuple, Self

import numpy as np

from cnw.results.catalogue import LOGGP_COSTS
from cnw.results.output import Output
from cnw.results.schema import ResultsError
from cnw.units import NS_PER_US


class Message(NamedTuple):
    """LOGGP_COSTS come first. docs/micro-benchmarks.md says how each is measured."""

    send: float
    sent: float
    receive: float
    one_way: float
    swap: float
    double_swap: float
    allreduce: float
    transfer: float = 0
    """For how long its bytes occupy the sender's NIC."""

    @property
    def latency(self) -> float:
        """Of a lone message, from the sender's overhead to the receiver's."""
        return max(0, self.one_way - self.send - self.receive)

    def gap(self, messages: int) -> float:
        """What a swap of one or two adds to that, as they queue for the NICs and the kernels."""
        first = self.latency + self.send + self.receive
        second = self.send + max(self.transfer, self.receive)
        return max(0, self.swap - first if messages == 1 else self.double_swap - first - second)


@dataclass(frozen=True)
class Costs:
    by_size: dict[int, Message]
    """In order of size."""
    hop: float = 0
    """What each link beyond the first adds."""

    @classmethod
    def of_loggp(cls, output: Output, hop: float) -> Self:
        found: dict[int, dict[str, float]] = defaultdict(dict)
        for cost in output.all("cost"):
            usual = median(cost.positive("samples_us"))  # Noise is added later, from the trace.
            found[cost.whole("bytes")][cost.choice("name", LOGGP_COSTS)] = usual * NS_PER_US
        if len(found) < 2 or any(len(each) < len(LOGGP_COSTS) for each in found.values()):
            raise ResultsError("the output of loggp needs every cost, at two sizes or more")
        *_, less, most = sizes = sorted(found)
        per_byte = max(0, found[most]["one-way"] - found[less]["one-way"]) / (most - less)
        measured = {
            size: Message._make([*map(found[size].get, LOGGP_COSTS), size * per_byte])
            for size in sizes
        }
        return cls(measured, hop)

    def of(self, size: int) -> Message:
        """Linear between the measured sizes, and in proportion beyond the largest."""
        sizes, scale = list(self.by_size), max(1, size / max(self.by_size))
        columns = zip(*self.by_size.values(), strict=True)
        return Message(*(scale * float(np.interp(size, sizes, each)) for each in columns))
