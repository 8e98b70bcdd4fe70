"""One job of a comparison: running it in a fresh folder, and reading its figures."""

import json
import math
import os
import re
import shutil
import subprocess
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import Any, NamedTuple

from cnw import paths
from cnw.compare import inputs
from cnw.compare.sides import Side
from cnw.machine.emulator import REQUIRE_VARIABLE
from cnw.machine.lease import NOTE_VARIABLE
from cnw.results.simulation import Simulation, read_simulation

PARTS = ("load", "start-up", "run", "exit")
WHOLE, FIGURE = "whole job", "figure"
TIMES = re.compile(rb"yod: " + rb", ".join(p.encode() + rb" ([0-9.]+) ms" for p in PARTS))
COUNTS = ("interrupts", "system calls", "page faults", "kernel entries")
STATS = re.compile(rb"^yod: +([0-9]+) +([0-9]+) +[0-9-]+" + rb" +([0-9]+)" * 5 + rb"$", re.M)


class Role(StrEnum):
    COUNTED = "counted"
    """With -stats, which slows Linux, and so not timed."""
    REPEAT = "repeat"
    QUANTUM = "quantum"
    """The first repeat again, with another quantum."""


class Figure(NamedTuple):
    """A number in the program's standard output: the last match of a pattern's one group."""

    pattern: re.Pattern[str]
    unit: str
    better: str

    def read(self, output: bytes) -> float | None:
        text = output.decode(errors="replace").replace("\r\n", "\n")
        try:
            value = float(re.sub("[dD]", "e", self.pattern.findall(text)[-1]))  # as Fortran prints
        except (IndexError, ValueError):
            return None
        return value if 0 < value < math.inf else None


class Rank(NamedTuple):
    node: int
    page_kb: int
    counts: tuple[int, ...]


@dataclass
class Result:
    side: Side
    role: Role
    seed: int
    status: int
    output: bytes
    errors: bytes
    files: dict[str, bytes]
    host_seconds: float
    simulation: Simulation | None
    figures: dict[str, float] = field(default_factory=dict)
    ranks: list[Rank] = field(default_factory=list)
    failure: str = ""
    machine: dict[str, Any] = field(default_factory=dict)
    """If its nodes were remote: as they were."""

    @property
    def size(self) -> int:
        return sum(map(len, (self.output, self.errors, *self.files.values())))


class Runner:
    """Runs the same command as any side. Several threads may use it."""

    def __init__(
        self, command: Sequence[str], master: Path, figure: Figure | None, stdin: Path | None
    ) -> None:
        self._command, self._master, self._figure, self._stdin = command, master, figure, stdin
        self._running: set[subprocess.Popen[bytes]] = set()
        self._is_stopped = False

    def run(
        self, side: Side, role: Role, seed: int, variables: dict[str, str] | None = None
    ) -> Result:
        """`variables` are added to yod's environment."""
        options = [*side.yod_options(), "-seed", str(seed), "-times"]
        options += ["-stats"] if role == Role.COUNTED else []
        with tempfile.TemporaryDirectory(dir=self._master.parent) as scratch:
            folder = shutil.copytree(self._master, Path(scratch, "job"))
            note = Path(scratch, "machine")
            settings = {NOTE_VARIABLE: str(note)} if side.spec.is_remote else {}
            settings |= variables or {}
            began = time.monotonic()
            status = self._launch([*options, "--", *self._command], folder, settings)
            machine = json.loads(note.read_text()) if note.exists() else {}
            seconds, files = time.monotonic() - began, inputs.left_behind(self._master, folder)
            output, errors = (Path(scratch, name).read_bytes() for name in ("out", "err"))
        simulation = read_simulation(errors)
        result = Result(side, role, seed, status, output, errors, files, seconds, simulation)
        result.failure, result.machine = self._read(result), machine
        return result

    def stop(self) -> None:
        self._is_stopped = True
        for process in list(self._running):
            process.terminate()

    def _launch(self, words: Sequence[str], folder: Path, settings: dict[str, str]) -> int:
        """The streams are files, since the exact clock would wait for a pipe's reader."""
        with (
            (self._stdin or Path(os.devnull)).open("rb") as stdin,
            (folder.parent / "out").open("wb") as stdout,
            (folder.parent / "err").open("wb") as stderr,
            subprocess.Popen(
                [paths.built(paths.YOD), *words],
                cwd=folder,
                env={**os.environ, "PWD": str(folder), REQUIRE_VARIABLE: "1", **settings},
                stdin=stdin,
                stdout=stdout,
                stderr=stderr,
            ) as process,
        ):
            self._running.add(process)
            if self._is_stopped:
                process.terminate()
            status = process.wait()
            self._running.discard(process)
            return status

    def _read(self, result: Result) -> str:
        """Fill in the result's figures. Returns why it has none, if so."""
        times = TIMES.findall(result.errors)
        if result.status or not times:
            return f"it ended with status {result.status}{_last_words(result.errors)}"
        if result.simulation and result.simulation.unrepeatable:
            return f"the host got into its time: {result.simulation.unrepeatable}"
        figures = dict(zip(PARTS, map(float, times[-1]), strict=True))
        figures[WHOLE] = sum(figures.values())
        if self._figure:
            if (value := self._figure.read(result.output)) is None:
                return f"its output has no positive number for {self._figure.pattern.pattern!r}"
            figures[FIGURE] = value
        result.figures = figures
        if result.role == Role.COUNTED:
            by_rank = {line[0]: list(map(int, line[1:])) for line in STATS.findall(result.errors)}
            result.ranks = [Rank(node, kb, tuple(rest)) for node, kb, *rest in by_rank.values()]
        return ""


def _last_words(errors: bytes) -> str:
    """The program's last line and yod's verdict, without yod's figures."""
    lines = [
        line.decode(errors="replace").strip()
        for line in errors.splitlines()
        if not (TIMES.search(line) or STATS.match(line) or read_simulation(line))
        and not line.startswith(b"cnw: booting")
        and not line.endswith(b"kernel_entries")
    ]
    return "".join(f"\n    {line}" for line in list(filter(None, lines))[-3:])
