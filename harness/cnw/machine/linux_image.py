"""Build what a Linux node boots: the kernel, and an initramfs of two modules and our programs."""

import hashlib
import os
import re
import shutil
import stat
import tempfile
from pathlib import Path

from cnw import caching, paths
from cnw.files import write_whole
from cnw.machine import debian_kernel
from cnw.machine.debian_kernel import Kernel, run

FOLDER = paths.SHARE / "linux"
if paths.IS_INSTALLED:  # the wheel has no Linux, and a new one has other programs for it
    FOLDER = paths.WORK / "linux" / caching.key(paths.SOURCE, paths.SHARE.stat().st_mtime_ns)
KERNEL = FOLDER / "vmlinux"
INITRAMFS = FOLDER / "initramfs.cpio"
VMLINUZ = FOLDER / "vmlinuz"
CARD_DRIVERS = FOLDER / "card-drivers.cpio"
"""These two are for real machines: a boot loader's kernel, and a second initramfs."""
RELEASE = FOLDER / "release"
PROGRAMS = paths.LIBEXEC / "linux"

DRIVER_SOURCES = (
    "portals/linux/Kbuild",
    "portals/linux/*.[ch]",
    "portals/core/*.[ch]",
    "portals/generic/*.[ch]",
    "portals/include/p3/*.h",
    "portals/firmware/*.[ch]",
    "portals/ethernet/*.[ch]",
    "portals/user/device.h",
)
CPIO_ALIGNMENT = 4
KEPT_IMAGES = 4  # of a user's installations


def build() -> None:
    """Bring FOLDER up to date. A checkout keeps its kernel release until `make clean`."""
    FOLDER.mkdir(parents=True, exist_ok=True)
    kernel = Kernel(RELEASE.read_text().strip()) if RELEASE.exists() else None
    if not (kernel and kernel.folder.exists() and VMLINUZ.exists()):
        kernel = debian_kernel.current()
        write_whole(KERNEL, kernel.vmlinux.read_bytes())
        drivers = enumerate(kernel.modules(*debian_kernel.CARD_MODULES))
        named = {f"driver-{number:02}-{file.name}": file.read_bytes() for number, file in drivers}
        write_whole(CARD_DRIVERS, _cpio(named))
        write_whole(RELEASE, f"{kernel.release}\n".encode())
        write_whole(VMLINUZ, kernel.vmlinuz.read_bytes())
    files = {file.name: file for file in kernel.modules("fuse")} | {"portals.ko": _driver(kernel)}
    files |= {program.name: program for program in sorted(PROGRAMS.glob("*"))}
    archive = _cpio({name: file.read_bytes() for name, file in files.items()})
    if not INITRAMFS.exists() or INITRAMFS.read_bytes() != archive:
        write_whole(INITRAMFS, archive)


def ready(file: Path) -> Path:
    """One of FOLDER's files. After pip they are made on first need, and else by `make`."""
    if paths.IS_INSTALLED and not INITRAMFS.exists():
        FOLDER.mkdir(parents=True, exist_ok=True)
        with caching.locked(FOLDER, "making the Linux node's image"):
            build()
            for old in caching.by_last_use(FOLDER.parent)[KEPT_IMAGES:]:
                caching.discard(old)
    return paths.built(file)


def _driver(kernel: Kernel) -> Path:
    """The Portals module, cached under the hash of its sources."""
    sources = sorted(file for pattern in DRIVER_SOURCES for file in paths.SOURCE.glob(pattern))
    digest = hashlib.sha256(b"".join(file.read_bytes() for file in sources)).hexdigest()
    module = kernel.folder / f"portals-{digest[:16]}.ko"
    if not module.exists():
        caching.tell("building the Portals module for Linux")
        write_whole(module, _compile(kernel, sources))
    return module


def _compile(kernel: Kernel, sources: list[Path]) -> bytes:
    """Build in a scratch folder, as kbuild takes only plain paths and writes beside its sources."""
    is_plain = re.fullmatch(r"[\w/.-]+", tempfile.gettempdir())
    with tempfile.TemporaryDirectory(dir=None if is_plain else "/tmp") as scratch:
        tree = Path(scratch) / "module"
        for file in sources:
            copy = tree / file.relative_to(paths.SOURCE)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(file, copy)
        shutil.copy(tree / "portals" / "linux" / "Kbuild", tree)
        common, output = kernel.unpack_headers(Path(scratch))
        settings = f"O={output}", f"M={tree}", "CONFIG_DEBUG_INFO_BTF_MODULES="  # needs pahole
        run("make", f"-j{os.cpu_count()}", "-C", common, *settings, "modules")
        run("strip", "--strip-debug", tree / "portals.ko")
        return (tree / "portals.ko").read_bytes()


def _cpio(files: dict[str, bytes]) -> bytes:
    """An archive in the "newc" format with no dates or owners, so that equal inputs hash alike."""
    archive = bytearray()
    for inode, (name, contents) in enumerate([*files.items(), ("TRAILER!!!", b"")], start=1):
        mode, links = stat.S_IFREG | 0o755, 1
        fields = (inode, mode, 0, 0, links, 0, len(contents), 0, 0, 0, 0, len(name) + 1, 0)
        header = "070701" + "".join(f"{field:08x}" for field in fields) + name + "\0"
        for part in (header.encode(), contents):
            archive += part
            archive += bytes(-len(archive) % CPIO_ALIGNMENT)
    return bytes(archive)
