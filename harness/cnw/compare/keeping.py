"""Stores a comparison as a run, like those of the checks."""

import shlex
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib.parse import quote

from cnw import caching
from cnw.checks.choices import Choices
from cnw.checks.machines import lasting_status
from cnw.checks.session import Job, Session
from cnw.compare.jobs import COUNTS, FIGURE, Figure, Result, Role
from cnw.files import sha256
from cnw.machine import Spec
from cnw.results import schema
from cnw.results.schema import Measurement
from cnw.results.witness import PAGES

BENCHMARK = "compare"
LONGEST_NAME = 160
NATURE = ("accelerator", "oversubscribed")


def status_of(spec: Spec, results: Sequence[Result]) -> dict[str, Any]:
    """Remote nodes count as the least faithful that any job had."""
    seen = [each.machine for each in results if each.machine]
    worst = max(seen, key=lambda machine: schema.indicative(machine) == "yes", default={})
    return lasting_status(spec) | {key: worst[key] for key in NATURE if worst}


class Keeper:
    """Make it as the comparison begins, since the run is named after that time."""

    def __init__(
        self, arguments: Sequence[str], command: Sequence[str], figure: Figure | None
    ) -> None:
        self._session = Session(["compare", *arguments], Choices(), "cnw")
        self._command, self._figure = command, figure
        self._program = Path(command[0])
        self._sha256 = sha256(self._program)

    def save(self, results: Sequence[Result], is_whole: bool) -> Path | None:
        """The jobs of a comparison that is not whole keep their output, and give no figures."""
        labels = list(dict.fromkeys(each.side.label for each in results))
        counted = {each.side.label: each for each in results if each.role == Role.COUNTED}
        statuses = {spec: status_of(spec, results) for spec in {each.side.spec for each in results}}
        for result in results:
            side, ranks = result.side, counted[result.side.label].ranks
            name = f"{side.spec.os}-side{labels.index(side.label) + 1}"
            pattern = ["--figure", self._figure.pattern.pattern] if self._figure else []
            words = [*pattern, *side.options, self._program.name, *self._command[1:]]
            self._session.add(
                Job(
                    name=f"{BENCHMARK}-{name}-{result.role}-seed{result.seed}",
                    program=BENCHMARK,
                    sha256=self._sha256,
                    command=shlex.join(words),
                    partition=name + "-quantum" * (result.role == Role.QUANTUM),
                    machine=statuses[side.spec],
                    portals=side.portals,
                    pages=PAGES.get(ranks[0].page_kb, "") if ranks else "",
                    ranks=len(ranks),
                    ranks_per_node=max(Counter(rank.node for rank in ranks).values(), default=0),
                    files=(Path(), Path()),
                    seed=result.seed,
                    exit_status=result.status,
                    simulation=result.simulation,
                    measurements=self._measurements(result) if is_whole else [],
                    streams=(result.output, result.errors),
                    executable=self._program,
                    kept={_flat(name): data for name, data in result.files.items()},
                )
            )
        self._session.save()
        return self._session.folder

    def _measurements(self, result: Result) -> list[Measurement]:
        """The `case` is the side. A job with another quantum is kept apart from its repeats."""
        case = result.side.label
        if result.role == Role.COUNTED:
            sums = map(sum, zip(*(rank.counts for rank in result.ranks), strict=True))
            found = [
                Measurement(case, name, "1", "lower", n)
                for name, n in zip(COUNTS, sums, strict=True)
            ]
        else:
            found = [self._timed(case, *item) for item in result.figures.items()]
        suffix = "/other quantum" if result.role == Role.QUANTUM else ""
        return [
            replace(
                each, case=case + suffix, metric=each.metric.replace(" ", "_").replace("-", "_")
            )
            for each in found
        ]

    def _timed(self, case: str, metric: str, value: float) -> Measurement:
        if self._figure and metric == FIGURE:
            return Measurement(case, metric, self._figure.unit, self._figure.better, value)
        return Measurement(case, metric, "ms", "lower", value)


def _flat(path: str) -> str:
    name = quote(path, safe="", errors="surrogateescape")
    return f"file.{name if len(name) <= LONGEST_NAME else name[:LONGEST_NAME] + caching.key(name)}"
