"""The order of a comparison's jobs: a trial of each side, and then rounds in shuffled order."""

import random
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path
from typing import NamedTuple

from cnw import caching
from cnw.analysis.labels import duration
from cnw.analysis.statistics import FEWEST_SAMPLES
from cnw.compare.jobs import Result, Role, Runner
from cnw.compare.sides import Side
from cnw.errors import UsageError
from cnw.machine import plan
from cnw.machine.spec import host_cores
from cnw.units import GIGABYTE, format_size
from cnw.wording import counted

MOST_REPEATS = 1000
MOST_OUTPUT_BYTES = 2 * GIGABYTE


class Task(NamedTuple):
    side: Side
    role: Role
    seed: int


class Experiment:
    def __init__(
        self, sides: Sequence[Side], runner: Runner, first_seed: int, scratch: Path
    ) -> None:
        self.results: list[Result] = []
        """In the order in which they ended."""
        self._sides, self._runner, self._first_seed = sides, runner, first_seed
        self._is_exact = sides[0].spec.clock == "exact"
        # By the wall clock a job needs the host to itself.
        self._workers = host_cores() if self._is_exact else 1
        self._finer = [
            side.with_other_quantum(scratch / f"quantum-{at}.toml")
            for at, side in enumerate(sides if self._is_exact else ())
        ]

    def run(self, repeats: int | None, budget_seconds: float | None) -> None:
        """Ends early if a job fails. The budget leaves out making the machines' snapshots."""
        for side in [*self._sides, *self._finer]:
            plan.prepare(side.spec)
        began = time.monotonic()
        caching.tell(f"trying each of {len(self._sides)} sides once, and counting what it does")
        if not self._run_all(self._first_round(self._sides, Role.COUNTED)):
            return
        seconds = [result.host_seconds for result in self.results]
        a_round = max(*seconds, sum(seconds) / self._workers)
        most = min(MOST_REPEATS, MOST_OUTPUT_BYTES // sum(result.size for result in self.results))
        further = len(self._finer) / len(self._sides)
        if budget_seconds:
            left = budget_seconds - (time.monotonic() - began)
            repeats = min(max(most, FEWEST_SAMPLES), int(left / a_round - further))
            if repeats < FEWEST_SAMPLES:
                needed = budget_seconds - left + (FEWEST_SAMPLES + further) * a_round
                raise UsageError(
                    f"a verdict needs {FEWEST_SAMPLES} repeats, which take about "
                    f"{duration(needed)}, and the budget is {duration(budget_seconds)}"
                )
        repeats = repeats or FEWEST_SAMPLES
        if repeats > most:
            raise UsageError(
                f"{repeats} repeats would write more than {format_size(MOST_OUTPUT_BYTES)}, "
                "which is all that a comparison can hold"
            )
        estimate = duration((repeats + further) * a_round)
        caching.tell(f"{counted(repeats, 'repeat')} of each will take about {estimate}")
        self._repeat(repeats, began + budget_seconds if budget_seconds else None, a_round)

    def _repeat(self, repeats: int, deadline: float | None, a_round: float) -> None:
        """Under a deadline, a round beyond the fewest starts only if there is time for it."""
        rounds = shuffled_rounds(self._sides, repeats, self._first_seed)
        certain = FEWEST_SAMPLES if deadline else repeats
        tasks = [task for each in rounds[:certain] for task in each]
        is_well = self._run_all([*tasks, *self._first_round(self._finer, Role.QUANTUM)])
        for each in rounds[certain:]:
            if is_well and deadline and time.monotonic() + a_round < deadline:
                is_well = self._run_all(each)

    def _first_round(self, sides: Sequence[Side], role: Role) -> list[Task]:
        return [Task(side, role, self._first_seed + at) for at, side in enumerate(sides)]

    def _run_all(self, tasks: Sequence[Task]) -> bool:
        """Returns whether each succeeded."""
        with ThreadPoolExecutor(self._workers) as pool:
            try:
                for done in as_completed(pool.submit(self._runner.run, *task) for task in tasks):
                    self.results.append(done.result())
                    if done.result().failure:
                        self._runner.stop()
                        return False
            except BaseException:
                self._runner.stop()
                raise
            finally:
                pool.shutdown(cancel_futures=True)
        return True


def shuffled_rounds(sides: Sequence[Side], repeats: int, first_seed: int) -> list[list[Task]]:
    """Each has every side once. No two jobs share a seed, so the sides' samples are independent."""
    lots = random.Random(first_seed)
    rounds = (
        [
            Task(side, Role.REPEAT, first_seed + turn * len(sides) + at)
            for at, side in enumerate(sides)
        ]
        for turn in range(repeats)
    )
    return [lots.sample(each, len(each)) for each in rounds]
