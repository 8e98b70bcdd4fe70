"""The site's IMB-MPI1: the ten tests of pallas, by the same method."""

import reframe as rfm

from cnw.checks.outside import InstalledCheck, chosen
from cnw.results.catalogue import PALLAS_METHOD_OF_IMB, PALLAS_TESTS
from cnw.results.schema import Measurement

SIZES = {
    "short": [0, 4, 64, 1024, 16 * 1024, 64 * 1024],
    "full": [0, *(4**power for power in range(1, 11))],
}
ITERATIONS = {"short": 8, "full": 40}
SIZES_FILE = "sizes.txt"


@rfm.simple_test
class imb(InstalledCheck):
    descr = "The Intel MPI Benchmarks, as the site has installed them"

    def program_name(self) -> str:
        return "IMB-MPI1"

    def options(self) -> str:
        effort = f"-msglen {SIZES_FILE} -iter {ITERATIONS[self.size]}"
        return f"-npmin {self.num_tasks} {effort} {PALLAS_METHOD_OF_IMB} {' '.join(PALLAS_TESTS)}"

    def inputs(self) -> dict[str, str]:
        return {SIZES_FILE: "".join(f"{size}\n" for size in SIZES[self.size])}

    def expected(self) -> list[tuple[str, int | None]]:
        return [
            (test, size)
            for test in PALLAS_TESTS
            for size in ([None] if test == "barrier" else SIZES[self.size])
        ]

    def headlines(self, found: list[Measurement]) -> dict[str, list[Measurement]]:
        return {
            "pingpong": chosen(found, "pingpong", "time", 0),
            "barrier": chosen(found, "barrier", "time_max"),
        }
