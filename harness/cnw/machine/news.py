"""What a fabric prints about its nodes: lines such as "node 3 ready"."""

import os
import re
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

from cnw.errors import MachineError
from cnw.machine.child import Process
from cnw.machine.events import Events
from cnw.machine.folder import tail

ANNOUNCEMENT = re.compile(r"node (\d+) (\w+) ?(.*)")
READ_BYTES = 4096


def follow(
    fabric: Process,
    log: Path | None,
    events: Events,
    hear: Callable[[int, str, str], None],
    until: ExitStack,
) -> None:
    """`hear` takes the nid, the word and whatever follows it. The fabric's end is an error."""
    unfinished = b""

    def read(descriptor: int) -> None:
        nonlocal unfinished
        if not (text := os.read(descriptor, READ_BYTES)):
            raise MachineError(": ".join(["the fabric died", *(tail(log, 1) if log else [])]))
        *lines, unfinished = (unfinished + text).split(b"\n")
        for line in lines:
            if match := ANNOUNCEMENT.fullmatch(line.decode(errors="replace")):
                hear(int(match[1]), match[2], match[3])

    assert fabric.stdout
    events.watch(fabric.stdout.fileno(), read, until)
