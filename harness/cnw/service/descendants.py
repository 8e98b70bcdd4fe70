"""End whatever a job's processes have started and left."""

import ctypes
import os
import signal
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

PR_SET_CHILD_SUBREAPER = 36


@contextmanager
def ended_afterwards() -> Iterator[None]:
    """Orphans become this process's children. Those that it had before are spared."""
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, ctypes.c_ulong(1))
    spared = _children()
    try:
        yield
    finally:
        while orphans := _children() - spared:
            for pid in orphans:
                try:
                    os.kill(pid, signal.SIGKILL)
                    os.waitpid(pid, 0)
                except PermissionError:
                    spared.add(pid)


def _children() -> set[int]:
    found = set()
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            _state, parent, *_ = (process / "stat").read_bytes().rpartition(b") ")[2].split()
            if int(parent) == os.getpid():
                found.add(int(process.name))
    return found
