"""What runs on a host of a Slurm allocation: one node's QEMU, and a fabric that joins the machine.

It reads an `Order`, prints a line of JSON about itself, and from then on prints the node's console.
It boots the node again on the line RESTART, and ends with its input. It writes no file.
"""

import json
import os
import pickle
import socket
import sys
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import NamedTuple

from cnw.errors import MachineError, reported
from cnw.machine import accelerator, news, pinning, qemu
from cnw.machine.child import spawn
from cnw.machine.events import Events
from cnw.machine.processes import Wiring, fault_options
from cnw.machine.remote import network
from cnw.machine.spec import Spec

RESTART = "restart"
ERRORS = Path("/dev/stderr")


class Order(NamedTuple):
    spec: Spec
    nid: int
    terms: network.Terms


class Member:
    def __init__(self, order: Order, cleanup: ExitStack) -> None:
        spec = order.spec
        assert spec.interface
        self._order = order
        self.events = Events(cleanup)
        self._link: socket.socket = network.listen(spec.interface, cleanup)
        self._life = cleanup.enter_context(ExitStack())
        self._accelerator = accelerator.choose()
        cores = pinning.choose(os.sched_getaffinity(0), set(), 1 + spec.cores_of(order.nid))
        self._has_room = bool(cores) and spec.nodes <= len(spec.hosts)
        self._own_cores = cores if self._has_room and self._accelerator == "kvm" else []

    def facts(self) -> dict[str, object]:
        return {
            "address": "{}:{}".format(*self._link.getsockname()),
            "accelerator": self._accelerator,
            "oversubscribed": not self._has_room,
        }

    def boot(self) -> None:
        spec, nid, terms = self._order
        self._life.close()
        with ExitStack() as descriptors:
            wiring = Wiring.make(spec, nid, descriptors)
            console = os.dup(sys.stdout.fileno())
            descriptors.callback(os.close, console)
            command = [
                str(qemu.program()),
                *qemu.wall_hardware(spec, nid, self._accelerator, wiring.node_end),
                *qemu.kernel(spec, nid),
                *qemu.attachments(spec.memory_of(nid), wiring.ram, Path(f"/dev/fd/{console}")),
            ]
            node = spawn(command, [wiring.ram, wiring.node_end, console], ERRORS, self._life)
            options = [*fault_options(spec), "--join", f"{nid},{spec.cores_of(nid)}"]
            options += wiring.fabric_options(spec, nid)
            inherited = [wiring.ram, wiring.fabric_end]
            fabric = network.start_fabric(self._link, terms, options, inherited, ERRORS, self._life)

        def pin_when_ready(_nid: int, state: str, _detail: str) -> None:
            if state == "ready" and self._own_cores:
                with suppress(FileNotFoundError, ProcessLookupError):
                    pinning.pin(self._own_cores, fabric.pid, node.pid)

        news.follow(fabric, None, self.events, pin_when_ready, self._life)


def _read_line() -> str:
    """Unbuffered, so that no line waits unseen behind it."""
    line = b""
    while (byte := os.read(sys.stdin.fileno(), 1)) not in (b"", b"\n"):
        line += byte
    return line.decode()


def main() -> None:
    with reported(), ExitStack() as cleanup:
        member = Member(pickle.loads(bytes.fromhex(_read_line())), cleanup)
        print(json.dumps(member.facts()), flush=True)
        with suppress(MachineError):  # a signal, or the fabric's own complaint
            order = RESTART
            while order == RESTART:
                member.boot()
                member.events.await_input(sys.stdin)
                order = _read_line()


if __name__ == "__main__":
    main()
