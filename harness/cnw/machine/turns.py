"""Jobs take turns on an exact machine, and each has nodes fresh from their snapshots.

A job connects to the supervisor and sends its seed. The supervisor answers when the nodes are
ready. When the job closes its side, the supervisor stops the nodes and closes its own.
"""

import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Protocol

from cnw.errors import CnwError, MachineError
from cnw.machine import answer
from cnw.machine.events import Events

SEED_BYTES = 8


class Restartable(Protocol):
    def start(self, seed: int) -> None: ...

    def rest(self) -> None: ...


@contextmanager
def taken(address: str, seed: int) -> Iterator[None]:
    """The job's side. It must hold all of the machine's nodes."""
    with socket.socket(socket.AF_UNIX) as supervisor, supervisor.makefile("rb") as replies:
        line = b""
        with suppress(ConnectionError, FileNotFoundError):
            supervisor.connect(address)
            supervisor.sendall(seed.to_bytes(SEED_BYTES))
            line = replies.readline()
        if not line:
            raise MachineError("the machine stopped before the job could start")
        answer.check(line)
        try:
            yield
        finally:
            with suppress(OSError):
                supervisor.shutdown(socket.SHUT_WR)
                replies.read()


def serve(listener: socket.socket, events: Events, machine: Restartable, seed: int) -> None:
    """The supervisor's side, whose nodes have just started with `seed`. Ends by an exception."""
    untouched: int | None = seed
    while True:
        events.await_input(listener)
        with listener.accept()[0] as job:
            events.await_input(job)
            if not (request := job.recv(SEED_BYTES)):
                continue
            try:
                if (seed := int.from_bytes(request)) != untouched:
                    machine.start(seed)
            except (CnwError, OSError) as error:
                answer.send(job.fileno(), error)
                raise
            answer.send(job.fileno(), None)
            events.await_input(job)
            machine.rest()
            untouched = None
