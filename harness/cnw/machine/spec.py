"""What a machine is made of, and the limits on it."""

import os
import re
from dataclasses import dataclass

from cnw.errors import UsageError

SYSTEMS = ("cnw", "cnl", "cnl-tuned")
CLOCKS = ("wall", "exact")

MEGABYTE = 1 << 20
GIGABYTE = 1 << 30
LARGE_PAGE = 2 * MEGABYTE

DEFAULT_CORES = 4
MOST_CORES = 32
MOST_NODES = 64
LEAST_MEMORY = {"cnw": 64 * MEGABYTE, "cnl": 256 * MEGABYTE, "cnl-tuned": 256 * MEGABYTE}


@dataclass(frozen=True)
class Spec:
    """A machine of identical nodes. One that cannot be booted cannot be constructed."""

    os: str = "cnw"
    clock: str = "wall"
    nodes: int = 1
    cores: int = DEFAULT_CORES
    memory: int = GIGABYTE
    """Bytes on each node."""
    kernel: str | None = None
    """The path of an image to boot instead of the one that `make` built."""
    append: str = ""
    """Words to add to the kernel's command line."""

    def __post_init__(self) -> None:
        _check_choice("operating system", self.os, SYSTEMS)
        _check_choice("clock", self.clock, CLOCKS)
        if not 1 <= self.nodes <= MOST_NODES:
            raise UsageError(f"a machine has 1 to {MOST_NODES} nodes, not {self.nodes}")
        if not 1 <= self.cores <= MOST_CORES:
            raise UsageError(f"a node has 1 to {MOST_CORES} cores, not {self.cores}")
        if self.clock == "exact" and (self.nodes, self.cores) != (1, 1):
            raise UsageError(f"the exact clock covers one node of one core, not {self.shape}")
        if self.clock == "exact" and self.os == "cnl-tuned":
            raise UsageError("the exact clock covers cnw and cnl: cnl-tuned needs a second core")
        self._check_memory()

    def _check_memory(self) -> None:
        each, least = format_size(self.memory), LEAST_MEMORY[self.os]
        if self.memory < least:
            raise UsageError(f"a {self.os} node needs {format_size(least)} of memory, not {each}")
        if self.memory % LARGE_PAGE:
            raise UsageError(f"a node's memory must be a multiple of 2 MB, not {each}")
        host = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
        if self.nodes * self.memory > host:
            raise UsageError(
                f"this host's {host // MEGABYTE} MB of memory cannot hold "
                f"{counted(self.nodes, 'node')} of {each}; ask for fewer or smaller nodes"
            )

    @property
    def shape(self) -> str:
        return f"{counted(self.nodes, 'node')} of {counted(self.cores, 'core')}"

    @property
    def oversubscribed(self) -> bool:
        """True unless the host has a core for each of the nodes' cores and one for the fabric."""
        return self.nodes * self.cores + 1 > host_cores()


def default_cores(clock: str) -> int:
    return 1 if clock == "exact" else DEFAULT_CORES


def host_cores() -> int:
    return len(os.sched_getaffinity(0))


def parse_size(text: str) -> int:
    """Bytes from a size such as 512M or 2GB. Units are powers of 1024."""
    match = re.fullmatch(r"([0-9]{1,20}) ?(?:([KMGT])I?)?B?", text.strip().upper())
    if not match:
        raise UsageError(f"{text!r} is not a size such as 512M or 2G")
    return int(match[1]) << 10 * " KMGT".index(match[2] or " ")


def format_size(size: int) -> str:
    for unit, name in ((GIGABYTE, "GB"), (MEGABYTE, "MB")):
        if size and size % unit == 0:
            return f"{size // unit} {name}"
    return f"{size} B"


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"


def _check_choice(what: str, choice: str, choices: tuple[str, ...]) -> None:
    if choice not in choices:
        raise UsageError(f"there is no {what} {choice!r}; choose from {', '.join(choices)}")
