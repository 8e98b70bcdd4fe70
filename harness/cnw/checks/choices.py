"""What a user chooses for a whole session, such as `-S clock=wall` or `-S seeds=6`."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from cnw.errors import UsageError
from cnw.machine import Spec, emulator, images, model
from cnw.outside.installed import PACKAGES

MOST_NODES = 4
MOST_SEEDS = 100

SETTING = re.compile(r"(clock|machine|seeds|require|kernel)=(.*)", re.DOTALL)
ON_HOST = re.compile(r"(^| )--system[ =]host(:|$| )")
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
    is_host: bool = False

    def spec(self, os: str, nodes: int, model: str = "", memory: int | None = None) -> Spec:
        """A wall-clock machine is large enough for every case, since it is slow to boot."""
        kernel = self.kernel if os == "cnw" else None
        size = nodes if self.is_exact else MOST_NODES
        return Spec(os, self.clock, size, memory=memory, kernel=kernel, model=model or self.machine)

    @property
    def is_exact(self) -> bool:
        return self.clock == "exact"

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
    return _checked(given, bool(ON_HOST.search(" ".join(others)))), others


def _checked(given: dict[str, str], is_host: bool) -> Choices:
    seeds = given.get("seeds", "1")
    if not (re.fullmatch("[0-9]{1,9}", seeds) and 1 <= int(seeds) <= MOST_SEEDS):
        raise UsageError(f"seeds is a number from 1 to {MOST_SEEDS}, not {seeds!r}")
    required = frozenset(given.get("require", "").lower().replace(",", " ").split())
    if unknown := required - PACKAGES.keys():
        raise UsageError(f"{min(unknown)!r} cannot be required; choose from {', '.join(PACKAGES)}")
    if is_host and (idle := given.keys() - {"require"}):
        raise UsageError(f"the system host has no {min(idle)} to set")
    clock = "wall" if is_host else given.get("clock", Choices.clock)
    kernel = str(Path(given["kernel"]).absolute()) if "kernel" in given else None
    if kernel:
        images.files("cnw", kernel)  # refuses one that is missing
    machine = given.get("machine", Choices.machine)
    choices = Choices(clock, machine, int(seeds), required, kernel, is_host)
    choices.spec("cnw", MOST_NODES)  # refuses an unknown clock, or a machine file with a mistake
    if not choices.is_exact and (idle := given.keys() - {"clock", "require", "kernel"}):
        raise UsageError(f"the wall clock has no {min(idle)} to set; leave out -S clock=wall")
    return choices
