"""A trace of a core's detours, and cores that each live through it from a point of their own."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from cnw.results.output import Output
from cnw.results.schema import ResultsError
from cnw.units import NS_PER_SECOND

Times = NDArray[np.float64]
Ranks = NDArray[np.intp]


@dataclass(frozen=True, eq=False)
class Trace:
    """It repeats after `period`. Its detours are in order, and do not overlap."""

    starts: Times
    lengths: Times
    period: float

    @classmethod
    def periodic(cls, hertz: float, length: float) -> Self:
        return cls(np.zeros(1), np.full(1, length), NS_PER_SECOND / hertz)

    @classmethod
    def of_selfish(cls, output: Output) -> Self:
        """Of rank 0."""
        own = [each for each in output.all("noise") if not each.whole("rank")]
        detours = [each for each in output.all("detour") if not each.whole("rank")]
        if len(own) != 1 or own[0].whole("detours") != len(detours):
            raise ResultsError("the output of selfish lacks some of rank 0's detours")
        starts = np.array([each.number("start_ns") for each in detours])
        lengths = np.array([each.number("length_ns") for each in detours])
        lengths[:-1] = np.minimum(lengths[:-1], np.diff(starts))  # They are printed rounded.
        return cls(
            starts, lengths, float(np.max([*own[0].positive("elapsed_ns"), *(starts + lengths)]))
        )

    @property
    def share(self) -> float:
        """Of the time that is lost."""
        return float(self.lengths.sum()) / self.period

    def finish(self, start: Times, work: Times) -> tuple[Times, Times]:
        """When work that begins then is done, and when the next detour begins after that."""
        lost, free_at_starts = self._lost, self._free_at_starts
        turns, phase = np.divmod(start, self.period)
        last = np.searchsorted(self.starts, phase, "right") - 1
        free = np.where(last < 0, phase, np.maximum(phase - lost[last + 1], free_at_starts[last]))
        further_turns, free = np.divmod(free + work, self.period - lost[-1])
        passed = np.searchsorted(free_at_starts, free)
        origin = (turns + further_turns) * self.period
        return np.maximum(start, origin + free + lost[passed]), origin + self._next_starts[passed]

    @cached_property
    def _lost(self) -> Times:
        """Before each detour, and after the last."""
        return np.concatenate([[0], np.cumsum(self.lengths)])

    @cached_property
    def _free_at_starts(self) -> Times:
        return self.starts - self._lost[:-1]

    @cached_property
    def _next_starts(self) -> Times:
        return np.append(self.starts, self.starts[0] + self.period)


SILENCE = Trace(np.zeros(0), np.zeros(0), 1)


@dataclass
class Cores:
    """Each array has a row for each rank, and a column for each sample.

    Noise takes time only from work, so a core that waits loses none.
    """

    trace: Trace
    now: Times
    offsets: Times
    safe_until: Times
    """No detour falls between now and this, so most work is a plain addition."""

    @classmethod
    def at_random(cls, trace: Trace, ranks: int, samples: int, seed: int) -> Self:
        offsets = np.random.default_rng(seed).uniform(0, trace.period, (ranks, samples))
        safe_until = np.full_like(offsets, -np.inf if len(trace.starts) else np.inf)
        return cls(trace, np.zeros_like(offsets), offsets, safe_until)

    def work(self, length: float | Times) -> None:
        end = self.now + length
        if (hit := np.flatnonzero(end > self.safe_until)).size:
            start, offsets = self.now.take(hit), self.offsets.take(hit)
            done, safe_until = self.trace.finish(start + offsets, end.take(hit) - start)
            end.put(hit, done - offsets)
            self.safe_until.put(hit, safe_until - offsets)
        self.now = end

    def wait_until(self, time: Times) -> None:
        np.maximum(self.now, time, out=self.now)

    @contextmanager
    def only(self, ranks: Ranks) -> Iterator["Cores"]:
        parts = (each.take(ranks, axis=0) for each in (self.now, self.offsets, self.safe_until))
        some = Cores(self.trace, *parts)
        yield some
        self.now[ranks], self.safe_until[ranks] = some.now, some.safe_until
