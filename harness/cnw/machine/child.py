"""A host process that cannot outlive the one that started it."""

import ctypes
import os
import signal
import subprocess
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

PR_SET_PDEATHSIG = 1

Process = subprocess.Popen[bytes]


def dying_with_us() -> Callable[[], None]:
    """A `preexec_fn` that has the child killed when this process ends."""
    parent, libc = os.getpid(), ctypes.CDLL(None)

    def die_with_parent() -> None:
        libc.prctl(PR_SET_PDEATHSIG, ctypes.c_ulong(signal.SIGKILL))
        if os.getppid() != parent:  # it died before we asked
            os._exit(1)

    return die_with_parent


def spawn(command: list[str], inherited: list[int], log: Path, cleanup: ExitStack) -> Process:
    """Unwinding `cleanup` ends it, and so does this process's death. Its errors go to `log`."""
    with log.open("wb") as errors:
        process = subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=errors,
            pass_fds=inherited,
            preexec_fn=dying_with_us(),
        )
    cleanup.enter_context(process)
    cleanup.callback(process.kill)
    return process
