"""What a user chooses for a whole session, such as `-S clock=wall` or `-S seeds=6`."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from cnw.errors import UsageError
from cnw.machine import Spec, emulator, images, model
from cnw.machine.rack import Rack
from cnw.outside.installed import PACKAGES

MOST_NODES = 4
MOST_SEEDS = 100

SETTING = re.compile(r"(clock|machine|seeds|require|kernel)=(.*)", re.DOTALL)
SYSTEM = re.compile(r"(?:^| )--system[ =](host|slurm|cluster)(?::|$| )")
OPTION = re.compile(r"(?:-S|--setvar=)(.+)", re.DOTALL)


@dataclass(frozen=True)
class Choices:
    clock: str = "exact"
    machine: str = model.DEFAULT
    seeds: int = 1
    required: frozenset[str] = frozenset()
    """The site's programs whose absence is a failure, and not a skip."""
    kernel: str | None = None
    """An image of CNW to boot, in place of the one that was built."""
    system: str = "qemu"

    def spec(self, os: str, nodes: int, model: str = "", memory: int | None = None) -> Spec:
        """A wall-clock machine is large enough for every case, since it is slow to boot."""
        kernel = self.kernel if os == "cnw" else None
        size = nodes if self.is_exact else self.most_nodes
        return Spec(os, self.clock, size, memory=memory, kernel=kernel, model=model or self.machine)

    @property
    def is_exact(self) -> bool:
        return self.clock == "exact"

    @property
    def is_host(self) -> bool:
        """Whether jobs run on a machine's own Linux, without yod."""
        return self.system in ("host", "cluster")

    @property
    def is_batch(self) -> bool:
        return self.system in ("slurm", "cluster")

    @cached_property
    def rack(self) -> Rack | None:
        return model.load(self.machine).rack

    @property
    def most_nodes(self) -> int:
        """Of a wall-clock machine."""
        return min(MOST_NODES, len(self.rack.nodes)) if self.rack else MOST_NODES

    def attainable(self) -> "Choices":
        """These, or the wall clock if the emulator cannot be had. The user is then told why."""
        if emulator.usable_clock(self.clock) == self.clock:
            return self
        return Choices("wall", required=self.required, kernel=self.kernel)


def split_choices(arguments: Sequence[str]) -> tuple[Choices, list[str]]:
    """Take the session's settings out from among ReFrame's options."""
    given: dict[str, str] = {}
    others: list[str] = []
    for word in arguments:
        joined = OPTION.fullmatch(word)
        if others[-1:] in (["-S"], ["--setvar"]) and (setting := SETTING.fullmatch(word)):
            others.pop()
        elif not (joined and (setting := SETTING.fullmatch(joined[1]))):
            others.append(word)
            continue
        given[setting[1]] = setting[2]
    system = SYSTEM.search(" ".join(others))
    return _checked(given, system[1] if system else Choices.system), others


def _checked(given: dict[str, str], system: str) -> Choices:
    seeds = given.get("seeds", "1")
    if not (re.fullmatch("[0-9]{1,9}", seeds) and 1 <= int(seeds) <= MOST_SEEDS):
        raise UsageError(f"seeds is a number from 1 to {MOST_SEEDS}, not {seeds!r}")
    required = frozenset(given.get("require", "").lower().replace(",", " ").split())
    if unknown := required - PACKAGES.keys():
        raise UsageError(f"{min(unknown)!r} cannot be required; choose from {', '.join(PACKAGES)}")
    settable = {"require", "kernel"} if system == "slurm" else {"require"}
    if system != Choices.system and (idle := given.keys() - settable):
        raise UsageError(f"the system {system} has no {min(idle)} to set")
    machine = given.get("machine", Choices.machine)
    is_listed = model.load(machine).rack is not None
    clock = given.get("clock", "wall" if is_listed or system != Choices.system else Choices.clock)
    kernel = str(Path(given["kernel"]).absolute()) if "kernel" in given else None
    if kernel:
        images.files("cnw", kernel)  # refuses one that is missing
    choices = Choices(clock, machine, int(seeds), required, kernel, system)
    choices.spec("cnw", MOST_NODES)  # refuses an unknown clock, or a machine that is too small
    settable = {"clock", "require", "kernel", *["machine"] * is_listed}
    if not choices.is_exact and (idle := given.keys() - settable):
        advice = "" if is_listed else "; leave out -S clock=wall"
        raise UsageError(f"the wall clock has no {min(idle)} to set{advice}")
    return choices
