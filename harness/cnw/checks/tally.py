"""How many of a session's cases passed, failed and were skipped."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any
from unittest.mock import patch

from reframe.frontend.executors import Runner


@dataclass
class Tally:
    passed: int = 0
    failed: list[str] = field(default_factory=list)
    """Each case's name."""
    skipped: int = 0
    unfinished: int = 0

    def __str__(self) -> str:
        counts = f"{self.passed} passed, {len(self.failed)} failed, {self.skipped} skipped"
        return f"{counts}, {self.unfinished} not finished" if self.unfinished else counts


@contextmanager
def counting() -> Iterator[Tally]:
    """The tally is filled as ReFrame ends. A case that ran more than once counts by its last."""
    tally = Tally()
    run_all = Runner.runall

    def run_and_count(runner: Any, cases: list[Any], *others: Any) -> None:
        try:
            run_all(runner, cases, *others)
        finally:
            tasks = {task.testcase: task for task in runner.stats.tasks(None)}.values()
            tally.passed = sum(task.succeeded and not task.skipped for task in tasks)
            tally.failed = [case_name(*task.testcase) for task in tasks if task.failed]
            tally.skipped = sum(task.skipped for task in tasks)
            tally.unfinished = len(cases) - tally.passed - len(tally.failed) - tally.skipped

    with patch.object(Runner, "runall", run_and_count):
        yield tally


def case_name(check: Any, partition: Any, environment: Any) -> str:
    return f"{check.display_name} @{partition.name}+{environment.name}"
