"""Boot a machine, look at it and shut it down."""

import dataclasses
import os
import pickle
import select
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from cnw.errors import MachineError
from cnw.machine import allocation, answer
from cnw.machine.folder import PRIVATE_FILE_MODE, Description, Folder, exclusively, sweep, tail
from cnw.machine.plan import Plan, prepare
from cnw.machine.spec import Spec

DEFAULT_NAME = "default"
REQUEST_FILE = "request.pickle"

# Against hangs only: many times what a busy host needs.
BOOT_SECONDS = 90
BOOT_SECONDS_A_NODE = 30
STOP_SECONDS = 20


class Request(NamedTuple):
    """What a supervisor is asked to do."""

    plan: Plan
    boot_seconds: float
    stays_up: bool

    def write(self, folder: Folder) -> None:
        file = folder.path / REQUEST_FILE
        file.touch(PRIVATE_FILE_MODE)
        file.write_bytes(pickle.dumps(self))

    @staticmethod
    def read(folder: Folder) -> "Request":
        request: Request = pickle.loads((folder.path / REQUEST_FILE).read_bytes())
        return request


def chosen_name(name: str | None) -> str | None:
    """The machine that the user named, by option or in the environment."""
    return name or os.environ.get("CNW_MACHINE") or None


def find(name: str | None) -> Folder:
    """Each Slurm allocation has a default machine of its own."""
    job = allocation.job_id()
    return Folder(chosen_name(name) or (f"slurm-{job}" if job else DEFAULT_NAME))


def describe(name: str | None = None) -> Description:
    """A running machine and the present state of its nodes."""
    with exclusively():
        return find(name).read()


def boot(spec: Spec, name: str | None = None) -> Description:
    """Boot a machine that stays up until it is shut down."""
    folder = find(name)
    supervisor = _start(spec, folder, subprocess.PIPE, seconds=None, stays_up=True)
    _close_pipes(supervisor)
    return describe(folder.name)


@contextmanager
def booted(
    spec: Spec,
    name: str | None = None,
    *,
    seconds: float | None = None,
    lifeline: int = subprocess.PIPE,
) -> Iterator[Description]:
    """Boot a machine, within `seconds`, for the length of a `with` block.

    It goes sooner if this process dies or, where `lifeline` is a descriptor, when that reaches its
    end instead.
    """
    folder = find(name)
    supervisor = _start(spec, folder, lifeline, seconds, stays_up=False)
    try:
        yield describe(folder.name)
    finally:
        _stop(supervisor)


def shutdown(name: str | None = None) -> None:
    """Stop a machine, with any jobs on it, and return when nothing of it is left."""
    with exclusively():
        # While we hold this lock the supervisor cannot finish, so the number is still its own.
        supervisor = os.pidfd_open(find(name).supervisor_pid())
    try:
        for number in (signal.SIGTERM, signal.SIGKILL):
            with suppress(ProcessLookupError):
                signal.pidfd_send_signal(supervisor, number)
            if select.select([supervisor], [], [], STOP_SECONDS)[0]:
                break
    finally:
        os.close(supervisor)
    with exclusively():
        sweep()


def _start(
    spec: Spec, folder: Folder, lifeline: int, seconds: float | None, *, stays_up: bool
) -> subprocess.Popen[bytes]:
    """Return the supervisor of a machine whose nodes are all ready."""
    if spec.kernel is not None:
        spec = dataclasses.replace(spec, kernel=str(Path(spec.kernel).absolute()))
    folder.check_vacant()  # before work that may take minutes
    rack = spec.hardware.rack
    usual = rack.boot_seconds if rack else BOOT_SECONDS + BOOT_SECONDS_A_NODE * spec.nodes
    patience = seconds or usual
    request = Request(prepare(spec, seconds), patience, stays_up)
    supervisor = _spawn(request, folder, lifeline)
    try:
        _await_answer(supervisor, folder)
    except BaseException:
        _stop(supervisor)
        raise
    return supervisor


def _spawn(request: Request, folder: Folder, lifeline: int) -> subprocess.Popen[bytes]:
    lock = folder.create()
    try:
        request.write(folder)
        folder.log("supervisor").touch(PRIVATE_FILE_MODE)
        with folder.log("supervisor").open("wb") as log:
            return subprocess.Popen(
                [sys.executable, "-E", "-P", "-m", "cnw.machine.supervisor", folder.name],
                stdin=lifeline,
                stdout=subprocess.PIPE,
                stderr=log,
                env=os.environ | {"CNW_RUNTIME_DIR": str(folder.path.parent)},
                pass_fds=[lock],
                start_new_session=True,
            )
    finally:
        os.close(lock)


def _await_answer(supervisor: subprocess.Popen[bytes], folder: Folder) -> None:
    assert supervisor.stdout
    line = supervisor.stdout.readline()
    if not line:
        last_words = tail(folder.log("supervisor"), 1)
        raise MachineError(": ".join(["the machine's supervisor died", *last_words]))
    answer.check(line)


def _stop(supervisor: subprocess.Popen[bytes]) -> None:
    _close_pipes(supervisor)
    supervisor.terminate()
    try:
        supervisor.wait(STOP_SECONDS)
    except subprocess.TimeoutExpired:
        supervisor.kill()
        supervisor.wait()
    with exclusively():
        sweep()


def _close_pipes(process: subprocess.Popen[bytes]) -> None:
    for pipe in filter(None, (process.stdin, process.stdout)):
        pipe.close()
