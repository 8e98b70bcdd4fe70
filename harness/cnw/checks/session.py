"""One session of ReFrame: its choices, its machines, and the jobs that will make up its run."""

import shlex
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from cnw import spack
from cnw.checks import draft
from cnw.checks.choices import Choices
from cnw.checks.draft import Draft, Entry
from cnw.checks.machines import Machines
from cnw.errors import UsageError
from cnw.results import folders, provenance, schema
from cnw.results.schema import Measurement, Row
from cnw.results.simulation import Simulation
from cnw.results.witness import Witness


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
    case: str = ""
    """Its name in ReFrame."""
    seed: int | None = None
    exit_status: int | None = None
    simulation: Simulation | None = None
    placement: list[dict[str, str]] = field(default_factory=list)
    witnesses: list[Witness] = field(default_factory=list)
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
            "machine": schema.machine_name(self.machine),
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
            "witnesses": [each._asdict() for each in self.witnesses],
            "seed": self.seed,
            **({"spack_hash": spack.hash_of(self.spack_spec)} if self.spack_spec else {}),
            **(self.simulation._asdict() if self.simulation else {}),
        }

    def entry(self, run: str) -> Entry:
        outside = {"path": str(self.executable), "version": self.version}
        spec = self.spack_spec
        facts: dict[str, dict[str, Any]] = {
            "binaries": {self.binary: self.sha256},
            "outside_programs": {self.binary: outside} if self.version else {},
            "spack_specs": {spack.hash_of(spec): spec} if spec else {},
            "machines": {self.partition: self.machine},
        }
        programs = {str(self.executable): self.sha256}
        return Entry(self.case, self.described(), list(self.rows(run)), self.raw(), facts, programs)


class Session:
    def __init__(
        self, arguments: Sequence[str], choices: Choices, program: str = "reframe"
    ) -> None:
        self.choices = choices
        self.is_dry_run = "--dry-run" in arguments
        self.machines = Machines()
        self.folder: Path | None = None
        self.absent: dict[str, str] = {}
        """For each check that was skipped, how to provide its program."""
        self.answers: dict[str, tuple[str, dict[str, float]]] = {}
        """For each problem that a proxy has solved, the first job to do so and its answers."""
        started = datetime.now(UTC)
        self._name = folders.run_name(started)
        self._about = provenance.about(started, shlex.join([program, *arguments]))
        self._jobs: list[Job] = []
        self._earlier: list[Entry] = []
        self._draft: Draft | None = None
        self._terms: dict[str, str] = {}

    @property
    def passed_earlier(self) -> set[str]:
        return {entry.case for entry in self._earlier if entry.described["passed"]}

    def resume(self, kept: Draft, settings: str) -> None:
        """Go on with the draft's run, if nothing has changed. From now on, keep each job in it."""
        self._draft, self._terms = kept, {"binaries": draft.binaries(), "settings": settings}
        head, entries = kept.read()
        changed = [name for name, key in self._terms.items() if head.get(name) != key]
        if entries and not changed and draft.are_unchanged(entries):
            self._name, self._earlier = head["name"], entries
            self._about = provenance.continued(head["about"], self._about)
            self.answers = head["answers"]
            print(f"Going on with run {self._name}: {len(self.passed_earlier)} cases have passed.")
            return
        if entries:
            _write(head["name"], head["about"], entries)
            what = " and ".join(changed) or "binaries"
            print(f"Starting a new run, since the {what} are not those of {head['name']}.")
        kept.clear()

    def add(self, job: Job) -> None:
        """Count a job in. It gains a number, which keeps repeats of one case apart."""
        numbers = (int(entry.described["name"].partition("-")[0]) for entry in self._earlier)
        job.name = f"{max(numbers, default=0) + len(self._jobs) + 1:02}-{job.name}"
        self._jobs.append(job)

    def finish(self, job: Job) -> None:
        """The job has been judged."""
        if self._draft:
            head = {"name": self._name, "about": self._about, "answers": self.answers}
            self._draft.write_head(head | self._terms)
            self._draft.write(job.entry(self._name))

    def save(self) -> None:
        if entries := [*self._earlier, *(job.entry(self._name) for job in self._jobs)]:
            self.folder = _write(self._name, self._about | {"skipped": self.absent}, entries)


def _write(name: str, about: dict[str, Any], entries: Sequence[Entry]) -> Path:
    manifest = dict(about)
    for entry in entries:
        for table, facts in entry.facts.items():
            manifest.setdefault(table, {}).update(facts)
    passed = {entry.case for entry in entries if entry.case and entry.described["passed"]}
    manifest["jobs"] = [
        entry.described | ({"passed_later": True} if is_mended else {})
        for entry in entries
        for is_mended in [entry.case in passed and not entry.described["passed"]]
    ]
    rows = [row for entry in entries for row in entry.rows]
    raw = {file: data for entry in entries for file, data in entry.raw.items()}
    return folders.write_run(name, manifest, rows, raw)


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
        raise UsageError("these checks run through `cnw reframe`, which boots their machines")
    return _open[-1]
