"""Memory bandwidth of all ranks together."""

import reframe as rfm

from cnw.checks.base import BenchmarkCheck, require_all
from cnw.results.catalogue import STREAMS_KERNELS
from cnw.results.output import Output
from cnw.results.schema import Measurement

# By the exact clock, the three arrays of even a lone rank outgrow xt4's caches.
OPTIONS = {
    "wall": {"short": "--elements 256K --samples 6", "full": "--elements 4M --samples 10"},
    "exact": {"short": "--elements 160K --samples 2", "full": "--elements 1M --samples 5"},
}


@rfm.simple_test
class streams(BenchmarkCheck):
    descr = "Copy, Scale, Add and Triad on every rank at once"

    def options(self) -> str:
        return OPTIONS[self.spec.clock][self.size]

    def judge(self, output: Output) -> None:
        require_all(STREAMS_KERNELS, (record.text("kernel") for record in output.all("bandwidth")))

    def headlines(self, found: list[Measurement]) -> dict[str, list[Measurement]]:
        return {
            kernel: [sample for sample in found if sample.case == kernel]
            for kernel in STREAMS_KERNELS
        }
