"""A fabric's place on the network, as portals/ethernet/envelope.h has it."""

import fcntl
import os
import socket
import subprocess
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import NamedTuple

from cnw.errors import MachineError
from cnw.machine import images
from cnw.machine.child import Process, spawn

NODE_PORT = 7033
GET_ADDRESS = 0x8915  # SIOCGIFADDR, which takes a struct ifreq
REQUEST_BYTES = 40
ADDRESS_IN_REQUEST = slice(20, 24)
BUFFER_BYTES = 8 << 20
FAREWELL_SECONDS = 2


class Terms(NamedTuple):
    """What all of a machine's fabrics share."""

    key: str
    image: int
    heartbeat_seconds: int


def listen(interface: str, cleanup: ExitStack) -> socket.socket:
    """A UDP socket at that interface's address, and at no other."""
    link = cleanup.enter_context(socket.socket(socket.AF_INET, socket.SOCK_DGRAM))
    names = [name for _, name in socket.if_nameindex()]
    if interface.partition(":")[0] not in names:
        raise MachineError(
            f"{socket.gethostname()} has no interface {interface!r}, only {', '.join(names)}"
        )
    try:
        answer = fcntl.ioctl(link, GET_ADDRESS, interface.encode().ljust(REQUEST_BYTES, b"\0"))
    except OSError:
        raise MachineError(f"{socket.gethostname()} has no IPv4 address on {interface}") from None
    for option in (socket.SO_RCVBUF, socket.SO_SNDBUF):
        link.setsockopt(socket.SOL_SOCKET, option, BUFFER_BYTES)
    link.bind((socket.inet_ntoa(answer[ADDRESS_IN_REQUEST]), 0))
    return link


def start_fabric(
    link: socket.socket,
    terms: Terms,
    options: list[str],
    inherited: list[int],
    log: Path,
    cleanup: ExitStack,
) -> Process:
    """The key goes by a pipe, since anyone can read a command line."""
    key, writer = os.pipe()
    try:
        os.write(writer, terms.key.encode())
        ethernet = f"{link.fileno()},{key},{terms.image},{terms.heartbeat_seconds * 1000}"
        command = [str(images.FABRIC), "--ethernet", ethernet, *options]
        fabric = spawn(command, [link.fileno(), key, *inherited], log, cleanup)
    finally:
        os.close(key)
        os.close(writer)
    cleanup.callback(let_finish, fabric, FAREWELL_SECONDS)
    return fabric


def let_finish(process: Process, seconds: float) -> None:
    """Close its input, and give it time to tell the other end that it is going."""
    assert process.stdin
    with suppress(OSError, subprocess.TimeoutExpired):
        process.stdin.close()
        process.wait(seconds)
