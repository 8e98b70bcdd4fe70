"""ReFrame's launcher for yod. Importing this module registers it."""

import shlex

from reframe.core.backends import register_launcher
from reframe.core.launchers import JobLauncher
from reframe.core.schedulers import Job

from cnw import paths

YOD = paths.BIN / "yod"


@register_launcher("yod")
class YodLauncher(JobLauncher):
    def command(self, job: Job) -> list[str]:
        per_node = job.num_tasks_per_node or 1
        mode = "-SN" if per_node == 1 else f"-VN{per_node}"
        return [shlex.quote(str(YOD)), "-sz", str(job.num_tasks), mode]
