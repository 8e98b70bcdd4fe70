"""The process that is a machine: it starts the nodes, records their states and removes it all.

It runs in a session of its own, so that it outlives a job killed with its whole process group for
long enough to clean up. Its argument names a folder that holds a `Request`. It answers once on
standard output, and it stops on a signal, when the fabric dies, or when its standard input closes.
"""

import os
import re
import sys
import time
from contextlib import ExitStack, suppress
from functools import partial

from cnw.errors import CnwError, MachineError
from cnw.machine import answer, counters, description, pinning, turns
from cnw.machine.child import Process
from cnw.machine.control import Request
from cnw.machine.events import Events
from cnw.machine.folder import Folder, Node, boot_failure, tail
from cnw.machine.processes import Launcher, Processes

ANNOUNCEMENT = re.compile(rb"node (\d+) (ready|panicked|down)")
READ_BYTES = 4096


class Supervisor:
    def __init__(
        self, request: Request, folder: Folder, events: Events, cleanup: ExitStack
    ) -> None:
        plan = request.plan
        self.request = request
        self.folder = folder
        self.events = events
        self.launcher = Launcher(plan, folder, cleanup)
        self.running = cleanup.enter_context(ExitStack())
        self.unfinished_line = b""
        own_cores = pinning.claim(folder, plan.spec.threads) if plan.wants_pinning else []
        self.description = description.compose(plan, folder, own_cores)
        self.nodes = self.description["nodes"]

    def start(self, seed: int) -> None:
        """Replace any processes with new ones, and return once every node is ready."""
        self.running.close()
        processes = self.launcher.start(seed, self.running)
        self._follow(processes)
        if self.request.plan.exact:
            self.description["seed"] = seed
        self.folder.write(self.description)
        self._await_nodes(self.request.boot_seconds)
        if cores := self.description["host_cores"]:
            pinning.pin(cores, processes.fabric.pid, [node.pid for node in processes.nodes])

    def rest(self) -> None:
        """Between jobs an exact machine is only its snapshots, and so every node is ready."""
        counters.keep(self.description, self.folder)
        self.running.close()
        self.description["fabric_pid"] = None
        for node in self.nodes:
            node["state"], node["pid"] = "ready", None
        self.folder.write(self.description)

    def _follow(self, processes: Processes) -> None:
        assert processes.fabric.stdout
        self.unfinished_line = b""
        self.description["fabric_pid"] = processes.fabric.pid
        hear = partial(self._hear_fabric, processes.nodes)
        self.events.watch(processes.fabric.stdout.fileno(), hear, self.running)
        for node, process in zip(self.nodes, processes.nodes, strict=True):
            node["state"], node["pid"] = "booting", process.pid
            ending = os.pidfd_open(process.pid)
            self.running.callback(os.close, ending)
            self.events.watch(ending, partial(self._mourn, node, process), self.running)

    def _await_nodes(self, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while waiting := [node for node in self.nodes if node["state"] != "ready"]:
            for node in waiting:
                if node["state"] != "booting":
                    raise self._boot_failure(node, self._fate(node))
            if time.monotonic() >= deadline:
                raise self._boot_failure(waiting[0], f"was not ready within {seconds:g} s")
            self.events.step(deadline - time.monotonic())

    def _hear_fabric(self, processes: list[Process], descriptor: int) -> None:
        text = os.read(descriptor, READ_BYTES)
        if not text:
            raise MachineError(": ".join(["the fabric died", *tail(self.folder.log("fabric"), 1)]))
        *lines, self.unfinished_line = (self.unfinished_line + text).split(b"\n")
        for match in filter(None, map(ANNOUNCEMENT.fullmatch, lines)):
            nid, state = int(match[1]), match[2].decode()
            if state == "down":  # it may only have stalled, and must never wake
                processes[nid].kill()
            self._mark(self.nodes[nid], state)

    def _mourn(self, node: Node, process: Process, descriptor: int) -> None:
        self.events.ignore(descriptor)
        process.wait()
        self._mark(node, "down")

    def _mark(self, node: Node, state: str) -> None:
        if node["state"] in ("booting", "ready"):
            node["state"] = state
            self.folder.write(self.description)

    def _fate(self, node: Node) -> str:
        if node["state"] == "panicked":
            return "panicked while booting"
        complaint = tail(self.folder.log(f"qemu-{node['nid']}"), 1)
        return ": ".join(["stopped while booting", *complaint])

    def _boot_failure(self, node: Node, fate: str) -> MachineError:
        return boot_failure(node["nid"], fate, self.folder.console(node["nid"]))


def _hear_owner(descriptor: int) -> None:
    if not os.read(descriptor, READ_BYTES):
        raise MachineError("the machine is no longer wanted")


def _supervise(folder: Folder, cleanup: ExitStack) -> None:
    events = Events(cleanup)
    events.watch(sys.stdin.fileno(), _hear_owner, cleanup)
    request = Request.read(folder)
    seed = request.plan.spec.seed
    try:
        supervisor = Supervisor(request, folder, events, cleanup)
        address = supervisor.description["turns"]
        listener = turns.listen(address, cleanup) if address else None
        supervisor.start(seed)
    except (CnwError, OSError) as error:
        answer.send(sys.stdout.fileno(), error)
        return
    if request.stays_up:
        events.ignore(sys.stdin.fileno())
    answer.send(sys.stdout.fileno(), None)
    with suppress(MachineError):
        if listener:
            turns.serve(listener, events, supervisor, seed)
        while True:
            events.step()


def main(name: str) -> None:
    os.umask(0o077)
    folder = Folder(name)
    os.chdir(folder.path)
    with ExitStack() as cleanup:
        cleanup.callback(folder.remove)
        _supervise(folder, cleanup)


if __name__ == "__main__":
    main(sys.argv[1])
