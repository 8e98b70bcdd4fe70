"""MPI latency and bandwidth: the ten Pallas tests, and a stream."""

from pathlib import Path

import reframe as rfm
from reframe.core.builtins import parameter

from cnw.checks.base import BenchmarkCheck, program_named, require, require_all
from cnw.checks.sparing import by_case
from cnw.results.catalogue import PALLAS_OF_PAPERS, PALLAS_STREAM, PALLAS_TESTS
from cnw.results.output import Output
from cnw.results.schema import Measurement

SIZES = {"short": "--max-bytes 64K --step 4", "full": "--max-bytes 4M --step 2"}

# By the exact clock the samples that count come from other seeds, and so from other jobs.
EFFORTS = {
    "wall": {"short": "--samples 6 --budget-ms 5", "full": "--samples 10 --budget-ms 20"},
    "exact": {
        "short": "--samples 1 --repetitions 8 --budget-ms 1",
        "full": "--samples 3 --repetitions 20 --budget-ms 2",
    },
}


@rfm.simple_test
class pallas(BenchmarkCheck):
    descr = "Point-to-point and collective MPI operations, over a range of sizes"

    effort = 2.0

    def options(self) -> str:
        return f"{SIZES[self.size]} {EFFORTS[self.spec.clock][self.size]}"

    def judge(self, output: Output) -> None:
        timings = output.all("timing")
        require_all((*PALLAS_TESTS, PALLAS_STREAM), (timing.text("test") for timing in timings))
        expected = "between" if self.mode == "SN" else "within"
        paths = {timing.text("path") for timing in timings if timing.text("test") == "pingpong"}
        require(paths == {expected}, f"PingPong in {self.mode} did not run {expected} nodes")

    def headlines(self, found: list[Measurement]) -> dict[str, list[Measurement]]:
        return {
            test: [sample for sample in found if sample.case == test and not sample.message_bytes]
            for test in ("pingpong", "barrier")
        }


@rfm.simple_test
class pallas16(BenchmarkCheck):
    descr = "The tests that the 2008 report also ran on 16 ranks"

    mode = parameter(["VN4"])
    num_tasks = 16
    effort = 2.0

    def locate(self) -> Path:
        return program_named("pallas")

    def options(self) -> str:
        tests = " ".join(PALLAS_OF_PAPERS)
        return f"{tests} {SIZES[self.size]} {EFFORTS[self.spec.clock][self.size]}"

    def judge(self, output: Output) -> None:
        require_all(PALLAS_OF_PAPERS, (timing.text("test") for timing in output.all("timing")))

    def headlines(self, found: list[Measurement]) -> dict[str, list[Measurement]]:
        return by_case([sample for sample in found if sample.message_bytes in (None, 4)])
