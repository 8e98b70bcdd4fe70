"""Contention on real cores, as Worley (2007) measured it: one copy, against a copy on each core."""

from dataclasses import replace

import reframe as rfm
from reframe.core.builtins import parameter, run_after

from cnw.analysis.statistics import FEWEST_SAMPLES
from cnw.checks import session
from cnw.checks.base import BorrowingCheck
from cnw.checks.host import CopiesLauncher
from cnw.machine.spec import host_cores
from cnw.results.catalogue import COMPUTE_BOUND, MEMORY_BOUND
from cnw.results.schema import Measurement

# Their data are meant to outgrow a server's caches.
OPTIONS = {
    "streams": "--elements 16M --samples 5",
    **dict.fromkeys((*MEMORY_BOUND, *COMPUTE_BOUND), "--size hardware --steps 1"),
}


@rfm.simple_test
class copies(BorrowingCheck):
    descr = "One copy of a program on the host, and then one on each of its cores"

    mode = parameter(["SN"])
    benchmark = parameter(OPTIONS)
    repeat = parameter(range(FEWEST_SAMPLES))
    setting = parameter(["alone", "crowded"])
    num_tasks = 1

    @run_after("init")
    def keep_to_host(self) -> None:
        """Emulated nodes would share the host's memory bus even with one rank each."""
        self.variant = f"{self.benchmark}-{self.setting}"
        if self.choices.system != "host" or host_cores() == 1:
            self.valid_systems = []

    @run_after("setup", always_last=True)
    def crowd_the_host(self) -> None:
        if self.setting == "crowded":
            self.job.launcher = CopiesLauncher()

    def options(self) -> str:
        return OPTIONS[self.benchmark]

    def measure(self, record: session.Job) -> list[Measurement]:
        """One figure, since the samples of a job are bound to each other."""
        record.ranks_per_node = host_cores() if self.setting == "crowded" else 1
        found = [each for each in super().measure(record) if each.case in ("", "triad")]
        alike = sorted((each for each in found if each.metric == found[0].metric), key=_value)
        return [replace(alike[len(alike) // 2], case=self.benchmark, sample=self.repeat)]

    def headlines(self, found: list[Measurement]) -> dict[str, list[Measurement]]:
        return {self.benchmark: found}


def _value(measurement: Measurement) -> float:
    return measurement.value
