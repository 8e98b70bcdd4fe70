"""The collectives that MPI_COLL_OPT_ON makes aware of nodes, timed with it and without."""

from dataclasses import replace
from pathlib import Path

import reframe as rfm
from reframe.core.builtins import parameter, run_after

from cnw.checks import session
from cnw.checks.base import program_named
from cnw.checks.choices import MOST_NODES
from cnw.checks.sparing import SparingCheck, by_case
from cnw.checks.verdicts import require_all
from cnw.results.catalogue import NODE_AWARE_SUFFIX, NODE_AWARE_TESTS, RANKS_PER_NODE
from cnw.results.output import Output
from cnw.results.schema import Measurement

NODES = {"short": 2, "full": MOST_NODES}
SIZES = {"short": "--max-bytes 4K --step 8", "full": "--max-bytes 256K --step 8"}
EFFORTS = {"wall": "--samples 6 --budget-ms 20", "exact": "--samples 1 --repetitions 8"}
HEADLINE_BYTES = 8


@rfm.simple_test
class collectives(SparingCheck):
    descr = "Barrier, Bcast, Reduce and Allreduce, with MPI_COLL_OPT_ON and without"

    mode = parameter(["VN2", "VN4"])
    aware = parameter(["off", "on"])
    is_for_host = False

    @run_after("init")
    def fill_nodes(self) -> None:
        self.num_tasks = NODES.get(self.size, MOST_NODES) * RANKS_PER_NODE[self.mode]
        self.variant = self.aware
        self.env_vars["MPI_COLL_OPT_ON"] = int(self.aware == "on")

    def locate(self) -> Path:
        return program_named("pallas")

    def options(self) -> str:
        """Repetitions are kept apart, or a Bcast's would overlap and hide its latency."""
        tests = " ".join(NODE_AWARE_TESTS)
        return f"{tests} --isolated 1 {SIZES[self.size]} {EFFORTS[self.spec.clock]}"

    def judge(self, output: Output) -> None:
        require_all(NODE_AWARE_TESTS, (timing.text("test") for timing in output.all("timing")))

    def measure(self, record: session.Job) -> list[Measurement]:
        suffix = NODE_AWARE_SUFFIX if self.aware == "on" else ""
        return [replace(each, case=each.case + suffix) for each in super().measure(record)]

    def headlines(self, found: list[Measurement]) -> dict[str, list[Measurement]]:
        return by_case([each for each in found if each.message_bytes in (None, HEADLINE_BYTES)])
