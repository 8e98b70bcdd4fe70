"""Latency and bandwidth between two nodes: Portals put and get, and MPI."""

import reframe as rfm
from reframe.core.builtins import parameter

from cnw.checks.base import BenchmarkCheck, require_all
from cnw.results import schema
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


@rfm.simple_test
class netpipe(BenchmarkCheck):
    descr = "Put, get and MPI between two nodes: ping-pong, streaming and both ways"

    mode = parameter(["SN"])
    num_tasks = 2

    def options(self) -> str:
        return f"{SIZES[self.size]} {EFFORTS[self.spec.clock][self.size]}"

    def judge(self, output: Output) -> None:
        require_all(schema.NETPIPE_TESTS, (timing.text("test") for timing in output.all("timing")))

    def headlines(self, found: list[Measurement]) -> dict[str, list[Measurement]]:
        sizes = sorted(sample.message_bytes or 0 for sample in found)
        return {
            f"{transport}_{name}": [
                sample
                for sample in found
                if (sample.case, sample.metric) == (f"{transport}-pingpong", metric)
                and sample.message_bytes == size
            ]
            for transport in schema.NETPIPE_TRANSPORTS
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
