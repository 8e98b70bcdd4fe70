"""KVM or software emulation. /dev/kvm can open and still be useless, so a real guest decides."""

import os
import subprocess
from pathlib import Path

from cnw import paths
from cnw.machine import linux_image, qemu
from cnw.machine.spec import LEAST_MEMORY

KVM_DEVICE = Path("/dev/kvm")
PROBE_SECONDS = 6
# Linux with no root file system gets this far once it has started every core and driver.
END_OF_BOOT = b"Unable to mount root fs"
NAMES = {"kvm": "KVM", "tcg": "software emulation"}
LISTED_NAMES = {"none": "real nodes on Ethernet", "guest": "virtual nodes on Ethernet"}


def choose(clock: str = "wall") -> str:
    """Return "kvm" or "tcg", probing only if no answer is remembered for this host."""
    if clock == "exact" or not may_use_kvm():
        return "tcg"
    record = _record()
    remembered = record.read_text() if record.exists() else None
    if remembered in NAMES:
        return remembered
    linux_image.ready(linux_image.KERNEL)  # or the two sides of one run could differ
    return probe()


def probe() -> str:
    """Try a guest under KVM now, and remember the answer."""
    if not may_use_kvm() or not linux_image.KERNEL.exists():
        return "tcg"
    answer = "kvm" if guest_boots("kvm", PROBE_SECONDS) else "tcg"
    _record().write_text(answer)
    return answer


def guest_boots(accelerator: str, seconds: float) -> bool:
    command = [
        str(qemu.program()),
        *qemu.board(accelerator, qemu.CPU_MODEL, cores=2, memory=LEAST_MEMORY["cnl"]),
        *("-serial", "stdio"),
        *("-kernel", str(linux_image.KERNEL)),
        *("-append", "console=ttyS0 quiet panic=-1"),
    ]
    try:
        guest = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, timeout=seconds
        )
    except subprocess.TimeoutExpired:
        return False
    return END_OF_BOOT in guest.stdout


def may_use_kvm() -> bool:
    return os.access(KVM_DEVICE, os.R_OK | os.W_OK)


def _record() -> Path:
    """Hosts may share a home folder, and a new host kernel may change the answer."""
    host = os.uname()
    return paths.cache() / f"accelerator-{host.nodename}-{host.release}"
