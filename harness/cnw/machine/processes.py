"""Start a machine's host processes: the fabric, and a QEMU for each node."""

import ctypes
import os
import signal
import socket
import subprocess
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

from cnw.machine import images, qemu
from cnw.machine.folder import PRIVATE_FILE_MODE, Folder
from cnw.machine.spec import Spec

PR_SET_PDEATHSIG = 1
SOCKET_NAME = "fabric.socket"
LONGEST_SOCKET_PATH = 107

Process = subprocess.Popen[bytes]


class Processes(NamedTuple):
    fabric: Process
    nodes: list[Process]


class _Wiring(NamedTuple):
    """The descriptors that join one node to the fabric."""

    ram: int
    fabric_end: int
    node_end: int


def start(spec: Spec, accelerator: str, folder: Folder, cleanup: ExitStack) -> Processes:
    """Start them all. Unwinding `cleanup` ends them, and so does this process's death."""
    # Our copies of the descriptors close, so that each end notices when the other goes.
    with ExitStack() as descriptors:
        wirings = [_wire(nid, spec.memory, descriptors) for nid in range(spec.nodes)]
        command = [str(images.FABRIC), "--socket", socket_path(folder)]
        for wiring in wirings:
            command += ["--node", f"{wiring.ram},{wiring.fabric_end},{qemu.low_bytes(spec.memory)}"]
        inherited = [fd for wiring in wirings for fd in (wiring.ram, wiring.fabric_end)]
        fabric = _spawn(command, inherited, folder.log("fabric"), cleanup)
        nodes = []
        for nid, (ram, _, nic) in enumerate(wirings):
            command = qemu.node(spec, accelerator, ram, nic, str(folder.console(nid)))
            nodes.append(_spawn(command, [ram, nic], folder.log(f"qemu-{nid}"), cleanup))
    return Processes(fabric, nodes)


def socket_path(folder: Folder) -> str:
    """A name for the fabric's socket that fits in a socket address, however deep the folder.

    The short one leads through this process's working directory, which must be the folder.
    """
    path = str(folder.path / SOCKET_NAME)
    if len(os.fsencode(path)) <= LONGEST_SOCKET_PATH:
        return path
    return f"/proc/{os.getpid()}/cwd/{SOCKET_NAME}"


def _wire(nid: int, memory: int, descriptors: ExitStack) -> _Wiring:
    ram = os.memfd_create(f"cnw-node-{nid}")
    descriptors.callback(os.close, ram)
    os.fchmod(ram, PRIVATE_FILE_MODE)
    os.ftruncate(ram, memory)
    fabric_end, node_end = (descriptors.enter_context(end) for end in socket.socketpair())
    return _Wiring(ram, fabric_end.fileno(), node_end.fileno())


def _spawn(command: list[str], inherited: list[int], log: Path, cleanup: ExitStack) -> Process:
    parent, libc = os.getpid(), ctypes.CDLL(None)

    def die_with_parent() -> None:
        libc.prctl(PR_SET_PDEATHSIG, ctypes.c_ulong(signal.SIGKILL))
        if os.getppid() != parent:  # it died before we asked
            os._exit(1)

    with log.open("wb") as errors:
        process = subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=errors,
            pass_fds=inherited,
            preexec_fn=die_with_parent,
        )
    cleanup.enter_context(process)
    cleanup.callback(process.kill)
    return process
