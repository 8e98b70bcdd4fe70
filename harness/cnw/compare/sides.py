"""The configurations to compare. Each is a kernel's name, and then any options of yod's."""

import shlex
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from cnw.errors import UsageError
from cnw.machine import Spec, allocation, model, variations

KERNELS = {
    "cnw": ("cnw", "gp"),
    "cnw-ap": ("cnw", "ap"),
    "cnl": ("cnl", "gp"),
    "cnl-tuned": ("cnl-tuned", "gp"),
}
USUAL = ("cnw", "cnl", "cnl-tuned")
MOST_SIDES = 8
# The options that matter here, each by the least of its name that yod accepts.
PREFIXES = {
    "clock": "cl",
    "machine": "ma",
    "kernel": "ke",
    "seed": "see",
    "target": "ta",
    "portals": "p",
    "F": "F",
}
OURS_TO_SET = {
    "seed": "compare counts its seeds from --first-seed, and profile has --seed",
    "target": "name each kernel with --side",
    "portals": "--side cnw-ap is CNW in AP",
    "F": "each side runs one program",
}


@dataclass(frozen=True)
class Side:
    label: str
    spec: Spec
    """Of one node."""
    portals: str
    options: tuple[str, ...]
    """The user's for yod, apart from those that `spec` stands for."""

    def yod_options(self) -> list[str]:
        kernel = ["-kernel", self.spec.kernel] if self.spec.kernel else []
        where = ["-target", self.spec.os, "-portals", self.portals, "-clock", self.spec.clock]
        return [*self.options, *where, "-machine", self.spec.model, *kernel]

    def with_other_quantum(self, file: Path) -> "Side":
        file.write_text(variations.with_other_quantum(self.spec.hardware))
        return replace(self, spec=replace(self.spec, model=str(file)))


def sides_of(texts: Sequence[str], shared: Sequence[str], fewest: int = 2) -> list[Side]:
    if not fewest <= len(texts) <= MOST_SIDES:
        raise UsageError(f"a comparison has {fewest} to {MOST_SIDES} sides, not {len(texts)}")
    sides, seen = [], Counter[str]()
    for text in texts:
        side = _side(text, shared)
        seen[side.label] += 1
        again = f" ({seen[side.label]})" if seen[side.label] > 1 else ""
        sides.append(replace(side, label=side.label + again))
    if len({side.spec.clock for side in sides}) > 1:
        raise UsageError("the sides keep different clocks, and no ratio mixes two")
    return sides


def _side(text: str, shared: Sequence[str]) -> Side:
    try:
        name, *own = shlex.split(text) or [""]
    except ValueError as error:
        raise UsageError(f"--side {text!r}: {str(error).lower()}") from None
    if name not in KERNELS:
        raise UsageError(f"a side begins with one of {', '.join(KERNELS)}, not {name!r}")
    given, others = _taken([*shared, *own])
    for option in given.keys() & OURS_TO_SET.keys():
        raise UsageError(f"leave out -{option}: {OURS_TO_SET[option]}")
    machine = given.get("machine", model.DEFAULT)
    if machine not in model.shipped() and Path(machine).exists():
        machine = str(Path(machine).absolute())
    kernel = str(Path(given["kernel"]).absolute()) if "kernel" in given else None
    os, portals = KERNELS[name]
    clock = given.get("clock", "wall" if model.load(machine).rack else "exact")
    spec = allocation.spread_if_asked(Spec(os, clock, kernel=kernel, model=machine))
    return Side(shlex.join([name, *own]), spec, portals, tuple(others))


def _taken(words: Sequence[str]) -> tuple[dict[str, str], list[str]]:
    """The last value of each option that matters here, and the other words."""
    given, others, rest = {}, [], iter(words)
    for word in rest:
        typed = word.lstrip("-") if word.startswith("-") else ""
        names = [
            n for n, least in PREFIXES.items() if typed.startswith(least) and n.startswith(typed)
        ]
        if not names:
            others.append(word)
        elif (value := next(rest, None)) is None:
            raise UsageError(f"{word} needs a value")
        else:
            given[names[0]] = value
    return given, others
