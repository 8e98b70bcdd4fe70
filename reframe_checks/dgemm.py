"""BLAS's matrix product on one node: one copy, and then one on each core."""

import reframe as rfm
from reframe.core.builtins import run_after

from cnw.checks.sparing import SparingCheck
from cnw.checks.verdicts import require_all
from cnw.results.catalogue import RANKS_PER_NODE
from cnw.results.output import Output
from cnw.results.schema import Measurement

# An emulator's floating point is slow: it does some ten million operations a second.
LARGEST_ORDER = {"short": 64, "full": 256}
EFFORTS = {"wall": "--samples 6 --budget-ms 60", "exact": "--samples 1 --repetitions 1"}


@rfm.simple_test
class dgemm(SparingCheck):
    descr = "The slowest rank's rate in DGEMM, with one copy and with several on a node"

    short_modes = ("SN", "VN4")

    @run_after("init")
    def keep_to_one_node(self) -> None:
        self.num_tasks = RANKS_PER_NODE[self.mode]

    def options(self) -> str:
        return f"--max-order {LARGEST_ORDER[self.size]} {EFFORTS[self.spec.clock]}"

    def judge(self, output: Output) -> None:
        orders = output.sweep("min-order", "max-order", 2)
        require_all(orders, (rate.whole("order") for rate in output.all("rate")))

    def headlines(self, found: list[Measurement]) -> dict[str, list[Measurement]]:
        return {"rate": [sample for sample in found if not sample.case]}
