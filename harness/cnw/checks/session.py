"""One session of ReFrame: its choices, its machines, and the jobs that will make up its run."""

import shlex
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from cnw import spack
from cnw.checks.choices import Choices
from cnw.checks.machines import Machines
from cnw.errors import UsageError
from cnw.results import folders, provenance, schema
from cnw.results.schema import Measurement, Row
from cnw.results.simulation import Simulation


@dataclass
class Job:
    """A job that was started. It has measurements only once it has passed its check."""

    name: str
    program: str
    sha256: str
    command: str
    partition: str
    machine: dict[str, Any]
    portals: str
    pages: str
    ranks: int
    ranks_per_node: int
    files: tuple[Path, Path]
    seed: int | None = None
    exit_status: int | None = None
    simulation: Simulation | None = None
    placement: list[dict[str, str]] = field(default_factory=list)
    measurements: list[Measurement] = field(default_factory=list)
    streams: tuple[bytes, ...] = ()
    executable: Path | None = None
    version: str | None = None
    """Of an outside program."""
    spack_spec: dict[str, Any] | None = None
    """The concrete spec of a program that Spack built, as its spec.json has it."""
    kept_files: list[Path] = field(default_factory=list)
    kept: dict[str, bytes] = field(default_factory=dict)
    """Those of them that the job left, by name."""

    @property
    def binary(self) -> str:
        return self.executable.name if self.executable else self.program

    @property
    def kind(self) -> str:
        return schema.KIND_OF_CLOCK[self.machine["clock"]]

    @property
    def indicative(self) -> str:
        return schema.indicative(self.machine)

    def collect(self) -> tuple[bytes, ...]:
        """Return standard output and error, and keep all files, since ReFrame removes them."""
        if not self.streams:
            self.streams = tuple(file.read_bytes() if file.exists() else b"" for file in self.files)
            self.kept = {file.name: file.read_bytes() for file in self.kept_files if file.exists()}
        return self.streams

    def raw(self) -> dict[str, bytes]:
        streams = dict(zip(("out", "err"), self.collect(), strict=True))
        return {f"{self.name}.{suffix}": data for suffix, data in (streams | self.kept).items()}

    def rows(self, run: str) -> Iterator[Row]:
        shared: Row = {
            "source": run,
            "table": self.program,
            "machine": f"qemu-{self.machine['accelerator']}",
            "benchmark": self.program,
            "os": self.machine["os"],
            "portals": self.portals,
            "pages": self.pages,
            "ranks": self.ranks,
            "ranks_per_node": self.ranks_per_node,
            "kind": self.kind,
            "indicative": self.indicative,
            "job": self.name,
            "seed": self.seed,
        }
        of_clock = self.simulation.measurements() if self.simulation and self.measurements else []
        return (shared | asdict(measurement) for measurement in [*self.measurements, *of_clock])

    def described(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "machine": self.partition,
            "command": self.command,
            "passed": bool(self.measurements),
            "exit_status": self.exit_status,
            "placement": self.placement,
            "seed": self.seed,
            **({"spack_hash": spack.hash_of(self.spack_spec)} if self.spack_spec else {}),
            **(self.simulation._asdict() if self.simulation else {}),
        }


class Session:
    def __init__(self, arguments: Sequence[str], choices: Choices) -> None:
        self.choices = choices
        self.machines = Machines()
        self.folder: Path | None = None
        self.absent: dict[str, str] = {}
        """For each check that was skipped, how to provide its program."""
        self.answers: dict[str, tuple[str, dict[str, float]]] = {}
        """For each problem that a proxy has solved, the first job to do so and its answers."""
        self._arguments = arguments
        self._started = datetime.now(UTC)
        self._host = provenance.host()
        self._jobs: list[Job] = []

    def add(self, job: Job) -> None:
        """Count a job in. It gains a number, which keeps repeats of one case apart."""
        job.name = f"{len(self._jobs) + 1:02}-{job.name}"
        self._jobs.append(job)

    def save(self) -> None:
        if not self._jobs:
            return
        name = folders.run_name(self._started)
        rows = [row for job in self._jobs for row in job.rows(name)]
        raw = {file: data for job in self._jobs for file, data in job.raw().items()}
        self.folder = folders.write_run(name, self._manifest(), rows, raw)

    def _manifest(self) -> dict[str, Any]:
        return {
            "started": self._started.isoformat(timespec="seconds"),
            "command": shlex.join(["reframe", *self._arguments]),
            **provenance.checkout(),
            "host": self._host,
            "compiler": provenance.compiler(),
            "binaries": {job.binary: job.sha256 for job in self._jobs},
            "outside_programs": {
                job.binary: {"path": str(job.executable), "version": job.version}
                for job in self._jobs
                if job.version
            },
            "spack_specs": {
                spack.hash_of(job.spack_spec): job.spack_spec
                for job in self._jobs
                if job.spack_spec
            },
            "machines": {job.partition: job.machine for job in self._jobs},
            "skipped": self.absent,
            "jobs": [job.described() for job in self._jobs],
        }


_open: list[Session] = []


@contextmanager
def opened(arguments: Sequence[str], choices: Choices) -> Iterator[Session]:
    """Hold a session open. However it ends, its jobs are saved and its machine is removed."""
    session = Session(arguments, choices)
    _open.append(session)
    try:
        yield session
    finally:
        _open.pop()
        try:
            session.save()
        finally:
            session.machines.remove()


def current() -> Session:
    if not _open:
        raise UsageError("these checks run through build/bin/reframe, which boots their machines")
    return _open[-1]
