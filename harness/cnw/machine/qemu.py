"""A node as QEMU's command line: the same hardware for every kernel."""

import os
import shutil
import subprocess
from pathlib import Path

from cnw import advice
from cnw.machine import images
from cnw.machine.spec import Spec
from cnw.units import MEGABYTE

PROGRAM = "qemu-system-x86_64"
BIOS = "bios-256k.bin"
PROFILE_VARIABLE = "CNW_PROFILE"
"""The NIC's options for the marks, a space, and the folder that takes each node's counts."""

# AVX2, without fast string instructions (erms), which counting instructions would misprice, and
# without the features that only KVM could give.
CPU_MODEL = "Haswell-v2,-erms,-pcid,-invpcid,-x2apic,-tsc-deadline,+pdpe1gb"

# This much memory does not fit below q35's PCI hole. A rank's memory on CNW is one physical piece,
# so the board then keeps there only what Linux needs to boot, and puts the rest at 4 GB.
SPLIT_MEMORY = 2816 * MEGABYTE
LOW_MEMORY = 128 * MEGABYTE


def program() -> Path:
    found = shutil.which(PROGRAM)
    if not found:
        raise advice.not_installed("qemu-system-x86")
    return Path(found).absolute()


def version() -> str:
    banner = subprocess.check_output([program(), "--version"], text=True)
    return banner.splitlines()[0].removeprefix("QEMU emulator version ")


def low_bytes(memory: int) -> int:
    """How much of a node's memory lies at physical address 0."""
    return memory if memory < SPLIT_MEMORY else LOW_MEMORY


def firmware_identity() -> list[str]:
    """The emulator has no firmware of its own, and takes the installed QEMU's."""
    bioses = (folder / BIOS for folder in _firmware_folders())
    return [images.identify(bios)["sha256"] for bios in bioses if bios.exists()]


def quoted(path: Path) -> str:
    """For use among an option's comma-separated properties."""
    return str(path).replace(",", ",,")


def board(accelerator: str, cpu_model: str, cores: int, memory: int) -> list[str]:
    """A PC with no devices of note, which QEMU leaves when it would reset."""
    split = f",max-ram-below-4g={LOW_MEMORY}" if memory >= SPLIT_MEMORY else ""
    return [
        *("-nodefaults", "-no-user-config", "-no-reboot"),
        *("-display", "none"),
        *("-machine", f"q35,sata=off,smm=off{split}"),
        *("-accel", accelerator),
        *("-cpu", f"{cpu_model},enforce"),
        *("-smp", f"{cores},sockets=1,cores={cores},threads=1"),
        *("-m", f"{memory // MEGABYTE}M"),
    ]


def wall_hardware(spec: Spec, nid: int, accelerator: str, nic_fd: int) -> list[str]:
    """For stock QEMU. Each core has a thread, with a name by which it can be pinned."""
    if accelerator == "tcg":
        accelerator = "tcg,thread=multi"
    return [
        *board(accelerator, CPU_MODEL, spec.cores_of(nid), spec.memory_of(nid)),
        *("-name", "node,debug-threads=on"),
        *("-chardev", f"socket,id=nic,fd={nic_fd}"),
        *("-device", "ivshmem-doorbell,chardev=nic,vectors=1"),
    ]


def exact_hardware(spec: Spec, nid: int, nic_options: str) -> list[str]:
    """For the emulator. Neither the host's time nor its random numbers reach the guest."""
    model = spec.hardware
    timing = f"instruction-ps={model.kind_of(nid).instruction_ps},quantum={model.quantum}"
    return [
        *board("tcg", model.cpu_model, spec.cores_of(nid), spec.memory_of(nid)),
        *(word for folder in _firmware_folders() for word in ("-L", str(folder))),
        *("-icount", "shift=0,sleep=off"),
        *("-rtc", "clock=vm,base=2008-01-01"),
        *("-seed", "1"),
        *("-machine", "suppress-vmdesc=on"),
        *("-global", "migration.send-configuration=off"),
        *("-device", f"cnw-nic,{timing},{nic_options}"),
    ]


def node_model(spec: Spec, nid: int) -> str:
    """Further options for the NIC of a node that is restored. A boot goes without the model."""
    settings = "".join(f",{key}={each}" for key, each in spec.hardware.stall_settings(nid).items())
    return f",node_model=on{settings}" if settings else ""


def profiler(nid: int) -> str:
    """Further options for that NIC, if `cnw profile` asks for them."""
    if not (request := os.environ.get(PROFILE_VARIABLE)):
        return ""
    marks, folder = request.split(" ", 1)
    return f",{marks},profile={quoted(Path(folder, str(nid)))}"


def attachments(memory: int, ram_fd: int, console: Path) -> list[str]:
    """A node's memory, which is an inherited descriptor, and its console, which is a file."""
    ram = f"memory-backend-file,id=ram,size={memory},mem-path=/proc/self/fd/{ram_fd},share=on"
    return [
        *("-object", ram, "-machine", "memory-backend=ram"),
        *("-chardev", f"file,id=console,append=on,path={quoted(console)}"),
        *("-serial", "chardev:console"),
    ]


def gdb_stub(address: str) -> list[str]:
    """It does nothing until a debugger connects."""
    socket = f"socket,id=gdb,server=on,wait=off,path={quoted(Path(address))}"
    return ["-chardev", socket, "-gdb", "chardev:gdb"]


def kernel(spec: Spec, nid: int) -> list[str]:
    """Only for a node that boots: QEMU would load it over the memory of one that is restored."""
    files = images.files(spec.os, spec.kernel)
    return [
        *("-kernel", str(files["kernel"])),
        *("-append", images.command_line(spec, nid)),
        *(("-initrd", str(files["initramfs"])) if "initramfs" in files else ()),
    ]


def _firmware_folders() -> list[Path]:
    share = program().resolve().parents[1] / "share"
    return [share / "qemu", share / "seabios"]
