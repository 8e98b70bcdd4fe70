"""How far a session has come, and how long the rest will take."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from unittest.mock import patch

from reframe.frontend.executors import Runner

from cnw.analysis.labels import duration

LINUX_SLOWNESS = 2.5
"""How much more of the host a job takes on Linux, whose nodes execute more as they start."""
FEWEST_FOR_ESTIMATE = 2


def effort(case: Any) -> float:
    """Roughly in proportion to the host's time for a case."""
    slowness = 1 if case.partition.name == "cnw" else LINUX_SLOWNESS
    return float(getattr(case.check, "effort", 1) * (case.check.num_tasks or 1) * slowness)


class Progress:
    """A listener to ReFrame's tasks."""

    def __init__(self, cases: list[Any]) -> None:
        self._left = {case: effort(case) for case in cases}
        self._cases = len(cases)
        self._ran: list[float] = []
        self._began = time.monotonic()

    def on_task_skip(self, task: Any) -> None:
        self._left.pop(task.testcase, None)

    def on_task_success(self, task: Any) -> None:
        if task.testcase in self._left:
            self._ran.append(self._left.pop(task.testcase))
            print(self._line(), flush=True)

    on_task_failure = on_task_success

    def __getattr__(self, event: str) -> Any:
        return lambda _: None

    def _line(self) -> str:
        spent = time.monotonic() - self._began
        line = f"==> {self._cases - len(self._left)} of {self._cases} cases in {duration(spent)}"
        if not self._left or len(self._ran) < FEWEST_FOR_ESTIMATE:
            return line
        return f"{line}; about {duration(spent * sum(self._left.values()) / sum(self._ran))} left"


@contextmanager
def shown() -> Iterator[None]:
    run_all = Runner.runall

    def run_and_tell(runner: Any, cases: list[Any], *others: Any) -> None:
        runner.policy.task_listeners.append(Progress(cases))
        run_all(runner, cases, *others)

    with patch.object(Runner, "runall", run_and_tell):
        yield
