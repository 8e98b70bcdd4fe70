"""The part that every check shares: its machine, its launch, its sanity and its results."""

import shlex
import textwrap
from dataclasses import replace
from pathlib import Path
from statistics import median
from typing import Any

import reframe as rfm
import reframe.utility.sanity as sn
from reframe.core.builtins import parameter, run_after, run_before, sanity_function, variable

from cnw import paths
from cnw.checks import host, layouts, proof, session, site, slurm
from cnw.checks.backends import YodLauncher
from cnw.checks.choices import MOST_NODES, Choices
from cnw.checks.tally import case_name
from cnw.checks.verdicts import failing_the_case, require
from cnw.files import sha256
from cnw.machine import variations
from cnw.results import catalogue, schema
from cnw.results.schema import Measurement
from cnw.results.simulation import read_simulation
from cnw.results.witness import read_witnesses
from cnw.units import MEGABYTE

RANKS = 4
DECIMALS = 3
LOAD_FILE = "job.load"
MIXED_MACHINE_FILE = "mixed.toml"


class JobCheck(rfm.RunOnlyRegressionTest):
    """Runs one job under yod, by default with 4 ranks in each mode."""

    mode = parameter(catalogue.RANKS_PER_NODE)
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
    model = ""  # a machine file that the check needs, whatever the session's is
    node_megabytes = 0  # for a job with more nodes than a host could give the usual memory
    is_for_host = True  # whether it makes sense on one node, without Portals
    is_for_cluster: bool | None = None  # and with another MPI, if that is not just when it does
    effort = 1.0  # the host's time for each rank, against a usual job's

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
        spec = self.choices.spec("cnw", MOST_NODES, self.model)
        cores = min(map(spec.cores_of, range(spec.nodes)))
        if self.choices.system == "cluster":
            cores = site.current().cores
        return [mode for mode, ranks in catalogue.RANKS_PER_NODE.items() if ranks <= cores]

    @property
    def layout(self) -> layouts.Layout:
        return layouts.Layout(self.mode, self.num_tasks)

    @property
    def choices(self) -> Choices:
        return session.current().choices

    @property
    def is_on_host(self) -> bool:
        return self.choices.is_host

    @property
    def has_kinds(self) -> bool:
        """Whether it gets a machine with nodes of two kinds."""
        return self.layout.is_mixed and not (self.choices.rack or self.choices.is_batch)

    @run_after("init")
    def fit_machine(self) -> None:
        if not self.is_on_host and self.mode not in (*self.modes_that_fit(), layouts.MIXED):
            self.valid_systems = []
        # ReFrame limits jobs by partition, except that all local jobs share the host's limit.
        self.local = self.choices.is_exact

    @run_after("init", always_last=True)
    def fit_system(self) -> None:
        if self.choices.system == "host":
            self._fit_host()
        elif self.choices.system == "cluster":
            fits = self.mode in self.modes_that_fit() and self.layout.nodes <= site.current().hosts
            makes_sense = self.is_for_host if self.is_for_cluster is None else self.is_for_cluster
            if not (fits and makes_sense):
                self.valid_systems = []
        elif self.choices.rack:
            self._fit_rack()

    def _fit_rack(self) -> None:
        """On Ethernet, AP takes a core."""
        if self.layout.nodes > self.choices.most_nodes:
            self.valid_systems = []
        if self.layout.ranks_per_node >= self.choices.spec("cnw", 1).cores_of(0):
            self.valid_prog_environs = ["gp"]

    def _fit_host(self) -> None:
        """The host is one node, so one mode stands for all, with no more ranks than it has."""
        modes = type(self).param_space["mode"]
        stands_for_all = self.mode == (host.mode() if host.mode() in modes else modes[0])
        self.mode, most = host.mode(), catalogue.RANKS_PER_NODE[host.mode()]
        if self.num_tasks == RANKS and not self.has_fixed_ranks():
            self.num_tasks = most
        if not (self.is_for_host and stands_for_all and self.num_tasks <= most):
            self.valid_systems = []

    def has_fixed_ranks(self) -> bool:
        """Whether the number of ranks is what the case is about."""
        return False

    @run_after("setup")
    def describe_job(self) -> None:
        self.num_tasks_per_node = self.layout.ranks_per_node
        with failing_the_case():
            self._choose_machine()
            self.program = self.locate()
        self.executable = shlex.quote(str(self.program))
        self.executable_opts[:0] = self.options().split()
        if self.choices.is_batch:
            self.postrun_cmds = [slurm.note_status()]
        if self.choices.system == "cluster" and (modules := site.current().modules):
            self.prerun_cmds = [shlex.join(["module", "load", *modules])]
        if self.choices.system == "slurm":
            with failing_the_case():
                self.prerun_cmds = slurm.before_yod(self.spec, self.layout.nodes)
        if self.is_on_host:
            return
        has_other_pages = self.page_size() != self.current_partition.extras["pages"]
        self.job.launcher = YodLauncher()
        self.job.launcher.options += [
            *("-target", self.spec.os),
            *("-portals", self.current_environ.name),
            *("-clock", self.spec.clock),
            *(("-kernel", shlex.quote(self.spec.kernel)) if self.spec.kernel else ()),
            "-witness",
            *(("-seed", str(self.seed)) if self.seed else ()),
            *(("-memory", f"{self.node_megabytes}M") if self.node_megabytes else ()),
            *(("-small_pages",) if has_other_pages else ()),
            *map(shlex.quote, self.yod_options()),
        ]

    @run_before("run")
    def prepare_machine(self) -> None:
        inputs = self.inputs()
        command = " ".join([self.program.name, *self.executable_opts])
        if self.layout.is_mixed:
            line = " ".join([self.executable, *self.executable_opts])
            inputs[LOAD_FILE] = self.layout.load_file(line, has_kinds=self.has_kinds)
            self.executable, self.executable_opts[:] = "-F", [LOAD_FILE]
        with failing_the_case():
            for name, text in inputs.items():
                Path(self.stagedir, name).write_text(text)
            if not self.is_dry_run():
                paths.built(self.program)
                self._enrol(command, self._find_machine(), [*inputs, *self.kept_files])

    @run_after("run")
    def show_script(self) -> None:
        if self.is_dry_run():
            script = Path(self.stagedir, self.job.script_filename).read_text()
            self.logger.info(textwrap.indent(script.strip(), "    "))

    @sanity_function
    def passes(self) -> bool:
        try:
            self._judge(self._record)
        finally:
            session.current().finish(self._record)
        return True

    def _judge(self, record: session.Job) -> None:
        record.exit_status = self.job.exitcode
        if self.choices.system == "slurm":
            record.machine = slurm.status_after(Path(self.stagedir)) or record.machine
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
        if proof.can_testify(self.program):
            self._require_proof(record, standard_error)
        record.measurements = found + self.figures_of_machine()
        if record.simulation and self.spec.hardware.has_node_model:
            record.measurements += [
                Measurement(schema.CLOCK_CASE, schema.NODE_MODEL, "1", "higher", 1)
            ]
        self._publish(found)

    def _require_proof(self, record: session.Job, standard_error: bytes) -> None:
        """The host's kernel and pages are whatever the ranks find."""
        record.witnesses = read_witnesses(standard_error)
        proof.require_places(record.witnesses, self.layout)
        if self.is_on_host:
            record.pages = record.witnesses[0].pages
        else:
            proof.require_kernel(record.witnesses, self.spec.os)
            proof.require_pages(record.witnesses, record.pages)

    def _choose_machine(self) -> None:
        os = "cnl" if self.is_on_host else self.current_partition.extras["os"]
        memory = self.node_megabytes * MEGABYTE or None
        self.spec = self.choices.spec(os, self.layout.nodes, self.model, memory)
        if self.has_kinds:
            file = Path(self.stagedir, MIXED_MACHINE_FILE)
            file.write_text(variations.with_cores(self.spec.hardware, layouts.CORES_OF_KIND))
            self.spec = replace(self.spec, model=str(file))

    def _find_machine(self) -> dict[str, Any]:
        if self.is_on_host:
            return slurm.cluster_status() if self.choices.is_batch else host.status()
        if self.choices.is_batch:
            return slurm.status_before(self.spec.os)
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
        machine = self.mode if self.has_kinds else self.model
        self._record = session.Job(
            name="-".join(filter(None, words)),
            program=type(self).__name__,
            sha256=sha256(self.program),
            command=command,
            partition="-".join(filter(None, (partition, machine))),
            case=case_name(self, self.current_partition, self.current_environ),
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
        if line.startswith((b"yod: ", b"cnw: ")) and not read_simulation(line):
            return f": {line.partition(b' ')[2].decode(errors='replace')}"
    return ""
