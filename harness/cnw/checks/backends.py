"""A launcher and a scheduler for ReFrame. Importing this module registers them."""

import os
import select
import shlex

from reframe.core.backends import register_launcher, register_scheduler
from reframe.core.launchers import JobLauncher
from reframe.core.schedulers import Job
from reframe.core.schedulers.local import LocalJobScheduler

from cnw import paths
from cnw.checks.layouts import size_options

YOD = paths.BIN / "yod"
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
