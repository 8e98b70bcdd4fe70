"""The part that every check shares: its machine, its launch, its sanity and its results."""

import math
import shlex
from collections.abc import Iterable
from pathlib import Path
from statistics import median
from typing import Any

import reframe as rfm
import reframe.utility.sanity as sn
from reframe.core.builtins import parameter, run_after, run_before, sanity_function, variable
from reframe.core.exceptions import SanityError

from cnw import paths
from cnw.checks import session
from cnw.checks.backends import YodLauncher
from cnw.checks.choices import MOST_NODES
from cnw.errors import CnwError
from cnw.results import parsers, provenance, schema
from cnw.results.output import Output, read_output
from cnw.results.schema import Measurement
from cnw.results.simulation import read_simulation

PROGRAMS = paths.LIBEXEC / "benchmarks"
RANKS = 4
DECIMALS = 3


class BenchmarkCheck(rfm.RunOnlyRegressionTest):
    """Runs the benchmark that the subclass is named after, by default with 4 ranks in each mode."""

    mode = parameter(schema.RANKS_PER_NODE)
    if session.current().choices.is_exact:
        seed = parameter(range(1, session.current().choices.seeds + 1))
    else:
        seed = None
    size = variable(str, value="full")

    valid_systems: list[str] = ["*"]
    valid_prog_environs: list[str] = ["*"]
    sourcesdir = None
    time_limit = "60m"
    num_tasks = RANKS
    variant = ""  # tells a further case's raw output from the usual one's

    def options(self) -> str:
        """The benchmark's options, for this case's clock and size."""
        raise NotImplementedError

    def judge(self, output: Output) -> None:
        """Raise SanityError unless the output holds all that it should."""
        raise NotImplementedError

    def headlines(self, found: list[Measurement]) -> dict[str, list[Measurement]]:
        """The samples whose medians ReFrame shows and logs as performance variables."""
        raise NotImplementedError

    def figures_of_machine(self) -> list[Measurement]:
        """What the report needs to know of the machine, to set the job's figures against."""
        return []

    def modes_that_fit(self) -> list[str]:
        """From the emptiest to the fullest."""
        spec = session.current().choices.spec("cnw", MOST_NODES)
        cores = min(map(spec.cores_of, range(spec.nodes)))
        return [mode for mode, ranks in schema.RANKS_PER_NODE.items() if ranks <= cores]

    @run_after("init")
    def fit_machine(self) -> None:
        if self.mode not in self.modes_that_fit():
            self.valid_systems = []
        # ReFrame limits jobs by partition, except that all local jobs share the host's limit.
        self.local = session.current().choices.is_exact

    @run_after("setup")
    def describe_job(self) -> None:
        self.num_tasks_per_node = schema.RANKS_PER_NODE[self.mode]
        self._nodes = math.ceil(self.num_tasks / self.num_tasks_per_node)
        self.spec = session.current().choices.spec(self.current_partition.extras["os"], self._nodes)
        self.program = PROGRAMS / type(self).__name__
        self.executable = shlex.quote(str(self.program))
        self.executable_opts[:0] = self.options().split()
        self.job.launcher = YodLauncher()
        self.job.launcher.options += [
            *("-target", self.spec.os),
            *("-portals", self.current_environ.name),
            *("-clock", self.spec.clock),
            *(("-seed", str(self.seed)) if self.seed else ()),
        ]

    @run_before("run")
    def prepare_machine(self) -> None:
        if self.is_dry_run():
            return
        try:
            paths.built(self.program)
            status = self._find_machine()
        except CnwError as error:
            raise SanityError(str(error)) from None
        self._enrol(status)

    @sanity_function
    def passes(self) -> bool:
        record = self._record
        record.exit_status = self.job.exitcode
        standard_output, standard_error = record.collect()
        record.simulation = read_simulation(standard_error)
        require(self.job.exitcode == 0, f"the job ended with status {self.job.exitcode}")
        ran_with = record.simulation.seed if record.simulation else None
        require(ran_with == self.seed, "yod did not keep the clock and seed that were asked for")
        try:
            output = read_output(standard_output)
            found = parsers.measurements(output)
            self._judge_placement(output)
            self.judge(output)
        except CnwError as error:
            raise SanityError(str(error)) from None
        record.measurements = found + self.figures_of_machine()
        self._publish(found)
        return True

    def _find_machine(self) -> dict[str, Any]:
        machines = session.current().machines
        if machines.must_boot(self.spec):
            self.logger.info(f"[   BOOT   ] {self.spec.os}: {self.spec.shape}, wall clock")
        place = machines.provide(self.spec, Path(self.stagedir))
        self.job.launcher.options += ["-machine", shlex.quote(place.name)]
        return place.status

    def _enrol(self, status: dict[str, Any]) -> None:
        partition, portals = self.current_partition, self.current_environ.name
        seed = f"seed{self.seed}" if self.seed else ""
        words = self.program.name, self.variant, self.mode, partition.name, portals, seed
        self._record = session.Job(
            name="-".join(filter(None, words)),
            program=self.program.name,
            sha256=provenance.sha256(self.program),
            command=" ".join([self.program.name, *self.executable_opts]),
            partition=partition.name,
            machine=status,
            seed=self.seed,
            portals=portals,
            pages=partition.extras["pages"],
            ranks=self.num_tasks,
            ranks_per_node=self.num_tasks_per_node,
            files=(Path(self.stagedir, self.job.stdout), Path(self.stagedir, self.job.stderr)),
        )
        session.current().add(self._record)

    def _judge_placement(self, output: Output) -> None:
        """The job proves from inside that it had the nodes of its mode, and a core a rank."""
        self._record.placement = [place.fields for place in output.all("place")]
        cores = {(place.text("node"), place.text("core")) for place in output.all("place")}
        nodes = {node for node, _ in cores}
        require(
            len(cores) == self.num_tasks and len(nodes) == self._nodes,
            f"the ranks ran on {len(cores)} cores of {len(nodes)} nodes, which is not {self.mode}",
        )

    def _publish(self, found: list[Measurement]) -> None:
        label = schema.kind_label(self._record.kind, self._record.indicative)
        self.perf_variables = {
            name: sn.make_performance_function(
                sn.defer(round(median(sample.value for sample in samples), DECIMALS)),
                f"{samples[0].unit} ({label})",
            )
            for name, samples in self.headlines(found).items()
            if samples
        }


def require(condition: bool, complaint: str) -> None:
    if not condition:
        raise SanityError(complaint)


def require_all(expected: Iterable[object], found: Iterable[object]) -> None:
    missing = sorted(map(str, set(expected) - set(found)))
    require(not missing, f"the output has no result for {', '.join(missing)}")
