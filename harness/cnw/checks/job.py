"""The part that every check shares: its machine, its launch, its sanity and its results."""

import shlex
from dataclasses import replace
from pathlib import Path
from statistics import median
from typing import Any

import reframe as rfm
import reframe.utility.sanity as sn
from reframe.core.builtins import parameter, run_after, run_before, sanity_function, variable

from cnw import paths
from cnw.checks import layouts, session
from cnw.checks.backends import YodLauncher
from cnw.checks.choices import MOST_NODES
from cnw.checks.verdicts import failing_the_case, require
from cnw.results import provenance, schema
from cnw.results.schema import Measurement
from cnw.results.simulation import read_simulation

RANKS = 4
DECIMALS = 3
LOAD_FILE = "job.load"
MIXED_MACHINE_FILE = "mixed.toml"


class JobCheck(rfm.RunOnlyRegressionTest):
    """Runs one job under yod, by default with 4 ranks in each mode."""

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
    scale = ""  # and likewise a further number of ranks or size of page
    family = ""  # a second name that selects the check
    kept_files: tuple[str, ...] = ()  # which the job writes in its folder, and the run keeps

    def locate(self) -> Path:
        """The program to run."""
        raise NotImplementedError

    def options(self) -> str:
        """The program's options, for this case's clock and size."""
        raise NotImplementedError

    def inputs(self) -> dict[str, str]:
        """The text of each file that the job finds in its folder. The run keeps them."""
        return {}

    def yod_options(self) -> list[str]:
        """Any beyond those that choose the machine and place the ranks."""
        return []

    def measure(self, record: session.Job) -> list[Measurement]:
        """The figures of a job that ended well. Raises SanityError unless all are there."""
        raise NotImplementedError

    def headlines(self, found: list[Measurement]) -> dict[str, list[Measurement]]:
        """The samples whose medians ReFrame shows and logs as performance variables."""
        raise NotImplementedError

    def figures_of_machine(self) -> list[Measurement]:
        """What the report needs to know of the machine, to set the job's figures against."""
        return []

    def page_size(self) -> str:
        """The kernel's usual one."""
        return str(self.current_partition.extras["pages"])

    def modes_that_fit(self) -> list[str]:
        """From the emptiest to the fullest."""
        spec = session.current().choices.spec("cnw", MOST_NODES)
        cores = min(map(spec.cores_of, range(spec.nodes)))
        return [mode for mode, ranks in schema.RANKS_PER_NODE.items() if ranks <= cores]

    @property
    def layout(self) -> layouts.Layout:
        return layouts.Layout(self.mode, self.num_tasks)

    @run_after("init")
    def fit_machine(self) -> None:
        if self.mode not in (*self.modes_that_fit(), layouts.MIXED):
            self.valid_systems = []
        # ReFrame limits jobs by partition, except that all local jobs share the host's limit.
        self.local = session.current().choices.is_exact

    @run_after("setup")
    def describe_job(self) -> None:
        self.num_tasks_per_node = self.layout.ranks_per_node
        with failing_the_case():
            self._choose_machine()
            self.program = self.locate()
        self.executable = shlex.quote(str(self.program))
        self.executable_opts[:0] = self.options().split()
        has_other_pages = self.page_size() != self.current_partition.extras["pages"]
        self.job.launcher = YodLauncher()
        self.job.launcher.options += [
            *("-target", self.spec.os),
            *("-portals", self.current_environ.name),
            *("-clock", self.spec.clock),
            *(("-seed", str(self.seed)) if self.seed else ()),
            *(("-small_pages",) if has_other_pages else ()),
            *map(shlex.quote, self.yod_options()),
        ]

    @run_before("run")
    def prepare_machine(self) -> None:
        inputs = self.inputs()
        command = " ".join([self.program.name, *self.executable_opts])
        if self.layout.is_mixed:
            line = " ".join([self.executable, *self.executable_opts])
            inputs[LOAD_FILE] = self.layout.load_file(line)
            self.executable, self.executable_opts[:] = "-F", [LOAD_FILE]
        with failing_the_case():
            for name, text in inputs.items():
                Path(self.stagedir, name).write_text(text)
            if not self.is_dry_run():
                paths.built(self.program)
                self._enrol(command, self._find_machine(), [*inputs, *self.kept_files])

    @sanity_function
    def passes(self) -> bool:
        record = self._record
        record.exit_status = self.job.exitcode
        _, standard_error = record.collect()
        record.simulation = read_simulation(standard_error)
        require(
            self.job.exitcode == 0,
            f"the job ended with status {self.job.exitcode}{_yods_reason(standard_error)}",
        )
        ran_with = record.simulation.seed if record.simulation else None
        require(ran_with == self.seed, "yod did not keep the clock and seed that were asked for")
        with failing_the_case():
            found = self.measure(record)
        record.measurements = found + self.figures_of_machine()
        self._publish(found)
        return True

    def _choose_machine(self) -> None:
        os = self.current_partition.extras["os"]
        self.spec = session.current().choices.spec(os, self.layout.nodes)
        if self.layout.is_mixed:
            file = Path(self.stagedir, MIXED_MACHINE_FILE)
            file.write_text(layouts.mixed_machine(self.spec.hardware))
            self.spec = replace(self.spec, model=str(file))

    def _find_machine(self) -> dict[str, Any]:
        machines = session.current().machines
        if machines.must_boot(self.spec):
            self.logger.info(f"[   BOOT   ] {self.spec.os}: {self.spec.shape}, wall clock")
        place = machines.provide(self.spec, Path(self.stagedir))
        self.job.launcher.options += ["-machine", shlex.quote(place.name)]
        return place.status

    def _enrol(self, command: str, status: dict[str, Any], kept: list[str]) -> None:
        partition, portals = self.current_partition.name, self.current_environ.name
        seed = f"seed{self.seed}" if self.seed else ""
        words = type(self).__name__, self.variant, self.mode, self.scale, partition, portals, seed
        self._record = session.Job(
            name="-".join(filter(None, words)),
            program=type(self).__name__,
            sha256=provenance.sha256(self.program),
            command=command,
            partition=f"{partition}-{self.mode}" if self.layout.is_mixed else partition,
            machine=status,
            seed=self.seed,
            portals=portals,
            pages=self.page_size(),
            ranks=self.num_tasks,
            ranks_per_node=self.num_tasks_per_node,
            files=(Path(self.stagedir, self.job.stdout), Path(self.stagedir, self.job.stderr)),
            executable=self.program,
            kept_files=[Path(self.stagedir, name) for name in kept],
        )
        session.current().add(self._record)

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


def _yods_reason(standard_error: bytes) -> str:
    """yod has the last word on a failure, apart from the exact clock's closing line."""
    for line in reversed(standard_error.splitlines()):
        if line.startswith(b"yod: ") and not read_simulation(line):
            return f": {line.removeprefix(b'yod: ').decode(errors='replace')}"
    return ""
