"""Start a machine's host processes: the fabric, and a QEMU for each node."""

import socket
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

from cnw.machine import images, qemu, ram
from cnw.machine.child import Process, spawn
from cnw.machine.folder import Folder
from cnw.machine.plan import Plan
from cnw.machine.spec import Spec


class Wiring(NamedTuple):
    """The descriptors that join one node to the fabric."""

    ram: int
    fabric_end: int
    node_end: int

    @staticmethod
    def make(spec: Spec, nid: int, descriptors: ExitStack) -> "Wiring":
        memory = ram.create(f"node-{nid}", spec.memory_of(nid), descriptors)
        fabric_end, node_end = (descriptors.enter_context(end) for end in socket.socketpair())
        return Wiring(memory, fabric_end.fileno(), node_end.fileno())

    def fabric_options(self, spec: Spec, nid: int) -> list[str]:
        return ["--node", f"{self.ram},{self.fabric_end},{qemu.low_bytes(spec.memory_of(nid))}"]


class Launcher:
    def __init__(self, plan: Plan, folder: Folder, cleanup: ExitStack) -> None:
        self._plan = plan
        self._spec = plan.spec
        self._folder = folder
        snapshots = plan.exact.snapshots if plan.exact else []
        self._snapshots = [snapshot.open(cleanup) for snapshot in snapshots]
        ends = socket.socketpair(type=socket.SOCK_SEQPACKET)
        self._to_fabric, self._from_us = map(cleanup.enter_context, ends)

    def start(
        self, seed: int, cleanup: ExitStack, lives: Sequence[ExitStack]
    ) -> tuple[Process, list[Process]]:
        """Start the fabric, which unwinding `cleanup` ends, and a node for each of `lives`."""
        # Our copies of the descriptors close, so that each end notices when the other goes.
        with ExitStack() as descriptors:
            wirings = [self._wire(nid, descriptors) for nid in range(self._spec.nodes)]
            fabric = self._start_fabric(wirings, seed, cleanup)
            nodes = [self._start_node(nid, wirings[nid], life) for nid, life in enumerate(lives)]
        return fabric, nodes

    def start_again(self, nid: int, life: ExitStack) -> Process:
        """Start a wall-clock node that the fabric has reported down (machine/fabric/reboot.h)."""
        with ExitStack() as descriptors:
            wiring = self._wire(nid, descriptors)
            process = self._start_node(nid, wiring, life)
            socket.send_fds(self._to_fabric, [bytes([nid])], [wiring.ram, wiring.fabric_end])
        return process

    def _wire(self, nid: int, descriptors: ExitStack) -> Wiring:
        wiring = Wiring.make(self._spec, nid, descriptors)
        if self._plan.exact:
            ram.restore(self._snapshots[nid].ram, wiring.ram)
        return wiring

    def _start_fabric(self, wirings: list[Wiring], seed: int, cleanup: ExitStack) -> Process:
        spec, exact = self._spec, self._plan.exact
        address = self._folder.own_socket("fabric")
        cleanup.callback(Path(address).unlink, missing_ok=True)  # a killed fabric leaves it
        command = [str(images.FABRIC), "--socket", address]
        inherited = [fd for wiring in wirings for fd in (wiring.ram, wiring.fabric_end)]
        command += fault_options(spec)
        if exact:
            command += ["--clock", "exact", *_set(spec.hardware.fabric_settings(spec.nodes))]
            command += _set({"seed": seed, "stall_seconds": exact.stall_seconds})
        else:
            inherited.append(self._from_us.fileno())
            command += ["--reboots", str(self._from_us.fileno())]
        for nid, wiring in enumerate(wirings):
            if exact:
                command += _set(spec.hardware.node_settings(nid))
            command += wiring.fabric_options(spec, nid)
        return spawn(command, inherited, self._folder.log("fabric"), cleanup)

    def _start_node(self, nid: int, wiring: Wiring, cleanup: ExitStack) -> Process:
        spec, console = self._spec, self._folder.console(nid)
        inherited = [wiring.ram, wiring.node_end]
        if exact := self._plan.exact:
            snapshot = self._snapshots[nid]
            console.write_bytes(snapshot.console)
            inherited.append(snapshot.devices)
            nic_options = f"load=/proc/self/fd/{snapshot.devices},socket={wiring.node_end}"
            nic_options += qemu.node_model(spec, nid) + qemu.profiler(nid)
            command = [str(exact.emulator.program), *qemu.exact_hardware(spec, nid, nic_options)]
        else:
            hardware = qemu.wall_hardware(spec, nid, self._plan.accelerator, wiring.node_end)
            command = [str(qemu.program()), *hardware, *qemu.kernel(spec, nid)]
            command += qemu.gdb_stub(self._folder.own_socket(f"gdb-{nid}"))
        command += qemu.attachments(spec.memory_of(nid), wiring.ram, console)
        return spawn(command, inherited, self._folder.log(f"qemu-{nid}"), cleanup)


def fault_options(spec: Spec) -> list[str]:
    return _set(spec.faults.fabric_settings()) if spec.faults else []


def _set(settings: dict[str, int]) -> list[str]:
    return [word for name, value in settings.items() for word in ("--set", f"{name}={value}")]
