"""A launcher and a scheduler for ReFrame. Importing this module registers them."""

import os
import select
import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from typing import Any
from unittest.mock import patch

from reframe.core.backends import register_launcher, register_scheduler
from reframe.core.launchers import JobLauncher
from reframe.core.schedulers import Job
from reframe.core.schedulers.local import LocalJobScheduler
from reframe.frontend.executors.policies import AsynchronousExecutionPolicy

from cnw import paths
from cnw.checks.layouts import size_options
from cnw.machine.spec import host_cores

YOD = paths.YOD
POLL_SECONDS = 10


@register_launcher("yod")
class YodLauncher(JobLauncher):
    def command(self, job: Job) -> list[str]:
        """A load file's lines have sizes and modes of their own, which override these."""
        return [shlex.quote(str(YOD)), *size_options(job.num_tasks, job.num_tasks_per_node or 1)]


@register_scheduler("quiet-local", local=True)
class QuietScheduler(LocalJobScheduler):
    """Sleeps until the job ends. ReFrame's own polling takes a fifth of a core from the nodes."""

    def poll(self, *jobs: Job) -> None:
        for job in jobs:
            if job and job.jobid and not job.cancel_time and not self.finished(job):
                process = os.pidfd_open(int(job.jobid))
                try:
                    select.select([process], [], [], POLL_SECONDS)
                finally:
                    os.close(process)
        super().poll(*jobs)


@contextmanager
def few_at_a_time() -> Iterator[None]:
    """ReFrame would stage every case at once and visit each at every poll, for half a core."""
    advance = AsynchronousExecutionPolicy._advance_all

    def advance_the_first(policy: Any, tasks: Any, timeout: float | None = None) -> None:
        advance(policy, list(islice(tasks, 2 * host_cores())), timeout)

    with patch.object(AsynchronousExecutionPolicy, "_advance_all", advance_the_first):
        yield
