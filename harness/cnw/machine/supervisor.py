"""The process that is a machine: it starts the nodes, records their states and removes it all.

It runs in a session of its own, so that it outlives a job killed with its whole process group for
long enough to clean up. Its argument names a folder that holds a `Request`. It answers once on
standard output, and it stops on a signal, when the fabric dies, or when its standard input closes.
"""

import os
import socket
import sys
import time
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from functools import partial

from cnw.errors import CnwError, MachineError
from cnw.machine import answer, counters, description, news, pinning, reboots, turns
from cnw.machine.child import Process
from cnw.machine.control import Request
from cnw.machine.events import Events
from cnw.machine.folder import Folder, Node, boot_failure, tail
from cnw.machine.processes import Launcher
from cnw.machine.remote.supervisor import RemoteSupervisor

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
        own_cores = pinning.claim(folder, plan.spec.threads) if plan.wants_pinning else []
        self.description = description.compose(plan, folder, own_cores)
        self.nodes = self.description["nodes"]
        self.lives = [ExitStack() for _ in self.nodes]
        """Unwinding one ends that node's QEMU."""
        self.attached: dict[int, Process] = {}
        """The QEMUs that the fabric has not reported down, which is its last word on each."""

    def start(self, seed: int) -> None:
        """Replace any processes with new ones, and return once every node is ready."""
        self.running.close()
        for life in self.lives:
            self.running.push(life)
        fabric, processes = self.launcher.start(seed, self.running, self.lives)
        self._follow_fabric(fabric)
        for node, process in zip(self.nodes, processes, strict=True):
            self._follow_node(node, process)
        if self.request.plan.exact:
            self.description["seed"] = seed
        self.folder.write(self.description)
        if failure := self._await_nodes(self.nodes):
            raise failure
        self._pin(self.nodes)

    def reboot(self, nids: Sequence[int]) -> MachineError | None:
        """Returns why a node is not ready, and raises only when the whole machine must stop."""
        nodes = [self.nodes[nid] for nid in nids]
        if refusal := reboots.withdraw(self.folder, self.description, nids):
            return refusal
        failures = [self._replace(node) for node in nodes]
        self.folder.write(self.description)
        failures += [self._await_reboot(node) for node in nodes]
        return next(filter(None, failures), None)

    def rest(self) -> None:
        """Between jobs an exact machine is only its snapshots, and so every node is ready."""
        counters.keep(self.description, self.folder)
        self.running.close()
        self.description["fabric_pid"] = None
        for node in self.nodes:
            node["state"], node["pid"] = "ready", None
        self.folder.write(self.description)

    def _replace(self, node: Node) -> MachineError | None:
        nid = node["nid"]
        self.lives[nid].close()
        while nid in self.attached:
            self.events.step()
        try:
            self._follow_node(node, self.launcher.start_again(nid, self.lives[nid]))
        except (CnwError, OSError) as error:
            node["state"] = "down"
            return MachineError(f"node {nid} could not be started: {error}")
        return None

    def _await_reboot(self, node: Node) -> MachineError | None:
        if failure := self._await_nodes([node]):
            self.lives[node["nid"]].close()  # one that is late must never wake
            self._mark(node, "down")
        else:
            with suppress(FileNotFoundError, ProcessLookupError):  # it has died again
                self._pin([node])
        return failure

    def _follow_fabric(self, fabric: Process) -> None:
        self.description["fabric_pid"] = fabric.pid
        news.follow(fabric, self.folder.log("fabric"), self.events, self._hear_fabric, self.running)

    def _follow_node(self, node: Node, process: Process) -> None:
        life = self.lives[node["nid"]]
        node["state"], node["pid"] = "booting", process.pid
        self.attached[node["nid"]] = process
        ending = os.pidfd_open(process.pid)
        life.callback(os.close, ending)
        self.events.watch(ending, partial(self._mourn, node, process), life)

    def _await_nodes(self, nodes: list[Node]) -> MachineError | None:
        """Until all are ready, or one will not be."""
        seconds = self.request.boot_seconds
        deadline = time.monotonic() + seconds
        while waiting := [node for node in nodes if node["state"] != "ready"]:
            for node in waiting:
                if node["state"] != "booting":
                    return self._boot_failure(node, self._fate(node))
            if time.monotonic() >= deadline:
                return self._boot_failure(waiting[0], f"was not ready within {seconds:g} s")
            self.events.step(deadline - time.monotonic())
        return None

    def _pin(self, nodes: list[Node]) -> None:
        cores, fabric = self.description["host_cores"], self.description["fabric_pid"]
        for node in nodes:
            if cores and fabric and node["pid"]:
                first = 1 + sum(lower["cores"] for lower in self.nodes[: node["nid"]])
                pinning.pin([cores[0], *cores[first : first + node["cores"]]], fabric, node["pid"])

    def _hear_fabric(self, nid: int, state: str, _detail: str) -> None:
        node = self.nodes[nid]
        if state == "down" and (process := self.attached.pop(nid, None)):
            process.kill()  # it may only have stalled, and must never wake
        if node["pid"]:  # or else the news is of a QEMU that is being replaced
            self._mark(node, state)

    def _mourn(self, node: Node, process: Process, descriptor: int) -> None:
        self.events.ignore(descriptor)
        process.wait()
        if node["pid"]:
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
    supervisor: Supervisor | RemoteSupervisor
    try:
        if request.plan.spec.is_remote:
            supervisor = RemoteSupervisor(request, folder, events, cleanup)
        else:
            supervisor = Supervisor(request, folder, events, cleanup)
        address = supervisor.description["turns"] or supervisor.description["reboots"]
        assert address
        listener = cleanup.enter_context(socket.create_server(address, family=socket.AF_UNIX))
        supervisor.start(seed)
    except (CnwError, OSError) as error:
        answer.send(sys.stdout.fileno(), error)
        return
    if request.stays_up:
        events.ignore(sys.stdin.fileno())
    answer.send(sys.stdout.fileno(), None)
    with suppress(MachineError):
        if isinstance(supervisor, Supervisor) and request.plan.exact:
            turns.serve(listener, events, supervisor, seed)
        else:
            reboots.serve(listener, events, supervisor)


def main(name: str) -> None:
    os.umask(0o077)
    folder = Folder(name)
    os.chdir(folder.path)
    with ExitStack() as cleanup:
        cleanup.callback(folder.remove)
        _supervise(folder, cleanup)


if __name__ == "__main__":
    main(sys.argv[1])
