"""The line with which yod ends a job on the exact clock."""

import re
from typing import NamedTuple

from cnw.results.schema import CLOCK_CASE, Measurement

CLOSING_LINE = re.compile(
    r"yod: simulated (?P<simulated>[0-9]+\.[0-9]+) ms on .* with seed (?P<seed>[0-9]+); "
    r"(?P<paused>[0-9]+\.[0-9]+) ms lost to the pause rule(?:; unrepeatable: (?P<why>.*))?"
)


class Simulation(NamedTuple):
    seed: int
    simulated_ms: float
    paused_ms: float
    """Lost to the pause rule, by all cores together."""
    unrepeatable: str | None
    """Why the same seed may give another result, if it may."""

    def measurements(self) -> list[Measurement]:
        return [
            Measurement(CLOCK_CASE, "simulated_time", "ms", "lower", self.simulated_ms),
            Measurement(CLOCK_CASE, "pause_loss", "ms", "lower", self.paused_ms),
        ]


def read_simulation(standard_error: bytes) -> Simulation | None:
    """None unless the job ran by the exact clock. yod has the last word, after any rank's."""
    for line in reversed(standard_error.decode(errors="replace").splitlines()):
        if found := CLOSING_LINE.search(line):
            return Simulation(
                int(found["seed"]), float(found["simulated"]), float(found["paused"]), found["why"]
            )
    return None
