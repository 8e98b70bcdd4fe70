"""The systems `slurm` and `cluster`, on which each case is a batch job with hosts to itself.

The first boots a machine on those hosts and runs yod. The second uses their own Linux and MPI.
"""

import copy
import functools
import json
import shlex
import subprocess
import sysconfig
from pathlib import Path
from typing import Any

from reframe.core.backends import register_launcher, register_scheduler
from reframe.core.launchers import JobLauncher
from reframe.core.schedulers import Job
from reframe.core.schedulers.slurm import SqueueJobScheduler

from cnw import caching, paths
from cnw.checks import host, site
from cnw.errors import SetupError, UsageError
from cnw.machine import Spec
from cnw.results.schema import HOST

STATUS_FILE = "exit-status"
MACHINE_FILE = "machine.json"
CLUSTER_PREFIX = paths.WORK / "cluster"
SHOWN_LINES = 12


@register_scheduler("whole-hosts")
class WholeHostsScheduler(SqueueJobScheduler):
    """squeue needs no accounting, and in return knows no exit status: the job leaves that."""

    def emit_preamble(self, job: Job) -> list[str]:
        """A job's tasks are its ranks, which are Slurm's tasks only on the cluster's own Linux."""
        nodes = -(-job.num_tasks // (job.num_tasks_per_node or 1))
        request = copy.copy(job)
        request.num_tasks = request.num_tasks_per_node = None
        request.exclusive_access = True
        request.options = [f"--nodes={min(nodes, site.current().hosts)}", *job.options]
        return list(super().emit_preamble(request))

    def poll(self, *jobs: Job) -> None:
        super().poll(*jobs)
        for job in filter(None, jobs):
            status = Path(job.workdir, STATUS_FILE)
            if status.exists() and (text := status.read_text().strip()):
                job._exitcode = int(text)


def before_yod(spec: Spec, nodes: int) -> list[str]:
    cnw, here = shlex.quote(str(paths.BIN / "cnw")), site.current()
    if not here.interface:
        raise UsageError(f"{here.file} names no interface, and the nodes need the hosts' network")
    words = ["--os", spec.os, "--nodes", str(nodes), "--interface", here.interface]
    words += ["--kernel", spec.kernel] if spec.kernel else []
    return [
        "unset CNW_MACHINE",
        f"{cnw} boot {shlex.join(words)} >/dev/null || {{ {note_status()}; exit; }}",
        f"trap {shlex.quote(f'{cnw} shutdown')} EXIT",
        f"{cnw} status --json >{MACHINE_FILE}",
    ]


def note_status() -> str:
    return f"echo $? >{STATUS_FILE}"


def status_before(os: str) -> dict[str, Any]:
    """For the manifest. A machine that has booted gives a fuller one."""
    unknown = {"clock": "wall", "accelerator": "tcg", "oversubscribed": True}
    return {"os": os, "site": "slurm", **unknown}


def status_after(stage: Path) -> dict[str, Any] | None:
    file = stage / MACHINE_FILE
    status = json.loads(file.read_text()) if file.exists() and file.stat().st_size else None
    return status and {key: status[key] for key in status.keys() - {"jobs", "counts"}}


def cluster_status() -> dict[str, Any]:
    here = site.current()
    return {
        "os": HOST,
        "site": "cluster",
        "clock": "wall",
        "accelerator": "none",
        "oversubscribed": False,
        "modules": here.modules,
        "compiler": here.compiler,
        "launcher": here.launcher,
    }


@register_launcher("site-launcher")
class SiteLauncher(JobLauncher):
    def command(self, job: Job) -> list[str]:
        words = shlex.split(site.current().launcher)
        each = job.num_tasks_per_node or 1
        if Path(words[0]).name == "srun":
            words += [f"--ntasks={job.num_tasks}", f"--ntasks-per-node={each}"]
        values = {"{ranks}": job.num_tasks, "{ranks_per_node}": each}
        for name, value in values.items():
            words = [word.replace(name, str(value)) for word in words]
        # The loader would split a preload's path at its spaces, but not a folder to search.
        folders = shlex.quote(str(host.WITNESS.parent)) + '"${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"'
        settings = [f"LD_LIBRARY_PATH={folders}", f"LD_PRELOAD={host.WITNESS.name}"]
        return [*map(shlex.quote, words), "env", *settings]


def cluster_program(name: str, *, is_dry_run: bool) -> Path:
    prefix = CLUSTER_PREFIX / caching.key(site.current().modules, site.current().compiler)
    if not is_dry_run and (failure := _build(prefix)):
        raise failure
    return prefix / paths.LIBEXEC.relative_to(paths.PREFIX) / "benchmarks" / name


@functools.cache
def _build(prefix: Path) -> SetupError | None:
    """Once a session, with the site's compiler, in a login shell if there are modules to load."""
    here, meson = site.current(), str(Path(sysconfig.get_path("scripts"), "meson"))
    tree = prefix / "meson"
    parts = ["-Dparts=micro-benchmarks,proxies", "-Dmpi_prefix=compiler", "-Dwerror=false"]
    setup = [meson, "setup", "--reconfigure", f"--prefix={prefix}", *parts, tree, paths.SOURCE]
    steps = [
        *[["module", "load", *here.modules]] * bool(here.modules),
        ["env", f"CC={here.compiler}", *map(str, setup)],
        [meson, "install", "-C", str(tree), "--only-changed", "--quiet"],
    ]
    caching.tell(f"building the benchmarks with {here.compiler}")
    prefix.mkdir(parents=True, exist_ok=True)
    shell = ["bash", "-lc" if here.modules else "-c", " && ".join(map(shlex.join, steps))]
    with caching.locked(prefix):
        done = subprocess.run(shell, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    if not done.returncode:
        return None
    last = "\n".join(done.stdout.strip().splitlines()[-SHOWN_LINES:])
    return SetupError(f"cannot build the benchmarks with {here.compiler}:\n{last}")
