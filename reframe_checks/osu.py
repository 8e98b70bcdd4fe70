"""The site's OSU Micro-Benchmarks: latency, bandwidth, message rate and two collectives."""

import reframe as rfm
from reframe.core.builtins import parameter, run_after

from cnw.checks.outside import InstalledCheck, chosen
from cnw.results.catalogue import OSU_TESTS
from cnw.results.schema import Measurement

SMALLEST_BYTES = 4  # allreduce sums 4-byte numbers
LARGEST_BYTES = {"short": 64 * 1024, "full": 1024 * 1024}
PAIRS = ("latency", "bw", "bibw")
# An iteration of these is a window of 64 messages.
WINDOWED = ("bw", "bibw", "mbw_mr")
ITERATIONS = {"short": 20, "full": 100}
WINDOWS = {"short": 2, "full": 5}
# Only later versions can check their data, outside the timing.
VALIDATION_OPTION = b"validation-warmup"


@rfm.simple_test
class osu(InstalledCheck):
    descr = "The OSU Micro-Benchmarks, as the site has installed them"

    test = parameter(OSU_TESTS)

    @property
    def variant(self) -> str:
        return self.test

    @run_after("init")
    def choose_cases(self) -> None:
        """A pair runs between nodes and within one. Message rate's two pairs share their NICs."""
        if self.test in PAIRS:
            self.num_tasks = 2
        usual = "VN2" if self.test == "mbw_mr" else "SN"
        is_idle = self.test in PAIRS and self.mode == "VN4" and not self.is_on_host
        if is_idle or (self.size == "short" and self.mode != usual and not self.is_on_host):
            self.valid_systems = []

    def program_name(self) -> str:
        return f"osu_{self.test}"

    def options(self) -> str:
        count = (WINDOWS if self.test in WINDOWED else ITERATIONS)[self.size]
        options = f"-m {SMALLEST_BYTES}:{LARGEST_BYTES[self.size]} -i {count} -x 1"
        if VALIDATION_OPTION not in self.program.read_bytes():
            return options
        # Without the validation's warm-up, which is slow to emulate, latency reads 3% too high.
        return f"{options} -c" if self.test == "latency" else f"{options} -c -u 0"

    def expected(self) -> list[tuple[str, int]]:
        powers = range(SMALLEST_BYTES.bit_length() - 1, LARGEST_BYTES[self.size].bit_length())
        return [(self.test, 2**power) for power in powers]

    def headlines(self, found: list[Measurement]) -> dict[str, list[Measurement]]:
        return {
            "time": chosen(found, self.test, "time", SMALLEST_BYTES),
            "message_rate": chosen(found, self.test, "message_rate", SMALLEST_BYTES),
            "bandwidth": chosen(found, self.test, "bandwidth", LARGEST_BYTES[self.size]),
        }
