"""Boot some of a wall-clock machine's nodes again, while the others run on.

`cnw reboot` connects to the supervisor and sends a byte for each nid. The supervisor answers when
those nodes are ready, or cannot be.
"""

import socket
from collections.abc import Sequence
from contextlib import suppress
from typing import Protocol

from cnw.errors import MachineError
from cnw.machine import answer
from cnw.machine.events import Events
from cnw.machine.folder import Description, Folder, exclusively
from cnw.machine.rack import MOST_NODES


class Rebootable(Protocol):
    def reboot(self, nids: Sequence[int]) -> MachineError | None: ...


def request(address: str, nids: Sequence[int]) -> None:
    line = b""
    with (
        socket.socket(socket.AF_UNIX) as supervisor,
        supervisor.makefile("rb") as replies,
        suppress(ConnectionError, FileNotFoundError),
    ):
        supervisor.connect(address)
        supervisor.sendall(bytes(nids))
        line = replies.readline()
    if not line:
        raise MachineError("the machine stopped before the nodes were ready")
    answer.check(line)


def withdraw(folder: Folder, machine: Description, nids: Sequence[int]) -> MachineError | None:
    """Mark the nodes as booting, so that no job takes them; or return why that cannot be."""
    with exclusively():
        states = [node["state"] for node in folder.read()["nodes"]]
        if busy := [nid for nid in nids if states[nid] == "busy"]:
            return MachineError(f"node {busy[0]} is running a job; `cnw status` shows which")
        for nid in nids:
            machine["nodes"][nid]["state"], machine["nodes"][nid]["pid"] = "booting", None
        folder.write(machine)
    return None


def serve(listener: socket.socket, events: Events, machine: Rebootable) -> None:
    """The supervisor's side, which takes one request at a time. Ends by an exception."""
    while True:
        events.await_input(listener)
        with listener.accept()[0] as user:
            events.await_input(user)
            answer.send(user.fileno(), machine.reboot(user.recv(MOST_NODES)))
