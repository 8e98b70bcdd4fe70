"""Finds what a projection needs among the stored runs, in the raw output of their jobs."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from cnw.projection.costs import Costs
from cnw.projection.noise import Trace
from cnw.projection.timeline import Event, read_timeline
from cnw.results import schema
from cnw.results.output import Output, read_output
from cnw.results.reader import Run
from cnw.results.schema import ResultsError

CHECK = "projection_inputs"
HOP_CASE = "hop"


@dataclass(frozen=True)
class Measured:
    """The jobs that one check of one run had on one kernel. A part begins their rows' `case`."""

    run: Run
    rows: pd.DataFrame

    @property
    def first(self) -> Any:
        return next(self.rows.itertuples())

    def has(self, *parts: str) -> bool:
        return all(len(self._of(part)) for part in parts)

    def costs(self) -> Costs:
        hops = self.rows.loc[self.rows["metric"] == HOP_CASE, "value"]
        return Costs.of_loggp(self._output("loggp"), hops.max() if len(hops) else 0)

    def trace(self, part: str = "selfish") -> Trace:
        return Trace.of_selfish(self._output(part))

    def timeline(self, part: str) -> list[Event]:
        return read_timeline(self._output(part))

    def _of(self, part: str) -> pd.DataFrame:
        return self.rows[(self.rows["case"] + "/").str.startswith(f"{part}/")]

    def _output(self, part: str) -> Output:
        """Of the first seed."""
        if not self.has(part):
            raise ResultsError(f"run {self.run.folder.name} has no job of {part} that passed")
        file = (
            self.run.folder
            / schema.RAW
            / f"{self._of(part).sort_values('seed')['job'].iloc[0]}.out"
        )
        try:
            return read_output(file.read_bytes())
        except OSError as error:
            raise ResultsError(f"{file}: {error.strerror}") from None
        except ResultsError as error:
            raise ResultsError(f"{file}: {error}") from None


def by_kernel(run: Run, check: str = CHECK) -> dict[tuple[Any, ...], Measured]:
    """By `os` and `portals`."""
    rows = run.rows[run.rows["benchmark"] == check]
    return {kernel: Measured(run, own) for kernel, own in rows.groupby(["os", "portals"])}
