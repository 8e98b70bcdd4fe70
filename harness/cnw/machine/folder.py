"""A running machine's private folder: its description, consoles, socket and locks.

Everything that is held is held by flock, which ends with its holder however that ends. The
supervisor locks the folder itself, so an unlocked folder is a dead machine's; a job locks one file
for each of its nodes; and whoever looks at several locks at once takes the runtime folder's first.
"""

import fcntl
import json
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NotRequired, TypedDict

from cnw import paths
from cnw.errors import MachineError, UsageError
from cnw.files import write_whole
from cnw.machine.images import Image

FORMAT = 4
CONSOLE_TAIL_LINES = 30
LONGEST_SOCKET_PATH = 107
PRIVATE_FILE_MODE = 0o600
SUFFIX = ".cnw-machine"
NAME_PATTERN = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,63}")


class Node(TypedDict):
    nid: int
    state: str
    """booting, ready, busy, panicked or down."""
    kind: str
    cores: int
    memory: int
    pid: int | None
    """None, like the fabric's, while an exact machine is between jobs."""
    host: NotRequired[str]
    """For a remote node: its name in the machine file, or its host's in Slurm."""


class Description(TypedDict):
    """What `cnw status --json` prints, but for the jobs and the counts."""

    format: int
    name: str
    os: str
    clock: str
    nodes: list[Node]
    torus: dict[str, Any]
    """The fields of `Torus`."""
    cores: int
    """The most that a node has, as is the memory."""
    memory: int
    accelerator: str
    """kvm or tcg. For listed nodes it is "none", or "guest" if any says that it is not real."""
    oversubscribed: bool
    host_cores: list[int]
    """Those of the fabric and of each guest core in turn, or none if nothing is pinned."""
    cpu_model: str
    qemu_version: str
    emulator: str | None
    """None on the wall clock, as are the next five."""
    model: str | None
    model_text: str | None
    quantum: int | None
    quantum_ns: float | None
    seed: int | None
    faults: dict[str, Any] | None
    """The fields of `Faults`, if the fault switch is on."""
    images: dict[str, Image]
    own_kernel: bool
    command_line: str
    fabric: str
    turns: str | None
    """Where a job asks for its turn on an exact machine."""
    reboots: str | None
    """Where `cnw reboot` asks, on a wall-clock machine."""
    consoles: str
    fabric_pid: int | None
    supervisor_pid: int
    site: NotRequired[str]
    """For remote nodes: the name of the file that lists them, or "slurm"."""


class Folder:
    def __init__(self, name: str) -> None:
        if not NAME_PATTERN.fullmatch(name):
            raise UsageError(
                f"{name!r} cannot name a machine: use up to 64 letters, digits, '.', '_' and '-'"
            )
        self.name = name
        self.path = paths.runtime() / f"{name}{SUFFIX}"
        self._description = self.path / "description.json"

    def create(self) -> int:
        """Make the folder, and return the descriptor that keeps it alive."""
        with exclusively():
            sweep()
            self.check_vacant()
            self.path.mkdir(paths.PRIVATE_MODE)
            descriptor = os.open(self.path, os.O_RDONLY)
            fcntl.flock(descriptor, fcntl.LOCK_EX)
            return descriptor

    def check_vacant(self) -> None:
        if self.is_alive():
            raise MachineError(
                f"machine '{self.name}' is already up; "
                f"`cnw shutdown --machine {self.name}` stops it"
            )

    def remove(self) -> None:
        with exclusively():
            shutil.rmtree(self.path, ignore_errors=True)

    def is_alive(self) -> bool:
        return is_locked(self.path)

    def write(self, description: Description) -> None:
        write_whole(self._description, json.dumps(description))

    def read(self) -> Description:
        """The machine as it is now. Call this within `exclusively`."""
        description = self._read_any_format()
        if description["format"] != FORMAT:
            raise MachineError(
                f"machine '{self.name}' was booted by another version of CNW; "
                "shut it down and boot it again"
            )
        for node in description["nodes"]:
            if node["state"] == "ready" and is_locked(self._lease(node["nid"])):
                node["state"] = "busy"
        return description

    def supervisor_pid(self) -> int:
        """Whichever version booted it. Within `exclusively`."""
        return self._read_any_format()["supervisor_pid"]

    def _read_any_format(self) -> Description:
        running = sweep()
        if self.name not in running:
            others = f" (running: {', '.join(running)})" if running else ""
            raise MachineError(f"machine '{self.name}' is not up{others}; `cnw boot` starts one")
        if not self._description.exists():
            raise MachineError(f"machine '{self.name}' is still booting")
        description: Description = json.loads(self._description.read_text())
        return description

    def take(self, nid: int) -> int:
        """Mark a ready node busy until the returned descriptor closes. Within `exclusively`."""
        return hold(self._lease(nid))

    def console(self, nid: int) -> Path:
        return self.path / f"console-{nid}.log"

    def log(self, program: str) -> Path:
        """Where one of the machine's host processes writes its errors."""
        return self.path / f"{program}.log"

    def own_socket(self, name: str) -> str:
        """A name for a socket here that fits in a socket address, however deep the folder.

        The short one leads through this process's working directory, which must be the folder.
        """
        path = self.path / f"{name}.socket"
        if len(os.fsencode(path)) <= LONGEST_SOCKET_PATH:
            return str(path)
        return f"/proc/{os.getpid()}/cwd/{path.name}"

    def _lease(self, nid: int) -> Path:
        return self.path / f"node-{nid}.lease"


@contextmanager
def exclusively() -> Iterator[None]:
    """Keep others from making or removing machines, and from taking nodes."""
    descriptor = os.open(paths.runtime(), os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


def sweep() -> list[str]:
    """Remove what dead machines left, and name the living. Within `exclusively`."""
    living = []
    for path in sorted(paths.runtime().glob(f"*{SUFFIX}")):
        if is_locked(path):
            living.append(path.stem)
        else:
            shutil.rmtree(path, ignore_errors=True)
    return living


def tail(log: Path, count: int) -> list[str]:
    """The last lines of a log that are not blank."""
    text = log.read_text(errors="replace") if log.exists() else ""
    return [line for line in text.splitlines() if line.strip()][-count:]


def boot_failure(nid: int, fate: str, console: Path) -> MachineError:
    error = MachineError(f"node {nid} {fate}")
    for line in tail(console, CONSOLE_TAIL_LINES):
        error.add_note(f"    {line}")
    return error


def hold(path: Path) -> int:
    """Make a file, and lock it until the returned descriptor closes."""
    descriptor = os.open(path, os.O_RDONLY | os.O_CREAT, PRIVATE_FILE_MODE)
    fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    return descriptor


def is_locked(path: Path) -> bool:
    try:
        descriptor = os.open(path, os.O_RDONLY)
    except FileNotFoundError:
        return False
    try:
        fcntl.flock(descriptor, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    finally:
        os.close(descriptor)
    return False
