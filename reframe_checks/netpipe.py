"""Latency and bandwidth between two nodes: our netpipe, of Portals and MPI, and NetPIPE itself."""

import reframe as rfm
from reframe.core.builtins import parameter

from cnw.checks import session
from cnw.checks.base import BenchmarkCheck, require, require_all
from cnw.checks.outside import BuiltCheck, chosen
from cnw.outside import built
from cnw.results import catalogue, schema
from cnw.results.output import Output
from cnw.results.schema import Measurement

SIZES = {"short": "--max-bytes 256K --perturbation 0", "full": "--max-bytes 1M"}

# By the exact clock the samples that count come from other seeds, and so from other jobs.
EFFORTS = {
    "wall": {"short": "--samples 6 --budget-ms 5", "full": "--samples 10 --budget-ms 20"},
    "exact": {
        "short": "--samples 1 --repetitions 10 --budget-ms 1",
        "full": "--samples 1 --repetitions 50 --budget-ms 1",
    },
}

LARGEST_BYTES = {"short": 256 * 1024, "full": 8 * 1024 * 1024}
# Without -n, NetPIPE repeats each size for 0.3 s. Its timer counts whole microseconds.
REPETITIONS = {"short": "-n 25 -p 0", "full": "-n 50"}
PATTERNS = {"pingpong": "", "streaming": "-s", "bidirectional": "-2 -a", "integrity": "-i"}


@rfm.simple_test
class netpipe(BenchmarkCheck):
    descr = "Put, get and MPI between two nodes: ping-pong, streaming and both ways"

    mode = parameter(["SN"])
    num_tasks = 2
    is_for_host = False

    def options(self) -> str:
        return f"{SIZES[self.size]} {EFFORTS[self.spec.clock][self.size]}"

    def judge(self, output: Output) -> None:
        require_all(
            catalogue.NETPIPE_TESTS, (timing.text("test") for timing in output.all("timing"))
        )

    def headlines(self, found: list[Measurement]) -> dict[str, list[Measurement]]:
        sizes = sorted(sample.message_bytes or 0 for sample in found)
        return {
            f"{transport}_{name}": [
                sample
                for sample in found
                if (sample.case, sample.metric) == (f"{transport}-pingpong", metric)
                and sample.message_bytes == size
            ]
            for transport in catalogue.NETPIPE_TRANSPORTS
            for name, metric, size in (
                ("latency", "time", sizes[0]),
                ("bandwidth", "bandwidth", sizes[-1]),
            )
        }

    def figures_of_machine(self) -> list[Measurement]:
        """The bandwidth of the narrowest of the two NICs and the link between them."""
        if self.spec.clock != "exact":
            return []
        model, nodes = self.spec.hardware, self.spec.nodes
        nics = (model.node_settings(nid)["injection_mb_per_s"] for nid in range(nodes))
        rate = min(model.fabric_settings(nodes)["link_mb_per_s"], *nics)
        return [Measurement(schema.CLOCK_CASE, schema.MODELLED_BANDWIDTH, "MB/s", "higher", rate)]


@rfm.simple_test
class npmpi(BuiltCheck):
    descr = "NetPIPE 3.7.2's NPmpi, unmodified, between two nodes"

    mode = parameter(["SN"])
    pattern = parameter(PATTERNS)
    num_tasks = 2
    family = "netpipe"
    recipe = built.NETPIPE

    @property
    def variant(self) -> str:
        return self.pattern

    def options(self) -> str:
        largest = LARGEST_BYTES[self.size]
        if self.pattern == "integrity":
            return f"-i -n 2 -u {largest}"
        return f"{PATTERNS[self.pattern]} {REPETITIONS[self.size]} -u {largest}"

    def report(self, record: session.Job) -> bytes:
        """It names the pattern on standard output, and gives the figures on standard error."""
        return b"".join(record.collect())

    def expected(self) -> list[tuple[str, int]]:
        return [(f"mpi-{self.pattern}", size) for size in (1, LARGEST_BYTES[self.size])]

    def measure(self, record: session.Job) -> list[Measurement]:
        if self.pattern != "integrity":
            return super().measure(record)
        record.version = self.version
        report = self.report(record)
        begun, passed = report.count(b" times -->"), report.count(b"Integrity check passed")
        require(0 < begun == passed, f"{passed} of {begun} sizes passed the integrity check")
        return [Measurement("mpi-integrity", "sizes_checked", "1", "higher", passed)]

    def headlines(self, found: list[Measurement]) -> dict[str, list[Measurement]]:
        case = f"mpi-{self.pattern}"
        return {
            "time": chosen(found, case, "time", 1),
            "bandwidth": chosen(found, case, "bandwidth", LARGEST_BYTES[self.size]),
        }
