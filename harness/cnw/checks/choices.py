"""What a user chooses for a whole session, such as `-S clock=wall` or `-S seeds=6`."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from cnw.errors import UsageError
from cnw.machine import Spec, emulator, model
from cnw.outside.installed import PACKAGES

MOST_NODES = 4
MOST_SEEDS = 100

SETTING = re.compile(r"(clock|machine|seeds|require)=(.*)", re.DOTALL)
OPTION = re.compile(r"(?:-S|--setvar=)(.+)", re.DOTALL)


@dataclass(frozen=True)
class Choices:
    clock: str = "exact"
    machine: str = model.DEFAULT
    seeds: int = 1
    required: frozenset[str] = frozenset()
    """The site's programs whose absence is a failure, and not a skip."""

    def spec(self, os: str, nodes: int) -> Spec:
        """A wall-clock machine is large enough for every case, since it is slow to boot."""
        return Spec(os, self.clock, nodes if self.is_exact else MOST_NODES, model=self.machine)

    @property
    def is_exact(self) -> bool:
        return self.clock == "exact"

    def attainable(self) -> "Choices":
        """These, or the wall clock if the emulator cannot be had. The user is then told why."""
        if emulator.usable_clock(self.clock) == self.clock:
            return self
        return Choices("wall", required=self.required)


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
    return _checked(given), others


def _checked(given: dict[str, str]) -> Choices:
    seeds = given.get("seeds", "1")
    if not (re.fullmatch("[0-9]{1,9}", seeds) and 1 <= int(seeds) <= MOST_SEEDS):
        raise UsageError(f"seeds is a number from 1 to {MOST_SEEDS}, not {seeds!r}")
    required = frozenset(given.get("require", "").lower().replace(",", " ").split())
    if unknown := required - PACKAGES.keys():
        raise UsageError(f"{min(unknown)!r} cannot be required; choose from {', '.join(PACKAGES)}")
    clock, machine = given.get("clock", Choices.clock), given.get("machine", Choices.machine)
    choices = Choices(clock, machine, int(seeds), required)
    choices.spec("cnw", MOST_NODES)  # refuses an unknown clock, or a machine file with a mistake
    if not choices.is_exact and (idle := given.keys() - {"clock", "require"}):
        raise UsageError(f"the wall clock has no {min(idle)} to set; leave out -S clock=wall")
    return choices
