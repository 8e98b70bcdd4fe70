"""Boot media, made with GRUB's own tools. Each starts by BIOS and by UEFI, and shows no menu."""

import os
import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path

from cnw import advice, tools
from cnw.errors import UsageError
from cnw.files import write_whole
from cnw.machine.folder import PRIVATE_FILE_MODE
from cnw.machine.rack import Listed
from cnw.media.system import System

PLATFORMS = (Path("/usr/lib/grub/i386-pc"), Path("/usr/lib/grub/x86_64-efi"))
MODULES = "normal multiboot2 linux serial terminal test boot iso9660 part_msdos part_gpt"
LEAN = ("--fonts=", "--locales=", "--themes=")
GRUB_IN_TREE = "cnw/grub"
BOOT_FILES = {"BIOS": "i386-pc/core.0", "UEFI": "x86_64-efi/core.efi"}
PUBLIC_FILE_MODE, PUBLIC_FOLDER_MODE = 0o644, 0o755
# Under UEFI the firmware has the serial port already.
CONSOLE = (
    'if [ "$grub_platform" = pc ]; then\n'
    "  if serial --unit=0 --speed=115200; then terminal_output --append serial; fi\n"
    "fi"
)


def write_iso(system: System, node: Listed | None, output: Path) -> None:
    """For any node that asks DHCP, or for that one."""
    _require("grub-mkrescue", "xorriso", "mformat")
    with tempfile.TemporaryDirectory(dir=output.parent, prefix=".cnw-image-") as scratch:
        tree, draft = Path(scratch, "tree"), Path(scratch, "draft.iso")
        _copy_files(system, tree)
        _write(tree / "boot/grub/grub.cfg", _configuration(system, _identity(node) if node else []))
        modules = f"--install-modules={MODULES}"
        _run("grub-mkrescue", modules, *LEAN, "-o", draft.name, tree.name, cwd=draft.parent)
        draft.chmod(PRIVATE_FILE_MODE)
        draft.replace(output)


def write_tree(system: System, nodes: Sequence[Listed], root: Path) -> None:
    """Under cnw/ in a TFTP server's root, in place of the last. Nothing else there is touched."""
    for node in nodes:
        if node.own_setup and not node.mac:
            raise UsageError(f"node {node.name} has an address of its own, so PXE needs its mac")
    if not all((root / GRUB_IN_TREE / file).exists() for file in BOOT_FILES.values()):
        _require("grub-mknetdir")
        root.mkdir(PUBLIC_FOLDER_MODE, parents=True, exist_ok=True)
        _run("grub-mknetdir", *LEAN, "--net-directory=.", f"--subdir={GRUB_IN_TREE}", cwd=root)
    choices = ["set mac=$net_default_mac"]
    for node in filter(lambda each: each.own_setup, nodes):
        choices += [f'if [ "$mac" = {node.mac} ]; then set address={node.own_setup}; fi']
    _copy_files(system, root)
    _publish(root / "cnw")
    _write(root / GRUB_IN_TREE / "grub.cfg", _configuration(system, choices))
    for old in set(root.glob("cnw/image-*")) - {root / system.folder}:
        shutil.rmtree(old)


def _identity(node: Listed) -> list[str]:
    return [f"set address={node.own_setup or ''}", f"set mac={node.mac or ''}"]


def _configuration(system: System, identity: list[str]) -> bytes:
    return "".join(f"{line}\n" for line in (CONSOLE, *identity, *system.grub_commands())).encode()


def _copy_files(system: System, root: Path) -> None:
    for file, place in zip(system.files, system.places(), strict=True):
        _write(root / place, file.read_bytes())


def _write(file: Path, contents: bytes) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    write_whole(file, contents, PUBLIC_FILE_MODE)


def _publish(folder: Path) -> None:
    """A TFTP server sends only what anyone may read."""
    for path in (folder, *folder.rglob("*")):
        if path.stat().st_uid == os.getuid():
            path.chmod(PUBLIC_FOLDER_MODE if path.is_dir() else PUBLIC_FILE_MODE)


def _require(*programs: str) -> None:
    if not (all(map(shutil.which, programs)) and all(map(Path.is_dir, PLATFORMS))):
        raise advice.not_installed(*advice.packages_in(advice.MEDIA_PACKAGES))


def _run(*command: str, cwd: Path) -> None:
    tools.output_of("make the boot media", *command, cwd=cwd)
