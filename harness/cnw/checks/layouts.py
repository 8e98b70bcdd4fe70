"""How a case's ranks lie on nodes: equally many on each, or on a mix of one- and two-core nodes."""

import math
import shlex
from dataclasses import dataclass

from cnw.results.catalogue import RANKS_PER_NODE

MIXED = "mixed"
CORES_OF_KIND = {"single": 1, "dual": 2}
MIXED_CORES = sum(CORES_OF_KIND.values())


@dataclass(frozen=True)
class Layout:
    mode: str
    """SN, VN2, VN4 or MIXED, which has equally many nodes of each kind, and all of them full."""
    ranks: int

    @property
    def is_mixed(self) -> bool:
        return self.mode == MIXED

    @property
    def ranks_per_node(self) -> int:
        """On the fullest node."""
        return max(CORES_OF_KIND.values()) if self.is_mixed else RANKS_PER_NODE[self.mode]

    @property
    def nodes(self) -> int:
        if self.is_mixed:
            return self.ranks // MIXED_CORES * len(CORES_OF_KIND)
        return math.ceil(self.ranks / self.ranks_per_node)

    def load_file(self, command: str, *, has_kinds: bool = True) -> str:
        """For yod's -F, in the mixed mode. Nodes that are all alike just get fewer ranks."""
        each = self.ranks // MIXED_CORES
        return "".join(
            f"{shlex.join(size_options(each * cores, cores))}{f' -kind {kind}' * has_kinds} "
            f"{command}\n"
            for kind, cores in CORES_OF_KIND.items()
        )


def size_options(ranks: int, ranks_per_node: int) -> list[str]:
    return ["-sz", str(ranks), "-SN" if ranks_per_node == 1 else f"-VN{ranks_per_node}"]
