"""The halo exchange on four nodes, in each protocol, under wrap and SMP placement."""

from itertools import product

import reframe as rfm
from reframe.core.builtins import parameter, run_after

from cnw.checks.choices import MOST_NODES
from cnw.checks.sparing import SparingCheck, by_case
from cnw.checks.verdicts import require, require_all
from cnw.results.catalogue import HALO_PROTOCOLS, RANKS_PER_NODE
from cnw.results.output import Output
from cnw.results.parsers.messages import placement
from cnw.results.schema import Measurement

REORDER_METHODS = {"smp": "1", "wrap": "0"}
SIZES = {"short": "--max-words 2K --step 32", "full": "--max-words 32K --step 4"}

# By the exact clock the samples that count come from other seeds, and so from other jobs.
EFFORTS = {
    "wall": {"short": "--samples 6 --budget-ms 5", "full": "--samples 10 --budget-ms 20"},
    "exact": {
        "short": "--samples 1 --repetitions 4 --budget-ms 2",
        "full": "--samples 1 --repetitions 20 --budget-ms 2",
    },
}


@rfm.simple_test
class halo(SparingCheck):
    descr = "The halo exchange in each protocol, under wrap and SMP placement"

    order = parameter(REORDER_METHODS)
    short_modes = ("VN2",)
    is_for_host = False

    @run_after("init")
    def place_ranks(self) -> None:
        """With one rank on a node, the two placements are the same."""
        self.num_tasks = MOST_NODES * RANKS_PER_NODE[self.mode]
        self.variant = self.order
        self.env_vars["MPICH_RANK_REORDER_METHOD"] = REORDER_METHODS[self.order]
        if self.mode == "SN" and self.order != "smp":
            self.leave_out()

    def options(self) -> str:
        return f"{SIZES[self.size]} {EFFORTS[self.spec.clock][self.size]}"

    def judge(self, output: Output) -> None:
        found = placement(output)
        require(found == self.order, f"the ranks report the placement {found}, not {self.order}")
        sizes = output.sweep("min-words", "max-words", output.header.whole("step"))
        require_all(
            (f"{protocol} {words}" for protocol, words in product(HALO_PROTOCOLS, sizes)),
            (f"{each.text('protocol')} {each.whole('words')}" for each in output.all("timing")),
        )

    def headlines(self, found: list[Measurement]) -> dict[str, list[Measurement]]:
        smallest = min(sample.message_bytes or 0 for sample in found)
        return by_case([sample for sample in found if sample.message_bytes == smallest])
