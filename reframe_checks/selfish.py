"""Operating-system noise: by the wall clock in every mode, and on one core by the exact clock."""

import reframe as rfm
from reframe.core.builtins import run_after

from cnw.checks.base import BenchmarkCheck, require, require_all
from cnw.results.output import Output, Record
from cnw.results.parsers import NS_PER_SECOND
from cnw.results.schema import Measurement

LINUX_TICKS_PER_SECOND = 250
TICK_TOLERANCE = 0.2


@rfm.simple_test
class selfish(BenchmarkCheck):
    descr = "Every detour from a tight loop, on every rank"

    @run_after("init")
    def add_exact_case(self) -> None:
        if self.mode == "SN":
            self.valid_systems = [*self.valid_systems, "+exact"]

    def options(self) -> dict[str, str]:
        return {"short": "--duration-ms 200", "full": "--duration-ms 1000"}

    def judge(self, output: Output) -> None:
        ranks = output.all("noise")
        require_all(range(self.num_tasks), (rank.whole("rank") for rank in ranks))
        if self.spec.clock == "exact":
            judge = require_silence if self.spec.os == "cnw" else require_tick
            for rank in ranks:
                judge(rank)

    def headlines(self, found: list[Measurement]) -> dict[str, list[Measurement]]:
        return {
            metric: [sample for sample in found if sample.metric == metric]
            for metric in ("detour_rate", "interrupt_rate")
        }


def require_silence(rank: Record) -> None:
    for events in ("interrupts", "detours"):
        require(
            rank.whole(events) == 0, f"CNW had {rank.whole(events)} {events}, and should have 0"
        )


def require_tick(rank: Record) -> None:
    for events in ("interrupts", "detours"):
        rate = rank.number(events) / rank.number("elapsed_ns") * NS_PER_SECOND
        require(
            abs(rate / LINUX_TICKS_PER_SECOND - 1) <= TICK_TOLERANCE,
            f"Linux had {rate:.0f} {events} a second, not about {LINUX_TICKS_PER_SECOND}",
        )
