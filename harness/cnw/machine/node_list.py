"""Lists of nodes as yod's users write them: 4,9..12."""

import re
from collections.abc import Iterable

from cnw.errors import UsageError
from cnw.machine.rack import MOST_NODES

ITEM = re.compile(r" *([0-9]{1,20})(?:\.\.([0-9]{1,20}))? *")


def parse(text: str) -> list[int]:
    """The nids in the order given. A range may run downwards."""
    nids: list[int] = []
    for item in text.split(","):
        if not (match := ITEM.fullmatch(item)):
            raise UsageError(f"{text!r} is not a list of nodes such as 4,9..12")
        first, last = int(match[1]), int(match[2] or match[1])
        if max(first, last) >= MOST_NODES:
            raise UsageError(
                f"there is no node {max(first, last)}: "
                f"a machine has at most {MOST_NODES} nodes, numbered from 0"
            )
        step = 1 if first <= last else -1
        for nid in range(first, last + step, step):
            if nid in nids:
                raise UsageError(f"the list {text!r} has node {nid} twice")
            nids.append(nid)
    return nids


def show(nids: Iterable[int]) -> str:
    runs: list[list[int]] = []
    for nid in nids:
        if runs and runs[-1][-1] == nid - 1:
            runs[-1].append(nid)
        else:
            runs.append([nid])
    return ",".join(
        f"{run[0]}..{run[-1]}" if len(run) > 2 else ",".join(map(str, run)) for run in runs
    )
