"""A node as QEMU's command line: the same hardware for every kernel."""

import shutil
import subprocess
from pathlib import Path

from cnw import paths
from cnw.errors import SetupError
from cnw.machine import images
from cnw.machine.spec import GIGABYTE, MEGABYTE, Spec

PROGRAM = "qemu-system-x86_64"

# AVX2, without fast string instructions (erms), which counting instructions would misprice, and
# without the features that only KVM could give.
CPU_MODEL = "Haswell-v2,-erms,-pcid,-invpcid,-x2apic,-tsc-deadline,+pdpe1gb"

# With this much memory, q35 keeps only 2 GB below its PCI hole and moves the rest up to 4 GB.
SPLIT_MEMORY = 2816 * MEGABYTE


def program() -> Path:
    found = shutil.which(PROGRAM)
    if not found:
        raise SetupError(f"{PROGRAM} is not installed; run make in {paths.SOURCE}")
    return Path(found).absolute()


def version() -> str:
    banner = subprocess.check_output([program(), "--version"], text=True)
    return banner.splitlines()[0].removeprefix("QEMU emulator version ")


def low_bytes(memory: int) -> int:
    """How much of a node's memory lies at physical address 0."""
    return memory if memory < SPLIT_MEMORY else 2 * GIGABYTE


def board(accelerator: str, cores: int, memory: int) -> list[str]:
    """A PC with no devices of note, which QEMU leaves when it would reset."""
    return [
        str(program()),
        *("-nodefaults", "-no-user-config", "-no-reboot"),
        *("-display", "none"),
        *("-machine", "q35,sata=off,smm=off"),
        *("-accel", accelerator),
        *("-cpu", f"{CPU_MODEL},enforce"),
        *("-smp", f"{cores},sockets=1,cores={cores},threads=1"),
        *("-m", f"{memory // MEGABYTE}M"),
    ]


def node(spec: Spec, accelerator: str, ram_fd: int, nic_fd: int, console: str) -> list[str]:
    """A node whose memory and NIC are inherited descriptors, and whose console is a file."""
    if accelerator == "tcg" and spec.clock == "wall":
        accelerator = "tcg,thread=multi"
    ram = f"memory-backend-file,id=ram,size={spec.memory},mem-path=/proc/self/fd/{ram_fd},share=on"
    files = images.files(spec.os, spec.kernel)
    command = [
        *board(accelerator, spec.cores, spec.memory),
        *("-object", ram, "-machine", "memory-backend=ram"),
        *("-chardev", f"socket,id=nic,fd={nic_fd}"),
        *("-device", "ivshmem-doorbell,chardev=nic,vectors=1"),
        *("-serial", f"file:{console}"),
        *("-kernel", str(files["kernel"])),
        *("-append", images.command_line(spec)),
    ]
    if "initramfs" in files:
        command += ["-initrd", str(files["initramfs"])]
    if spec.clock == "exact":
        command += ["-icount", "shift=0,sleep=off", "-rtc", "clock=vm"]
    return command
