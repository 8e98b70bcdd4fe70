"""What a comparison found: the figures, the verdicts, and where a difference comes from."""

import math
import textwrap
from collections.abc import Sequence
from statistics import median
from typing import Any

import pandas as pd

from cnw.analysis import labels, ratios
from cnw.analysis.exhibits import TERMINAL_COLUMNS, Table
from cnw.analysis.ratios import Ratio, Verdict
from cnw.analysis.statistics import median_interval
from cnw.compare import outputs
from cnw.compare.jobs import COUNTS, FIGURE, PARTS, WHOLE, Figure, Result, Role
from cnw.compare.sides import Side

MODEL_NOTE = (
    "These verdicts describe the model in the machine file, and no hardware. "
    "Each interval is widened by what another quantum did to the first repeats."
)
INDICATIVE_NOTE = (
    "These figures are indicative: on an emulated or oversubscribed machine the wall clock "
    "measures the emulator and the host as much as the kernel."
)
PAGES_NOTE = "The sides' pages differ in size. --same-pages holds them equal."
WORDS = {
    Verdict.FASTER: "{} is faster than {}",
    Verdict.SLOWER: "{} is slower than {}",
    Verdict.SAME: "{} and {} are the same",
    Verdict.INCONCLUSIVE: "{} against {} is inconclusive",
}


class Findings:
    """Of an experiment in which every job succeeded. The first side is set against each other."""

    def __init__(
        self,
        sides: Sequence[Side],
        results: Sequence[Result],
        figure: Figure | None,
        same_within: float,
        label: dict[str, str],
    ) -> None:
        """`label` has the `kind` of the figures, and whether they are `indicative`."""
        self._sides, self._results, self._figure = sides, results, figure
        self._same_within, self._label = same_within, label
        self._metrics = [*PARTS, WHOLE, *([FIGURE] if figure else [])]

    def text(self) -> str:
        subject, *others = self._sides
        notes = [MODEL_NOTE] if self._label["kind"] == "simulated" else []
        notes += [INDICATIVE_NOTE] if self._label["indicative"] == "yes" else []
        parts = [
            self._medians().text(),
            *(self._ratios(subject, other).text() for other in others),
            self._causes().text(),
            *(self._outputs(subject, other) for other in others),
            *(textwrap.fill(note, TERMINAL_COLUMNS) for note in notes),
            "\n".join(self._verdict(subject, other) for other in others),
        ]
        return "\n\n".join(parts)

    def as_json(self) -> list[dict[str, Any]]:
        subject, *others = self._sides
        return [
            {
                "sides": [subject.label, other.label],
                "metric": metric,
                "unit": self._unit(metric),
                "medians": [median(self._samples(side, metric)) for side in (subject, other)],
                "samples": len(self._of(subject)),
                **{
                    name: None if math.isnan(value) else value
                    for name, value in zip(("speedup", "low", "high"), ratio, strict=True)
                },
                "quantum_error": self._quantum_error(subject, other, metric),
                "verdict": ratio.verdict(self._same_within).value,
                **self._label,
            }
            for other in others
            for metric in self._metrics
            for ratio in [self._ratio(subject, other, metric)]
        ]

    def _of(self, side: Side, role: Role = Role.REPEAT) -> list[Result]:
        own = (each for each in self._results if (each.side.label, each.role) == (side.label, role))
        return sorted(own, key=lambda each: each.seed)

    def _samples(self, side: Side, metric: str) -> list[float]:
        return [each.figures[metric] for each in self._of(side)]

    def _unit(self, metric: str) -> str:
        return self._figure.unit if self._figure and metric == FIGURE else "ms"

    def _quantum_error(self, subject: Side, other: Side, metric: str) -> float:
        return sum(
            abs(finer.figures[metric] / usual - 1)
            for side in (subject, other)
            for finer in self._of(side, Role.QUANTUM)
            if (usual := self._samples(side, metric)[0])
        )

    def _ratio(self, subject: Side, other: Side, metric: str) -> Ratio:
        better = self._figure.better if self._figure and metric == FIGURE else "lower"
        samples = self._samples(subject, metric), self._samples(other, metric)
        return ratios.advantage(*samples, better, self._quantum_error(subject, other, metric))

    def _table(self, title: str, cells: dict[str, list[str]], note: str = "") -> Table:
        return Table("", title, pd.DataFrame(cells), pd.DataFrame([self._label]), note)

    def _medians(self) -> Table:
        def cell(samples: list[float]) -> str:
            low, high = map(_number, median_interval(samples))
            return f"{_number(median(samples))} ({low} to {high})"

        cells = {"": [f"{each}, {self._unit(each)}".rstrip(", ") for each in self._metrics]}
        for side in self._sides:
            cells[side.label] = [cell(self._samples(side, each)) for each in self._metrics]
        repeats = len(self._of(self._sides[0]))
        return self._table(f"Medians of {repeats} repeats, with 95% intervals", cells)

    def _ratios(self, subject: Side, other: Side) -> Table:
        found = [self._ratio(subject, other, each) for each in self._metrics]
        errors = [self._quantum_error(subject, other, each) for each in self._metrics]
        cells = {
            "": self._metrics,
            "Speed-up": [_factor(each.value) for each in found],
            "95% interval": [f"{_factor(each.low)} to {_factor(each.high)}" for each in found],
            "Quantum's error": [f"{each:.2%}" for each in errors],
            "Verdict": [
                labels.ABSENT if math.isnan(each.value) else each.verdict(self._same_within).value
                for each in found
            ],
        }
        if self._label["kind"] != "simulated":
            del cells["Quantum's error"]
        return self._table(f"{subject.label} against {other.label}", cells)

    def _causes(self) -> Table:
        cells = {"": [*COUNTS, "page size, KB"]}
        for side in self._sides:
            ranks = [rank for each in self._of(side, Role.COUNTED) for rank in each.ranks]
            sums = map(sum, zip(*(rank.counts for rank in ranks), strict=True))
            pages = sorted({rank.page_kb for rank in ranks})
            cells[side.label] = [*(f"{each:,}" for each in sums), " and ".join(map(str, pages))]
        note = PAGES_NOTE if len({column[-1] for name, column in cells.items() if name}) > 1 else ""
        return self._table("What the kernel did for all ranks, in one further job", cells, note)

    def _outputs(self, subject: Side, other: Side) -> str:
        found = outputs.differences(self._of(subject), self._of(other))
        if not found:
            return (
                f"{subject.label} and {other.label} wrote the same, apart from any numbers that "
                "vary on both."
            )
        return "\n".join(
            [
                f"{subject.label} (<) and {other.label} (>) differ, where "
                "# is a number that varies:",
                *found,
            ]
        )

    def _verdict(self, subject: Side, other: Side) -> str:
        """The whole job's stands beside it, in case a kernel works before the timer starts."""
        metric = FIGURE if self._figure else "run"
        ratio, whole = self._ratio(subject, other, metric), self._ratio(subject, other, WHOLE)
        verdict = ratio.verdict(self._same_within)
        words = WORDS[verdict].format(subject.label, other.label)
        within = f", within {100 * self._same_within:g}%" if verdict == Verdict.SAME else ""
        return (
            f"By the {metric}, {words}{within}: {_factor(ratio.value)} ({_factor(ratio.low)} to "
            f"{_factor(ratio.high)}). Whole job: {whole.verdict(self._same_within)}, "
            f"{_factor(whole.value)}."
        )


def _number(value: float) -> str:
    return labels.number(value, digits=4)


def _factor(value: float) -> str:
    return labels.ABSENT if math.isnan(value) else f"{value:.3f}"
