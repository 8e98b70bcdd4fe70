"""What a machine says of itself, and a run's manifest records."""

import dataclasses
import os

from cnw.machine import images, qemu
from cnw.machine.folder import FORMAT, Description, Folder, Node
from cnw.machine.model import PICOSECONDS_PER_NANOSECOND
from cnw.machine.plan import Plan
from cnw.machine.spec import Spec


def node(spec: Spec, nid: int) -> Node:
    return Node(
        nid=nid,
        state="booting",
        kind=spec.hardware.kind_of(nid).name,
        cores=spec.cores_of(nid),
        memory=spec.memory_of(nid),
        pid=None,
    )


def compose(plan: Plan, folder: Folder, host_cores: list[int]) -> Description:
    """For the supervisor, before it has started anything."""
    spec, exact, rack = plan.spec, plan.exact, plan.spec.hardware.rack
    nids = range(spec.nodes)
    description = Description(
        format=FORMAT,
        name=folder.name,
        os=spec.os,
        clock=spec.clock,
        nodes=[node(spec, nid) for nid in nids],
        torus=spec.hardware.torus._asdict(),
        cores=max(map(spec.cores_of, nids)),
        memory=max(map(spec.memory_of, nids)),
        accelerator=plan.accelerator,
        oversubscribed=not host_cores if plan.wants_pinning else spec.oversubscribed,
        host_cores=host_cores,
        cpu_model=spec.hardware.cpu_model if exact else "" if rack else qemu.CPU_MODEL,
        qemu_version=exact.emulator.version if exact else "" if rack else qemu.version(),
        emulator=None,
        model=None,
        model_text=None,
        quantum=None,
        quantum_ns=None,
        seed=None,
        faults=dataclasses.asdict(spec.faults) if spec.faults else None,
        images=plan.images,
        own_kernel=spec.kernel is not None,
        command_line=images.command_line(spec, 0),
        fabric=folder.own_socket("fabric"),
        turns=None,
        reboots=None if exact else folder.own_socket("reboots"),
        consoles=str(folder.path),
        fabric_pid=None,
        supervisor_pid=os.getpid(),
    )
    if spec.is_remote:
        _place_elsewhere(spec, description)
    if exact:
        model = spec.hardware
        slowest = max(model.kind_of(nid).instruction_ps for nid in nids)
        description["emulator"] = exact.emulator.identity
        description["model"] = model.name
        description["model_text"] = model.text
        description["quantum"] = model.quantum
        description["quantum_ns"] = model.quantum * slowest / PICOSECONDS_PER_NANOSECOND
        description["turns"] = folder.own_socket("turns")
    return description


def _place_elsewhere(spec: Spec, description: Description) -> None:
    rack = spec.hardware.rack
    names = [each.name for each in rack.nodes] if rack else spec.hosts
    description["site"] = spec.hardware.name if rack else "slurm"
    description["oversubscribed"] = spec.nodes > len(names)
    for each in description["nodes"]:
        each["host"] = names[each["nid"] % len(names)]
