"""Messages between pairs of ranks: one pair and many, one way and both, in each protocol."""

from itertools import product

import reframe as rfm

from cnw.checks.sparing import SparingCheck, by_case
from cnw.checks.verdicts import require, require_all
from cnw.results import catalogue
from cnw.results.output import Output, Record
from cnw.results.schema import Measurement

SIZES = {"short": "--max-bytes 128K --step 128", "full": "--max-bytes 2M --step 8"}

# By the exact clock the samples that count come from other seeds, and so from other jobs.
EFFORTS = {
    "wall": {"short": "--samples 6 --budget-ms 5", "full": "--samples 10 --budget-ms 20"},
    "exact": {
        "short": "--samples 1 --repetitions 4 --budget-ms 1",
        "full": "--samples 1 --repetitions 20 --budget-ms 2",
    },
}

# Where the near and the far partners of four ranks lie.
PATHS = {
    "SN": {"near": "between", "far": "between"},
    "VN2": {"near": "within", "far": "between"},
    "VN4": {"near": "within", "far": "within"},
}


@rfm.simple_test
class commtest(SparingCheck):
    descr = "One pair and many, within and between nodes, in each MPI protocol"

    short_modes = ("VN2",)
    is_for_host = False
    is_for_cluster = True

    def options(self) -> str:
        return f"{SIZES[self.size]} {EFFORTS[self.spec.clock][self.size]}"

    def judge(self, output: Output) -> None:
        keys, timings = ("pairing", "direction", "protocol", "bytes"), output.all("timing")
        sizes = map(str, output.sweep("min-bytes", "max-bytes", output.header.whole("step")))
        kinds = (
            catalogue.COMMTEST_PAIRINGS,
            catalogue.COMMTEST_DIRECTIONS,
            catalogue.MPI_PROTOCOLS,
            sizes,
        )
        require_all(
            map(" ".join, product(*kinds)), (" ".join(map(timing.text, keys)) for timing in timings)
        )
        for timing in timings:
            self._judge_path(timing)

    def headlines(self, found: list[Measurement]) -> dict[str, list[Measurement]]:
        sizes = sorted(sample.message_bytes or 0 for sample in found)
        ends = {
            ("time", sizes[0]): "unidirectional-isend-recv",
            ("bandwidth", sizes[-1]): "bidirectional-isend-irecv",
        }
        return by_case(
            [
                sample
                for sample in found
                if (ending := ends.get((sample.metric, sample.message_bytes or 0)))
                and sample.case.endswith(ending)
            ]
        )

    def _judge_path(self, timing: Record) -> None:
        """The pairs must lie as the mode says, and those between nodes must use the network."""
        pairing, path = timing.text("pairing"), timing.text("path")
        expected = PATHS[self.mode][pairing.partition("-")[2]]
        require(path == expected, f"{pairing} in {self.mode} did not run {expected} nodes")
        if self.spec.clock == "exact" and path == "between":
            link = self.spec.hardware.fabric_settings(self.spec.nodes)["link_mb_per_s"]
            rate = timing.number("bytes") / min(timing.numbers("samples_us"))
            require(rate <= link, f"{pairing} sent {rate:.0f} MB/s over a link of {link}")
