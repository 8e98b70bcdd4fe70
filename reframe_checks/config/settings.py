"""ReFrame's configuration. A partition is a kernel, and an environment is a mode of Portals."""

from os import environ

import cnw.checks.backends
import cnw.checks.host
import cnw.checks.slurm  # noqa: F401  (these register schedulers and launchers)
from cnw import paths
from cnw.checks import site
from cnw.machine.spec import DEFAULT_CORES, host_cores

PREFIX = paths.WORK / "reframe"
PREFIX.mkdir(parents=True, exist_ok=True)

PAGES = {"cnw": "2m", "cnl": "4k", "cnl-tuned": "2m"}
# Where the site has installed each outside program. With no prefix, it is sought along PATH.
PREFIXES = {
    "osu": environ.get("CNW_OSU_PREFIX", ""),
    "ior": environ.get("CNW_IOR_PREFIX", ""),
    "imb": environ.get("CNW_IMB_PREFIX", ""),
}
SITE = site.current()
BATCH = {"scheduler": "whole-hosts", "access": SITE.access}
POLLS_A_SECOND = 3  # each takes ReFrame some 15 ms


def partition(os: str, environs: list[str]) -> dict[str, object]:
    return {
        "name": os,
        "descr": f"Nodes that run {os}",
        "scheduler": "quiet-local",
        "launcher": "yod",
        "environs": environs,
        "processor": {"num_cpus": DEFAULT_CORES},
        "extras": {"os": os, "pages": PAGES[os], "prefixes": PREFIXES},
    }


def own_linux(descr: str, launcher: str, environ: str) -> dict[str, object]:
    extras = {"os": "host", "pages": "4k", "prefixes": PREFIXES}
    own = {"name": "linux", "descr": descr, "launcher": launcher, "extras": extras}
    return partition("cnl", [environ]) | own


KERNELS = [
    partition("cnw", ["gp", "ap"]),
    partition("cnl", ["gp"]),
    partition("cnl-tuned", ["gp"]),
]

site_configuration = {
    "systems": [
        {
            "name": "qemu",
            "descr": "Emulated nodes on this host",
            "hostnames": [".*"],
            "prefix": str(PREFIX),
            "max_local_jobs": host_cores(),
            "partitions": KERNELS,
        },
        {
            "name": "host",
            "descr": "This machine's own Linux, on real cores",
            "hostnames": ["^$"],
            "prefix": str(PREFIX),
            "partitions": [own_linux("One node, under mpiexec", "host-mpiexec", "none")],
        },
        {
            "name": "slurm",
            "descr": "Emulated nodes on a Slurm cluster's hosts",
            "hostnames": ["^$"],
            "prefix": str(PREFIX),
            "partitions": [kernel | BATCH for kernel in KERNELS],
        },
        {
            "name": "cluster",
            "descr": "A Slurm cluster's own Linux, with its own MPI",
            "hostnames": ["^$"],
            "prefix": str(PREFIX),
            "partitions": [own_linux("Whole hosts", "site-launcher", "none") | BATCH],
        },
    ],
    "environments": [{"name": "gp"}, {"name": "ap"}, {"name": "none"}],
    "general": [
        {
            "check_search_path": [str(paths.SOURCE / "reframe_checks")],
            "report_file": str(PREFIX / "reports" / "run-report-{sessionid}.json"),
            "topology_prefix": str(PREFIX / "topology"),
            "poll_rate_min": POLLS_A_SECOND,
            "poll_rate_max": POLLS_A_SECOND,
        }
    ],
    "logging": [
        {"handlers": [{"type": "file", "name": str(PREFIX / "reframe.log"), "level": "debug"}]}
    ],
    "storage": [{"sqlite_db_file": str(PREFIX / "reports" / "results.db")}],
}
