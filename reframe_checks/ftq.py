"""Operating-system noise as the work done in fixed intervals, which has a power spectrum."""

import reframe as rfm

from cnw.checks.quanta import QuantaCheck

# Of 100 us each.
INTERVALS = {"wall": {"short": 2000, "full": 10000}, "exact": {"short": 800, "full": 4000}}


@rfm.simple_test
class ftq(QuantaCheck):
    descr = "Work done in fixed time quanta, on every rank"

    def options(self) -> str:
        return f"--intervals {INTERVALS[self.spec.clock][self.size]}"
