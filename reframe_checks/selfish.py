"""Operating-system noise: in peace in every mode, and on a full node under incoming messages."""

import reframe as rfm
from reframe.core.builtins import parameter, run_after

from cnw.checks.base import BenchmarkCheck, require, require_all
from cnw.checks.noise import require_isolation, require_tick
from cnw.results.catalogue import RANKS_PER_NODE
from cnw.results.output import Output, Record
from cnw.results.schema import Measurement
from cnw.units import NS_PER_SECOND

MESSAGES = 50

# A simulated interrupt can take less than the microsecond that a real one's cache misses cost.
THRESHOLD_NS = {"wall": 1000, "exact": 100}
DURATION_MS = {"wall": {"short": 200, "full": 1000}, "exact": {"short": 100, "full": 400}}
UNDER_MESSAGES_MS = {"short": 20, "full": 100}


@rfm.simple_test
class selfish(BenchmarkCheck):
    descr = "Every detour from a tight loop, on every rank"

    network = parameter(["quiet", "busy"])

    @run_after("init")
    def add_a_sender(self) -> None:
        """The busy case has one node in the fullest mode, and a rank on a second node."""
        if self.network == "busy":
            self.num_tasks = RANKS_PER_NODE[self.mode] + 1
            self.variant, self.is_for_host = "busy", False
            if self.mode != self.modes_that_fit()[-1]:
                self.valid_systems = []

    def options(self) -> str:
        clock, busy = self.spec.clock, self.network == "busy"
        durations = UNDER_MESSAGES_MS if busy and clock == "exact" else DURATION_MS[clock]
        options = f"--duration-ms {durations[self.size]} --threshold-ns {THRESHOLD_NS[clock]}"
        return f"{options} --messages {MESSAGES}" if busy else options

    def judge(self, output: Output) -> None:
        ranks = output.all("noise")
        measured = self.num_tasks_per_node if self.network == "busy" else self.num_tasks
        require_all(range(measured), (rank.whole("rank") for rank in ranks))
        if self.spec.clock == "exact":
            for rank in ranks:
                self._judge_core(rank, output.header.whole("messages"))

    def headlines(self, found: list[Measurement]) -> dict[str, list[Measurement]]:
        return {
            metric: [sample for sample in found if sample.metric == metric]
            for metric in ("detour_rate", "interrupt_rate")
        }

    def _judge_core(self, rank: Record, messages: int) -> None:
        """Each kernel must show the configuration that it claims."""
        housekeeper = rank.whole("core") == 0
        if messages:
            arrived = rank.whole("arrived")
            require(arrived == messages, f"{arrived} of {messages} messages arrived in the loop")
        if messages and housekeeper and self.current_environ.name == "gp":
            require(rank.whole("interrupts") >= messages, "the messages did not interrupt core 0")
        elif self.spec.os == "cnw":
            require_silence(rank)
        elif self.spec.os == "cnl" and not messages:
            for events in ("interrupts", "detours"):
                require_tick(per_second(rank, events), events)
        elif not housekeeper and not messages:
            require_isolation(per_second(rank, "detours"), "detours")


def per_second(rank: Record, events: str) -> float:
    return rank.number(events) / rank.number("elapsed_ns") * NS_PER_SECOND


def require_silence(rank: Record) -> None:
    interrupts, gap, loop = (rank.number(key) for key in ("interrupts", "widest_ns", "loop_ns"))
    require(not interrupts, f"CNW took {interrupts:g} interrupts, and should take none")
    require(gap <= 2 * loop, f"CNW left a gap of {gap:g} ns in a loop of {loop:g} ns")
