"""The two latencies of the project's aims, more precisely than pallas has them."""

from pathlib import Path

import reframe as rfm
from reframe.core.builtins import parameter, run_after

from cnw.checks.base import BenchmarkCheck, program_named, require_all
from cnw.checks.choices import MOST_NODES
from cnw.checks.sparing import by_case
from cnw.results.catalogue import RANKS_PER_NODE
from cnw.results.output import Output
from cnw.results.schema import Measurement

SAMPLES = {"wall": 6, "exact": 1}
# Each test's mode, ranks, message and repetitions.
LATENCIES = {
    "pingpong": ("SN", 2, 0, 1000),
    "allreduce": ("VN4", MOST_NODES * RANKS_PER_NODE["VN4"], 8, 50),
}


@rfm.simple_test
class latencies(BenchmarkCheck):
    descr = "PingPong between nodes and Allreduce on 16 ranks, over many repetitions"

    mode = parameter(["SN", "VN4"])
    is_for_host = False

    @run_after("init")
    def choose_test(self) -> None:
        self.test = next(name for name, (mode, *_) in LATENCIES.items() if mode == self.mode)
        _, self.num_tasks, self.bytes, self.repetitions = LATENCIES[self.test]

    def locate(self) -> Path:
        return program_named("pallas")

    def options(self) -> str:
        effort = f"--samples {SAMPLES[self.spec.clock]} --repetitions {self.repetitions}"
        return f"{self.test} --max-bytes {self.bytes} --step 8 {effort}"

    def judge(self, output: Output) -> None:
        require_all([self.bytes], (timing.whole("bytes") for timing in output.all("timing")))

    def headlines(self, found: list[Measurement]) -> dict[str, list[Measurement]]:
        return by_case([each for each in found if each.message_bytes == self.bytes])
