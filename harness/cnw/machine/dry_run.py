"""`cnw boot --dry-run`: what would be launched, without the descriptors that join it up."""

import shlex

from cnw.machine import images, qemu
from cnw.machine.remote import members
from cnw.machine.spec import Spec


def lines(spec: Spec) -> list[str]:
    nids = range(spec.nodes)
    if rack := spec.hardware.rack:
        commands = [shlex.join(rack.reboot_command(nid, spec.os)) for nid in nids if rack.reboot]
        return [
            f"{images.FABRIC}  # the gateway, on {rack.interface}",
            *[f"# {rack.pxe} would boot {spec.os}"] * bool(rack.pxe),
            *(f"{command}  # unless it runs this {spec.os} already" for command in commands),
        ]
    if not spec.hosts:
        return [str(images.FABRIC), *(_emulator(spec, nid) for nid in nids)]
    steps = (
        f"{shlex.join(members.command(spec, nid))}\n#   {images.FABRIC}\n#   {_emulator(spec, nid)}"
        for nid in nids
    )
    return [*steps, f"{images.FABRIC}  # the gateway, on {spec.interface}"]


def _emulator(spec: Spec, nid: int) -> str:
    size = ["-smp", str(spec.cores_of(nid)), "-m", f"{spec.memory_of(nid) >> 20}M"]
    return shlex.join([qemu.PROGRAM, *size, *qemu.kernel(spec, nid)])
