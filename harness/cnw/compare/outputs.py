"""What the program wrote on one side and not on another, apart from numbers that vary anyway."""

import hashlib
import operator
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import reduce

from cnw.compare.jobs import Result
from cnw.wording import printable

STANDARD_OUTPUT = "standard output"
NUMBER = re.compile(r"([-+]?[0-9]*\.?[0-9]+(?:[eEdD][-+]?[0-9]+)?)")
VARIES = "#"
MOST_LINES = 8
MOST_CHARACTERS = 160


def differences(first: Sequence[Result], second: Sequence[Result]) -> list[str]:
    """Lines to print, from the repeats of two sides. The order of lines is no difference."""
    found = []
    for name in sorted({name for result in [*first, *second] for name in _written(result)}):
        ours, theirs = (
            _usual([_lines(_written(each).get(name)) for each in side]) for side in (first, second)
        )
        changes = [
            f"  {sign} {_shown(line)}"
            for sign, lines in (("<", ours - theirs), (">", theirs - ours))
            for line in list(lines)[:MOST_LINES]
        ]
        found += [f"{_shown(name)}:", *changes] if changes else []
    return found


def _written(result: Result) -> dict[str, bytes]:
    files = {f"the file {name}": data for name, data in result.files.items()}
    return {**files, STANDARD_OUTPUT: result.output}


def _lines(data: bytes | None) -> Counter[str]:
    if data is None:
        return Counter(["(not written)"])
    if b"\0" in data:
        digest = hashlib.sha256(data).digest()
        return Counter([f"({len(data)} bytes, with checksum {int.from_bytes(digest[:6])})"])
    return Counter(" ".join(line.split()) for line in data.decode(errors="replace").splitlines())


def _usual(repeats: Sequence[Counter[str]]) -> Counter[str]:
    """The lines of every repeat, and one for each form of the others, without what varies in it."""
    steady = reduce(operator.and_, repeats)
    forms: dict[tuple[str, ...], list[list[str]]] = defaultdict(list)
    for line in (line for each in repeats for line in each - steady):
        parts = NUMBER.split(line)
        forms[tuple(parts[::2])].append(parts)
    return steady + Counter(
        "".join(part[0] if len(set(part)) == 1 else VARIES for part in zip(*lines, strict=True))
        + ("" if len(lines) >= len(repeats) else " (in some repeats)")
        for lines in forms.values()
    )


def _shown(text: str) -> str:
    """A program's output must not drive the terminal."""
    return printable(text[:MOST_CHARACTERS])
