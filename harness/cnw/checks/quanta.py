"""What the checks of FTQ and FWQ share."""

from cnw.checks.noise import require_claim
from cnw.checks.sparing import SparingCheck
from cnw.checks.verdicts import require_all
from cnw.results import parsers
from cnw.results.output import Output
from cnw.results.schema import Measurement


class QuantaCheck(SparingCheck):
    """For a benchmark in which every rank takes a series of quanta, of time or of work."""

    def judge(self, output: Output) -> None:
        ranks = (series.whole("rank") for series in output.all("series"))
        require_all(range(self.num_tasks), ranks)
        if self.spec.clock == "exact":
            for rate in self.headlines(parsers.measurements(output))["disturbance_rate"]:
                require_claim(self.spec.os, rate)

    def headlines(self, found: list[Measurement]) -> dict[str, list[Measurement]]:
        return {
            metric: [sample for sample in found if sample.metric == metric]
            for metric in ("disturbance_rate", "time_lost")
        }
