"""Operating-system noise as the time of fixed work."""

import reframe as rfm

from cnw.checks.quanta import QuantaCheck

# Of the same work on every kernel, about 120 us of it on xt4.
QUANTA = {"wall": {"short": 2000, "full": 10000}, "exact": {"short": 700, "full": 3500}}


@rfm.simple_test
class fwq(QuantaCheck):
    descr = "The time of fixed work quanta, on every rank"

    def options(self) -> str:
        return f"--quanta {QUANTA[self.spec.clock][self.size]}"
