"""What a machine is made of, and the limits on it."""

import os
from dataclasses import dataclass
from functools import cached_property

from cnw.errors import UsageError
from cnw.machine.faults import MOST_SEED, Faults
from cnw.machine.model import DEFAULT, Model, load
from cnw.machine.rack import MOST_NODES
from cnw.units import GIGABYTE, MEGABYTE, format_size
from cnw.wording import counted

SYSTEMS = ("cnw", "cnl", "cnl-tuned")
CLOCKS = ("wall", "exact")

LARGE_PAGE = 2 * MEGABYTE

DEFAULT_CORES = 4
DEFAULT_MEMORY = GIGABYTE
MOST_CORES = 32
LEAST_MEMORY = {"cnw": 64 * MEGABYTE, "cnl": 256 * MEGABYTE, "cnl-tuned": 256 * MEGABYTE}


@dataclass(frozen=True)
class Spec:
    """A machine. One that cannot be booted cannot be constructed."""

    os: str = "cnw"
    clock: str = "wall"
    nodes: int = 1
    cores: int | None = None
    """On each node; by default its kind's. By the exact clock this can only take cores away."""
    memory: int | None = None
    """Bytes on each node; by default its kind's, or else 1 GB."""
    kernel: str | None = None
    """The path of an image to boot instead of the one that `make` built."""
    append: str = ""
    """Words to add to the kernel's command line."""
    model: str = DEFAULT
    """The name of a shipped machine file, or the path of another."""
    seed: int = 1
    """For the exact clock: the seed to have ready. A job that names another restarts the nodes."""
    faults: Faults | None = None
    hosts: tuple[str, ...] = ()
    """Those of a Slurm allocation, which take the nodes in turn; and the network between them."""
    interface: str | None = None

    def __post_init__(self) -> None:
        _check_choice("operating system", self.os, SYSTEMS)
        _check_choice("clock", self.clock, CLOCKS)
        if not 1 <= self.nodes <= MOST_NODES:
            raise UsageError(f"a machine has 1 to {MOST_NODES} nodes, not {self.nodes}")
        if self.cores is not None and not 1 <= self.cores <= MOST_CORES:
            raise UsageError(f"a node has 1 to {MOST_CORES} cores, not {self.cores}")
        check_seed(self.seed)
        if self.hardware.rack:
            self._check_rack(len(self.hardware.rack.nodes))
            return
        if self.hosts and (self.clock == "exact" or not self.interface):
            raise UsageError("a machine on several hosts needs the wall clock, and an interface")
        self._check_model()
        self._check_memory()

    def _check_rack(self, listed: int) -> None:
        name, kind = self.hardware.name, self.hardware.kind_of(0)
        if self.clock == "exact":
            raise UsageError(f"{name} lists real nodes, which keep the wall clock")
        if self.nodes > listed:
            raise UsageError(f"{name} lists {counted(listed, 'node')}, not {self.nodes}")
        if self.faults:
            raise UsageError(f"{name} lists real nodes, whose network has no fault switch")
        if self.cores not in (None, kind.cores) or (self.memory or 0) > self.memory_of(0):
            raise UsageError(
                f"{name} gives its nodes {counted(kind.cores, 'core')} and "
                f"{format_size(self.memory_of(0))}; only that file can change them"
            )

    def _check_model(self) -> None:
        self.hardware.fabric_settings(self.nodes)  # refuses a torus that is too small
        most = max(map(self.cores_of, range(self.nodes)))
        if self.cores is not None and most < self.cores:
            raise UsageError(
                f"{self.hardware.name} has {counted(most, 'core')} a node, not {self.cores}"
            )

    def _check_memory(self) -> None:
        sizes, least = list(map(self.memory_of, range(self.nodes))), LEAST_MEMORY[self.os]
        for size in sizes:
            each = format_size(size)
            if size < least:
                raise UsageError(
                    f"a {self.os} node needs {format_size(least)} of memory, not {each}"
                )
            if size % LARGE_PAGE:
                raise UsageError(f"a node's memory must be a multiple of 2 MB, not {each}")
        host = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
        if sum(sizes) > host and not self.hosts:
            raise UsageError(
                f"this host's {host // MEGABYTE} MB of memory cannot hold "
                f"{counted(self.nodes, 'node')} of {describe_memory(sizes)}; "
                "ask for fewer or smaller nodes"
            )

    @cached_property
    def hardware(self) -> Model:
        """The machine file, read once."""
        return load(self.model)

    def cores_of(self, nid: int) -> int:
        if self.clock == "exact":
            return min(self.hardware.kind_of(nid).cores, self.cores or MOST_CORES)
        return self.cores or self.hardware.kind_of(nid).cores

    def memory_of(self, nid: int) -> int:
        if self.memory is not None and not self.hardware.rack:
            return self.memory
        return self.hardware.kind_of(nid).memory or DEFAULT_MEMORY

    @property
    def is_remote(self) -> bool:
        """Whether its nodes are elsewhere, and reached over a network."""
        return bool(self.hosts or self.hardware.rack)

    @property
    def shape(self) -> str:
        return describe_shape([self.cores_of(nid) for nid in range(self.nodes)])

    @property
    def threads(self) -> int:
        """The fabric's, and one for each guest core or, by the exact clock, for each node."""
        if self.clock == "exact":
            return 1 + self.nodes
        return 1 + sum(map(self.cores_of, range(self.nodes)))

    @property
    def oversubscribed(self) -> bool:
        return self.threads > host_cores()


def check_seed(seed: int) -> None:
    if not 0 <= seed <= MOST_SEED:
        raise UsageError(f"a seed is from 0 to {MOST_SEED}, not {seed}")


def describe_shape(cores: list[int]) -> str:
    """From the cores of each node."""
    fewest = f"{min(cores)} to " if min(cores) < max(cores) else ""
    return f"{counted(len(cores), 'node')} of {fewest}{counted(max(cores), 'core')}"


def describe_memory(sizes: list[int]) -> str:
    """From the memory of each node."""
    least = f"{format_size(min(sizes))} to " if min(sizes) < max(sizes) else ""
    return least + format_size(max(sizes))


def host_cores() -> int:
    return len(os.sched_getaffinity(0))


def _check_choice(what: str, choice: str, choices: tuple[str, ...]) -> None:
    if choice not in choices:
        raise UsageError(f"there is no {what} {choice!r}; choose from {', '.join(choices)}")
