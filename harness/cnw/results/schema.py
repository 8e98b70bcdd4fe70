"""The tidy table of single measurements, which serves the papers' figures and ours."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from cnw.errors import CnwError

FORMAT = 2
MANIFEST = "manifest.json"
MEASUREMENTS = "measurements.csv"
RAW = "raw"
# In the manifest of a projection: the run whose measurements it used.
PROJECTED_FROM = "projected_from"
# Begins the name of the run that comes with CNW.
SHIPPED_PREFIX = "shipped-"

PUBLISHED_COLUMNS = (
    "source",
    "table",
    "machine",
    "benchmark",
    "case",
    "metric",
    "unit",
    "better",
    "os",
    "portals",
    "pages",
    "ranks",
    "ranks_per_node",
    "message_bytes",
    "value",
    "note",
)
_OUR_COLUMNS = ("kind", "indicative", "job", "path", "rank", "sample", "start_ns")
COLUMNS_OF_FORMAT = {
    1: (*PUBLISHED_COLUMNS, *_OUR_COLUMNS),
    2: (*PUBLISHED_COLUMNS, *_OUR_COLUMNS, "core", "seed"),
}
COLUMNS = COLUMNS_OF_FORMAT[FORMAT]
WHOLE_NUMBERS = (
    *("ranks", "ranks_per_node", "message_bytes"),
    *("rank", "sample", "start_ns", "core", "seed"),
)

CHOICES = {
    "better": ("lower", "higher"),
    "kind": ("published", "measured", "simulated", "projected"),
    "indicative": ("yes", "no"),
}
KIND_OF_CLOCK = {"wall": "measured", "exact": "simulated"}

# The `os` and `machine` of a job on the host's own Linux.
HOST = "host"

# The `case` of what the exact clock says of a whole job, whatever its benchmark.
CLOCK_CASE = "clock"
# Its `metric` for the most that the machine file lets one node send to another.
MODELLED_BANDWIDTH = "modelled_bandwidth"
# And one that a job has only if the node model was on.
NODE_MODEL = "node_model"

Row = dict[str, str | int | float | None]


class ResultsError(CnwError):
    """A benchmark's output or a stored result cannot be read."""


@dataclass(frozen=True)
class Measurement:
    """The part of a row that a benchmark's own output gives."""

    case: str
    metric: str
    unit: str
    better: str
    value: float
    message_bytes: int | None = None
    path: str = ""
    rank: int | None = None
    sample: int | None = None
    start_ns: int | None = None
    core: int | None = None
    note: str = ""


def indicative(machine: Mapping[str, Any]) -> str:
    """The wall clock is right only on the host or under KVM, with a real core for each."""
    faithful = machine["accelerator"] in ("kvm", "none") and not machine["oversubscribed"]
    return "yes" if machine["clock"] == "wall" and not faithful else "no"


def machine_name(machine: Mapping[str, Any]) -> str:
    if "site" in machine:
        return f"slurm-{machine['accelerator']}" if machine["site"] == "slurm" else machine["site"]
    return HOST if machine["os"] == HOST else f"qemu-{machine['accelerator']}"


def kind_label(kind: str, indicative: str) -> str:
    """The words that go with a figure wherever it is shown."""
    return f"{kind}, indicative" if indicative == "yes" else kind
