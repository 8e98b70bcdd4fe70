"""The cost of a trap, an interrupt and a first touch, on a full node."""

from statistics import median

import reframe as rfm
from reframe.core.builtins import run_after

from cnw.checks.sparing import SparingCheck, by_case
from cnw.checks.verdicts import require, require_all
from cnw.results.catalogue import OSCOST_PROBES, RANKS_PER_NODE
from cnw.results.output import Output, Record
from cnw.results.schema import Measurement

OPTIONS = {
    "short": "--samples 7 --messages 11 --touch-bytes 8M",
    "full": "--samples 11 --messages 51 --touch-bytes 16M",
}
# By the exact clock, more than the probe's own loop takes and less than any interrupt.
LEAST_INTERRUPT_NS = 100


@rfm.simple_test
class oscost(SparingCheck):
    descr = "A null system call, a message's interrupt, a timer's signal and new memory"

    is_for_host = False

    @run_after("init")
    def add_a_sender(self) -> None:
        """Only a full node has a rank on core 0, which takes the NIC's interrupts."""
        self.num_tasks = RANKS_PER_NODE[self.mode] + 1
        if self.mode != self.modes_that_fit()[-1]:
            self.leave_out()

    def options(self) -> str:
        return OPTIONS[self.size]

    def judge(self, output: Output) -> None:
        costs = {cost.text("probe"): cost for cost in output.all("cost")}
        require_all(OSCOST_PROBES, costs)
        if self.spec.clock == "exact":
            self._judge_interrupt(costs["interrupt"], output)
            trap, signal = (time_of(costs[probe]) for probe in ("null-trap", "timer-signal"))
            require(trap < signal, "a signal cost less than the system call that ends its handler")

    def headlines(self, found: list[Measurement]) -> dict[str, list[Measurement]]:
        return by_case(found)

    def _judge_interrupt(self, cost: Record, output: Output) -> None:
        """In GP a message interrupts core 0, and in AP no core."""
        seen, sent = len(cost.numbers("samples_ns")), output.header.whole("messages")
        require(seen > sent // 2, f"only {seen} of {sent} messages landed while a rank watched")
        listeners = output.all("place")[: self.num_tasks_per_node]
        time = time_of(cost)
        if self.current_environ.name == "gp" and any(not each.whole("core") for each in listeners):
            interrupted = cost.whole("core") == 0 and time > LEAST_INTERRUPT_NS
            require(interrupted, "the messages did not interrupt core 0")
        else:
            require(time < LEAST_INTERRUPT_NS, f"a message took {time:g} ns from a rank")


def time_of(cost: Record) -> float:
    return median(cost.numbers("samples_ns"))
