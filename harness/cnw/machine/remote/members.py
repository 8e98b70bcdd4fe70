"""Emulated nodes on the hosts of a Slurm allocation, each a step that runs `member`."""

import json
import os
import pickle
import secrets
import sys
import time
from contextlib import ExitStack, suppress
from functools import partial
from typing import Any

from cnw.errors import MachineError
from cnw.machine.child import Process, spawn
from cnw.machine.control import Request
from cnw.machine.events import Events
from cnw.machine.folder import Folder, tail
from cnw.machine.remote import member
from cnw.machine.remote.network import Terms, let_finish
from cnw.machine.spec import Spec
from cnw.media import keys

HEARTBEAT_SECONDS = 5
READ_BYTES = 65536
STEP_END_SECONDS = 10


def host_of(spec: Spec, nid: int) -> str:
    return spec.hosts[nid % len(spec.hosts)]


def command(spec: Spec, nid: int) -> list[str]:
    """The step shares the host with whatever else the allocation runs there, such as yod."""
    where = ["--nodes=1", "--ntasks=1", f"--nodelist={host_of(spec, nid)}"]
    how = ["--overlap", "--cpu-bind=none", "--mpi=none", "--export=ALL", "--chdir=/"]
    program = [sys.executable, "-E", "-P", "-m", member.__name__]
    return ["srun", *where, *how, f"--job-name=cnw-node-{nid}", *program]


class Members:
    def __init__(
        self, request: Request, folder: Folder, events: Events, cleanup: ExitStack
    ) -> None:
        spec = self._spec = request.plan.spec
        assert spec.interface
        self._folder, self._events = folder, events
        self.interface = spec.interface
        self.terms = Terms(keys.draw(), secrets.randbits(64), HEARTBEAT_SECONDS)
        self.failures: dict[int, str] = {}
        self._first_lines = dict.fromkeys(range(spec.nodes), b"")
        self._ended: set[int] = set()
        self._steps = [self._start(nid, cleanup) for nid in range(spec.nodes)]
        cleanup.callback(self._dismiss)
        self.facts = self._await_facts(request.boot_seconds)
        self.addresses = [each["address"] for each in self.facts]

    def restart(self, nid: int) -> None:
        if nid in self._ended:
            self.failures[nid] = "cannot be booted again, since its step in Slurm has ended"
        else:
            self._tell(self._steps[nid], member.RESTART)

    def coax(self, nid: int, obstacle: str) -> None:
        """A member boots by itself."""

    def _start(self, nid: int, cleanup: ExitStack) -> Process:
        try:
            step = spawn(command(self._spec, nid), [], self._folder.log(f"qemu-{nid}"), cleanup)
        except FileNotFoundError:
            raise MachineError("this is a Slurm allocation, but srun is not on PATH") from None
        assert step.stdout
        self._events.watch(step.stdout.fileno(), partial(self._hear, nid), cleanup)
        self._tell(step, pickle.dumps(member.Order(self._spec, nid, self.terms)).hex())
        return step

    def _tell(self, step: Process, line: str) -> None:
        assert step.stdin
        with suppress(BrokenPipeError):  # its end will be heard of
            os.write(step.stdin.fileno(), f"{line}\n".encode())

    def _dismiss(self) -> None:
        """All at once, and then they have one deadline."""
        deadline = time.monotonic() + STEP_END_SECONDS
        for step in self._steps:
            let_finish(step, 0)
        for step in self._steps:
            let_finish(step, max(0, deadline - time.monotonic()))

    def _hear(self, nid: int, descriptor: int) -> None:
        if not (text := os.read(descriptor, READ_BYTES)):
            self._events.ignore(descriptor)
            self._mourn(nid)
            return
        if not self._first_lines[nid].endswith(b"\n"):
            start, newline, text = text.partition(b"\n")
            self._first_lines[nid] += start + newline
        with self._folder.console(nid).open("ab") as console:
            console.write(text)

    def _mourn(self, nid: int) -> None:
        """When the allocation ends or is cancelled, so do all of its steps."""
        let_finish(self._steps[nid], STEP_END_SECONDS)
        complaints = tail(self._folder.log(f"qemu-{nid}"), 3)
        self.failures[nid] = f"has ended on {host_of(self._spec, nid)}: {'; '.join(complaints)}"
        self._ended.add(nid)
        if len(self._ended) == self._spec.nodes:
            raise MachineError(f"node {nid} {self.failures[nid]}")

    def _await_facts(self, seconds: float) -> list[dict[str, Any]]:
        deadline = time.monotonic() + seconds
        while silent := [nid for nid, line in self._first_lines.items() if line[-1:] != b"\n"]:
            for nid, failure in self.failures.items():
                raise MachineError(f"node {nid} {failure}")
            if time.monotonic() >= deadline:
                raise MachineError(f"Slurm did not start node {silent[0]} within {seconds:g} s")
            self._events.step(deadline - time.monotonic())
        return [self._facts_in(nid, line) for nid, line in self._first_lines.items()]

    def _facts_in(self, nid: int, line: bytes) -> dict[str, Any]:
        try:
            return dict(json.loads(line))
        except (ValueError, TypeError):
            words = line.decode(errors="replace").strip()
            raise MachineError(f"node {nid}'s step began with {words!r}") from None
