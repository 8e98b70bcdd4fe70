"""A fabric with no nodes, for service processes that need only each other."""

import os
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager

from cnw import paths
from cnw.errors import MachineError
from cnw.machine import images
from cnw.machine.folder import LONGEST_SOCKET_PATH

LOOK_SECONDS = 0.002


@contextmanager
def started() -> Iterator[str]:
    """Give its socket's path. It removes that and ends when its input closes, as at our death."""
    path = paths.runtime() / f"service-{os.urandom(4).hex()}.socket"
    command = [str(paths.built(images.FABRIC)), "--socket", path.name]
    try:
        with subprocess.Popen(
            command, cwd=path.parent, stdin=subprocess.PIPE, start_new_session=True
        ) as fabric:
            fits = len(os.fsencode(path)) <= LONGEST_SOCKET_PATH
            address = str(path) if fits else f"/proc/{fabric.pid}/cwd/{path.name}"
            while not _listens(address):
                if fabric.poll() is not None:
                    raise MachineError("the fabric did not start")
                time.sleep(LOOK_SECONDS)
            yield address
    finally:
        path.unlink(missing_ok=True)  # a killed fabric leaves it


def _listens(address: str) -> bool:
    with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as probe:
        return probe.connect_ex(address) == 0
