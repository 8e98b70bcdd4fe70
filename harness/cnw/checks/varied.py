"""A check that runs several of our benchmarks, with one thing about the machine varied."""

from dataclasses import replace

from reframe.core.builtins import run_after

from cnw.checks import session
from cnw.checks.base import BorrowingCheck
from cnw.results.catalogue import PROXIES
from cnw.results.schema import Measurement

EFFORT = "--samples 1 --repetitions 8 --budget-ms 2"
OPTIONS = {
    "commtest": f"--max-bytes 128K --step 128 {EFFORT}",
    "halo": f"--max-words 32K --step 32 {EFFORT}",
    "pallas": f"PingPong Exchange Allreduce Alltoall --max-bytes 64K --step 256 {EFFORT}",
    **dict.fromkeys(PROXIES, "--size emulated"),
}


class VariedCheck(BorrowingCheck):
    """A subclass has the parameters `benchmark` and `setting`. A `case` is `setting/benchmark/...`.

    The wall clock models no machine, so it has no cases.
    """

    is_for_host = False

    @run_after("init")
    def choose_kernels(self) -> None:
        self.variant = f"{self.benchmark}-{self.setting}"
        if self.size == "short":
            self.valid_prog_environs = ["gp"]
        if self.valid_systems:
            self.valid_systems: list[str] = self.kernels() if self.seed else []

    def kernels(self) -> list[str]:
        """As `valid_systems` names them."""
        return ["%os=cnw"]

    def options(self) -> str:
        return OPTIONS[self.benchmark]

    def measure(self, record: session.Job) -> list[Measurement]:
        return [
            replace(each, case=f"{self.setting}/{self.benchmark}/{each.case}".rstrip("/"))
            for each in super().measure(record)
        ]

    def headlines(self, found: list[Measurement]) -> dict[str, list[Measurement]]:
        return {"first": found[:1]}
