"""A socket to the fabric, as portals/user/service_link.h describes it."""

import socket
import sys
from contextlib import ExitStack
from typing import NamedTuple

from cnw.errors import MachineError

SOCKET_VARIABLE = "CNW_FABRIC_FD"
PROGRAM_PID = 0x7002
"""That of the mailbox that portals/user/service_thread.c opens."""
NID_BYTES = 4
GREETING_SECONDS = 60


class Link(NamedTuple):
    socket: socket.socket
    nid: int


def reserve(fabric: str, cleanup: ExitStack) -> Link:
    """The nid lasts as long as the socket. Its greeting stays unread, for the process to take."""
    link = cleanup.enter_context(socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET))
    try:
        link.settimeout(GREETING_SECONDS)
        link.connect(fabric)
        greeting = link.recv(NID_BYTES, socket.MSG_PEEK)
        link.settimeout(None)
    except OSError as error:
        raise MachineError(f"cannot join the fabric at {fabric}: {error}") from None
    if not greeting:
        raise MachineError("the fabric went down")
    return Link(link, int.from_bytes(greeting, sys.byteorder))
