"""The system `host`: this machine's own Linux, as one node of real cores, under mpiexec."""

import os
import platform
import shlex
from typing import Any

from reframe.core.backends import register_launcher
from reframe.core.launchers import JobLauncher
from reframe.core.schedulers import Job

from cnw import host_mpi, paths
from cnw.machine.spec import host_cores
from cnw.results.catalogue import RANKS_PER_NODE
from cnw.results.schema import HOST

WITNESS = paths.PREFIX / "lib" / "libcnw-witness.so"
# mpiexec.gforker binds nothing. The first argument lists a core for each rank.
BIND = (
    'core=$(echo "$1" | cut -d, -f$((PMI_RANK + 1))); shift; '
    f'exec taskset -c "$core" env LD_PRELOAD={WITNESS.name} "$@"'
)
# Runs a command on each core that the first argument lists. Only the last one's output is shown.
CROWD = (
    'others=${1%,*}; last=${1##*,}; shift; for core in $(echo "$others" | tr , " "); do '
    'taskset -c "$core" "$@" >/dev/null 2>"copy-$core.err" & copies="$copies $!"; done; '
    'taskset -c "$last" "$@"; status=$?; '
    'for copy in $copies; do wait "$copy" || status=$?; done; exit $status'
)


def mode() -> str:
    """The fullest in which each rank has a core."""
    return [name for name, ranks in RANKS_PER_NODE.items() if ranks <= host_cores()][-1]


def status() -> dict[str, Any]:
    """For the manifest, in place of a machine's."""
    return {
        "os": HOST,
        "clock": "wall",
        "accelerator": "none",
        "oversubscribed": False,
        "cores": host_cores(),
        "kernel": platform.release(),
    }


@register_launcher("host-mpiexec")
class HostLauncher(JobLauncher):
    def command(self, job: Job) -> list[str]:
        """The ranks take the highest cores, as they do on a node."""
        cores = sorted(os.sched_getaffinity(0))[-job.num_tasks :]
        words = [*_mpiexec(job.num_tasks), "sh", "-c", BIND, "sh", ",".join(map(str, cores))]
        return [shlex.quote(word) for word in words]


@register_launcher("host-copies")
class CopiesLauncher(JobLauncher):
    def command(self, job: Job) -> list[str]:
        """A job of one rank on every core. The highest core's is the one that is measured."""
        cores = ",".join(map(str, sorted(os.sched_getaffinity(0))))
        words = ["sh", "-c", CROWD, "sh", cores, *_mpiexec(1), "env", f"LD_PRELOAD={WITNESS.name}"]
        return [shlex.quote(word) for word in words]


def _mpiexec(ranks: int) -> list[str]:
    environment = host_mpi.environment()
    environment["LD_LIBRARY_PATH"] += f":{paths.built(WITNESS).parent}"
    settings = (f"{name}={value}" for name, value in environment.items())
    return ["env", *settings, str(host_mpi.launcher()), "-n", str(ranks)]
