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

# Those of `make compare` and of the report's overview.
BENCHMARKS = ("selfish", "pallas", "streams")
PALLAS_TESTS = (
    "pingpong",
    "pingping",
    "sendrecv",
    "exchange",
    "barrier",
    "bcast",
    "reduce",
    "allreduce",
    "allgather",
    "alltoall",
)
# Those of them that the 2008 report tabulates.
PALLAS_OF_PAPERS = ("barrier", "pingpong", "sendrecv", "allreduce", "allgather", "alltoall")
# Those that send nothing at 0 bytes.
PALLAS_COLLECTIVES = ("bcast", "reduce", "allreduce", "allgather", "alltoall")
# The options that give IMB their method, and so the papers', which it has since left.
PALLAS_METHOD_OF_IMB = "-sync off -root_shift on"
# Our addition to them: 64 messages at a time, as in OSU's test of bandwidth.
PALLAS_STREAM = "streaming"
STREAMS_KERNELS = ("copy", "scale", "add", "triad")
NETPIPE_TRANSPORTS = ("put", "get", "mpi")
# netpipe's patterns, and how many messages of each travel at once.
NETPIPE_DIRECTIONS = {"pingpong": 1, "streaming": 1, "bidirectional": 2}
NETPIPE_TESTS = tuple(
    f"{transport}-{pattern}" for transport in NETPIPE_TRANSPORTS for pattern in NETPIPE_DIRECTIONS
)
HPCC_TESTS = ("hpl", "ptrans", "stream", "randomaccess", "fft")
# The `note` of a run of HPCC on one- and two-core nodes together.
MIXED_NOTE = "on a mix of nodes"
OSU_TESTS = ("latency", "bw", "bibw", "mbw_mr", "allreduce", "alltoall")
# Ends the `case` of a run of IOR with iobuf.
IOBUF_SUFFIX = "-iobuf"
MPI_PROTOCOLS = (
    *("sendrecv", "send-recv", "isend-recv", "irecv-send", "isend-irecv"),
    *("irecv-rsend", "irecv-ssend", "persistent"),
)
HALO_PROTOCOLS = (*MPI_PROTOCOLS, "shmem-put", "shmem-get")
OVERLAP_ARRIVALS = ("expected", "unexpected")
# Ends the `case` of a run of overlap with MPICH's own protocol for long messages.
RENDEZVOUS_SUFFIX = "-rendezvous"
# What MPI_COLL_OPT_ON replaces, and the end of their `case` when it is set.
NODE_AWARE_TESTS = ("barrier", "bcast", "reduce", "allreduce")
NODE_AWARE_SUFFIX = "-node-aware"
COMMTEST_PAIRINGS = ("one-near", "one-far", "many-near", "many-far")
# And how many messages of a pair travel at once.
COMMTEST_DIRECTIONS = {"unidirectional": 1, "bidirectional": 2}
HALO_WORD_BYTES = 4
LOGGP_COSTS = ("send", "sent", "receive", "one-way", "swap", "double-swap", "allreduce")
OSCOST_PROBES = ("null-trap", "interrupt", "timer-signal", "mapping", "first-touch")
# And each one's part of a `case`.
IOBENCH_LAYOUTS = {"file-per-process": "per-process", "shared-file": "shared"}
PROXIES = (
    *("cth", "sage", "partisn", "umt2k", "pop", "gtc", "s3d"),
    *("lsms", "vh1", "sppm", "pronto", "cam", "pstswm"),
)
MEMORY_BOUND, COMPUTE_BOUND = ("partisn", "s3d", "cth", "sage"), ("lsms", "vh1", "sppm")
# Those that print a timeline for `cnw project`.
PROJECTED_PROXIES = ("cth", "partisn", "pop")
# Between the answers of two runs of one problem: what rounding and a solver's tolerance allow.
PROXY_AGREEMENT = 1e-7
RANKS_PER_NODE = {"SN": 1, "VN2": 2, "VN4": 4}

# The `case` of selfish's figures and of its trace, in peace and under incoming messages.
QUIET_CASES = ("noise", "trace")
BUSY_CASES = ("busy_noise", "busy_trace")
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
