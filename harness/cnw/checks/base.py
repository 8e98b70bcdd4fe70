"""The part that every check shares: its machine, its launch, its sanity and its results."""

import shlex
from collections.abc import Iterable
from pathlib import Path
from statistics import median

import reframe as rfm
import reframe.utility.sanity as sn
from reframe.core.builtins import parameter, run_after, run_before, sanity_function, variable
from reframe.core.exceptions import SanityError

from cnw import paths
from cnw.checks import session
from cnw.errors import CnwError
from cnw.machine import Spec
from cnw.results import parsers, provenance, schema
from cnw.results.output import Output, read_output
from cnw.results.schema import Measurement

PROGRAMS = paths.LIBEXEC / "benchmarks"
RANKS = 4
DECIMALS = 3


class BenchmarkCheck(rfm.RunOnlyRegressionTest):
    """Runs the benchmark that the subclass is named after, with four ranks in each mode."""

    mode = parameter(schema.RANKS_PER_NODE)
    size = variable(str, value="full")

    valid_systems: list[str] = ["+wall"]
    valid_prog_environs: list[str] = ["*"]
    sourcesdir = None
    time_limit = "20m"

    def options(self) -> dict[str, str]:
        """The benchmark's options for each size."""
        raise NotImplementedError

    def judge(self, output: Output) -> None:
        """Raise SanityError unless the output holds all that it should."""
        raise NotImplementedError

    def headlines(self, found: list[Measurement]) -> dict[str, list[Measurement]]:
        """The samples whose medians ReFrame shows and logs as performance variables."""
        raise NotImplementedError

    @run_after("setup")
    def describe_job(self) -> None:
        self.spec = Spec(**self.current_partition.extras["machine"])
        self.num_tasks = min(RANKS, self.spec.nodes * self.spec.cores)
        self.num_tasks_per_node = schema.RANKS_PER_NODE[self.mode]
        self.program = PROGRAMS / type(self).__name__
        self.executable = shlex.quote(str(self.program))
        self.executable_opts[:0] = self.options()[self.size].split()
        self.job.launcher.options += [
            *("-target", self.spec.os),
            *("-portals", self.current_environ.name),
            *("-clock", self.spec.clock),
        ]

    @run_before("run")
    def prepare_machine(self) -> None:
        if self.is_dry_run():
            return
        try:
            paths.built(self.program)
            self._boot()
        except CnwError as error:
            raise SanityError(str(error)) from None
        self._enrol()

    @sanity_function
    def passes(self) -> bool:
        record = self._record
        record.exit_status = self.job.exitcode
        standard_output, _ = record.collect()
        require(self.job.exitcode == 0, f"the job ended with status {self.job.exitcode}")
        try:
            output = read_output(standard_output)
            found = parsers.measurements(output)
            self._judge_placement(output)
            self.judge(output)
        except CnwError as error:
            raise SanityError(str(error)) from None
        record.measurements = found
        self._publish(found)
        return True

    def _boot(self) -> None:
        machine = session.current().machine
        if not machine.serves(self.spec):
            shape = f"{self.spec.shape}, {self.spec.clock} clock"
            self.logger.info(f"[   BOOT   ] {self.spec.os}: {shape}")
            machine.boot(self.spec)
        self.job.launcher.options += ["-machine", machine.name]

    def _enrol(self) -> None:
        partition, portals = self.current_partition, self.current_environ.name
        self._record = session.Job(
            name="-".join([self.program.name, self.mode, partition.name, portals]),
            program=self.program.name,
            sha256=provenance.sha256(self.program),
            command=" ".join([self.program.name, *self.executable_opts]),
            partition=partition.name,
            machine=session.current().machine.status,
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
            len(cores) == self.num_tasks == len(nodes) * self.num_tasks_per_node,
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
