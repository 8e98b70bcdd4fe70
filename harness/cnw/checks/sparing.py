"""A check that keeps to few jobs at the short size."""

from reframe.core.builtins import run_after

from cnw.checks.base import BenchmarkCheck
from cnw.results.schema import Measurement


class SparingCheck(BenchmarkCheck):
    """The full size runs in every mode, and the short size only in the most telling."""

    short_modes: tuple[str, ...] = ("VN4",)
    """The machine's fullest mode stands in for any that it has too few cores for."""

    @run_after("init")
    def spare_modes(self) -> None:
        fit = self.modes_that_fit()
        wanted = {mode if mode in fit else fit[-1] for mode in self.short_modes}
        if self.size == "short" and self.mode not in wanted and not self.is_on_host:
            self.leave_out()

    def leave_out(self) -> None:
        self.valid_systems = []


def by_case(found: list[Measurement]) -> dict[str, list[Measurement]]:
    """For `headlines`, whose names must be identifiers."""
    groups: dict[str, list[Measurement]] = {}
    for sample in found:
        groups.setdefault(sample.case.replace("-", "_"), []).append(sample)
    return groups
