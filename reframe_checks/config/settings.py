"""ReFrame's configuration. A partition is a machine, and an environment is a mode of Portals."""

import cnw.checks.backends  # noqa: F401  (registers the launcher and the scheduler)
from cnw import paths

PREFIX = paths.PREFIX / "reframe"
PREFIX.mkdir(exist_ok=True)

PAGES = {"cnw": "2m", "cnl": "4k", "cnl-tuned": "2m"}


def partition(os: str, clock: str, environs: list[str]) -> dict[str, object]:
    nodes, cores = (1, 1) if clock == "exact" else (4, 4)
    return {
        "name": os if clock == "wall" else f"{os}-{clock}",
        "descr": f"{os} by the {clock} clock",
        "scheduler": "quiet-local",
        "launcher": "yod",
        "max_jobs": 1,
        "environs": environs,
        "features": [clock],
        "processor": {"num_cpus": cores},
        "extras": {
            "machine": {"os": os, "clock": clock, "nodes": nodes, "cores": cores},
            "pages": PAGES[os],
        },
    }


site_configuration = {
    "systems": [
        {
            "name": "qemu",
            "descr": "Emulated nodes on this host",
            "hostnames": [".*"],
            "prefix": str(PREFIX),
            "partitions": [
                partition("cnw", "wall", ["gp", "ap"]),
                partition("cnl", "wall", ["gp"]),
                partition("cnl-tuned", "wall", ["gp"]),
                partition("cnw", "exact", ["gp"]),
                partition("cnl", "exact", ["gp"]),
            ],
        }
    ],
    "environments": [{"name": "gp"}, {"name": "ap"}],
    "general": [
        {
            "check_search_path": [str(paths.SOURCE / "reframe_checks")],
            "report_file": str(PREFIX / "reports" / "run-report-{sessionid}.json"),
            "topology_prefix": str(PREFIX / "topology"),
        }
    ],
    "logging": [
        {"handlers": [{"type": "file", "name": str(PREFIX / "reframe.log"), "level": "debug"}]}
    ],
    "storage": [{"sqlite_db_file": str(PREFIX / "reports" / "results.db")}],
}
