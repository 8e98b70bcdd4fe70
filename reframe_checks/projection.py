"""What `cnw project` works from, and the jobs against which it is validated."""

from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import NamedTuple

import reframe as rfm
from reframe.core.builtins import parameter, run_after

from cnw.checks import session
from cnw.checks.base import BenchmarkCheck, program_named
from cnw.projection.costs import Costs
from cnw.projection.inputs import HOP_CASE
from cnw.projection.noise import Trace
from cnw.projection.timeline import read_timeline
from cnw.projection.validation import QUIET
from cnw.results.catalogue import PROJECTED_PROXIES
from cnw.results.output import Output
from cnw.results.schema import CLOCK_CASE, Measurement

LOGGP = "--max-bytes 512K --samples 3 --repetitions 6"
THRESHOLD_NS = {"wall": 1000, "exact": 100}

# Small enough that 32 nodes are quick. The projection does not predict a solver's iterations, so
# these take as many as the largest machine needs.
SMALL_PROBLEMS = {
    "cth": "--edge 8 --materials 3 --steps 4",
    "partisn": "--edge 6 --angles 3 --steps 1 --least-iterations 56",
    "pop": "--edge 12 --levels 3 --steps 1 --least-iterations 76",
}
NOISES = ("2kHz:25us", "10kHz:2.5us")
JOBS_BY_NODES = {2: 6, 4: 3, 8: 2, 16: 1, 32: 1}
"""For each noise, with a seed each. On few nodes it matters much whose detours coincide."""
MOST_SHORT_NODES = 8


class Part(NamedTuple):
    name: str
    """Begins the `case` of its rows."""
    benchmark: str
    ranks: int
    options: str
    noise: str = QUIET
    phase: int = 0

    def __str__(self) -> str:
        return f"{self.name}-{self.ranks}ranks-{self.phase}".replace("/", "-").replace(":", "-")


class PartCheck(BenchmarkCheck):
    """A subclass has the parameter `part`."""

    mode = parameter(["SN"])
    is_for_host = False

    @run_after("init")
    def take_part(self) -> None:
        self.variant, self.num_tasks = str(self.part), self.part.ranks

    def locate(self) -> Path:
        return program_named(self.part.benchmark)

    def options(self) -> str:
        threshold = f" --threshold-ns {THRESHOLD_NS[self.spec.clock]}"
        return str(self.part.options + threshold * (self.part.benchmark == "selfish"))

    def judge(self, output: Output) -> None:
        if output.benchmark == "selfish":
            Trace.of_selfish(output)
        elif output.benchmark == "loggp":
            Costs.of_loggp(output, 0)
        elif "--timeline" in self.part.options:
            read_timeline(output)

    def measure(self, record: session.Job) -> list[Measurement]:
        """A trace stays in the raw output alone."""
        return [
            replace(each, case=f"{self.part.name}/{each.case}".rstrip("/"))
            for each in super().measure(record)
            if each.start_ns is None
        ]

    def figures_of_machine(self) -> list[Measurement]:
        hop_ns = self.spec.hardware.parameters["hop_ns"].value
        return [Measurement(CLOCK_CASE, HOP_CASE, "ns", "lower", hop_ns)] if self.seed else []

    def headlines(self, found: list[Measurement]) -> dict[str, list[Measurement]]:
        return {"first": found[:1]}


@rfm.simple_test
class projection_inputs(PartCheck):
    descr = "Each kernel's noise, its message costs, and the phases of three proxies"

    part = parameter(
        [
            Part("selfish", "selfish", 1, "--duration-ms 400"),
            Part("loggp", "loggp", 2, LOGGP),
            *(Part(each, each, 4, "--size emulated --timeline on") for each in PROJECTED_PROXIES),
        ],
        fmt=Part.__str__,
    )
    effort = 2.0


def _trial_parts() -> list[Part]:
    parts = [Part("loggp", "loggp", 2, LOGGP)]
    parts += [Part(f"selfish/{each}", "selfish", 1, "--duration-ms 10", each) for each in NOISES]
    for proxy, problem in SMALL_PROBLEMS.items():
        parts.append(Part(f"timeline/{proxy}", proxy, 4, f"{problem} --timeline on"))
        for nodes, noise in product(JOBS_BY_NODES, (QUIET, *NOISES)):
            part = Part(f"trial/{proxy}/{noise}", proxy, nodes, problem, noise)
            jobs = 1 if noise == QUIET else JOBS_BY_NODES[nodes]
            parts += [part._replace(phase=phase) for phase in range(jobs)]
    return parts


@rfm.simple_test
class projection_trials(PartCheck):
    descr = "Small problems on 2 to 32 nodes of CNW, in peace and with injected noise"

    part = parameter(_trial_parts(), fmt=Part.__str__)
    node_megabytes = 256
    effort = 0.5

    @run_after("init")
    def choose_cases(self) -> None:
        """Further seeds would only repeat the phases."""
        is_further = self.part.noise in NOISES[1:] or self.part.ranks > MOST_SHORT_NODES
        is_spared = self.size == "short" and is_further
        self.valid_systems = ["%os=cnw"] if self.seed == 1 and not is_spared else []
        self.valid_prog_environs = ["gp"]
        self.seed = 1 + self.part.phase

    def yod_options(self) -> list[str]:
        return [] if self.part.noise == QUIET else ["-noise", self.part.noise]
