"""Put machine/emulator into a copy of QEMU's source.

Only files whose contents change are written, so that the build is incremental. Any earlier version
of the addition may be there already, whole or in part.
"""

import re
import shutil
import tempfile
from pathlib import Path

from cnw import paths
from cnw.files import write_whole
from cnw.tools import Tools

FOLDER = paths.SOURCE / "machine" / "emulator"
PATCH = "qemu.patch"
DEVICES = "devices.mak"
CODE_PLACE = "accel/tcg/lockstep"
DEVICES_PLACE = "configs/devices/x86_64-softmmu/cnw.mak"

Addition = dict[str, bytes]
"""Contents by file name."""


def read() -> Addition:
    files = [*sorted(FOLDER.glob("*.[ch]")), FOLDER / DEVICES, FOLDER / PATCH]
    return {file.name: file.read_bytes() for file in files}


def apply(addition: Addition, source: Path, originals: Path, tools: Tools) -> None:
    """`originals` keeps QEMU's own version of every file that a patch has ever touched."""
    originals.mkdir(exist_ok=True)
    for name in re.findall(r"^--- a/(\S+)", addition[PATCH].decode(), re.MULTILINE):
        if (source / name).exists() and not (originals / name).exists():
            _update(originals / name, (source / name).read_bytes())
    wanted = _patched(originals, addition[PATCH], tools)
    wanted[DEVICES_PLACE] = addition[DEVICES]
    for name in addition.keys() - {PATCH, DEVICES}:
        wanted[f"{CODE_PLACE}/{name}"] = addition[name]
    for file in (source / CODE_PLACE).glob("*"):
        if f"{CODE_PLACE}/{file.name}" not in wanted:
            file.unlink()
    for name, contents in wanted.items():
        _update(source / name, contents)


def _patched(originals: Path, patch: bytes, tools: Tools) -> dict[str, bytes]:
    with tempfile.TemporaryDirectory() as scratch:
        tree = Path(shutil.copytree(originals, Path(scratch, "tree")))
        Path(scratch, PATCH).write_bytes(patch)
        command = ("patch", "-p1", "--force", "--no-backup-if-mismatch", f"--input=../{PATCH}")
        tools.run("add the exact clock to QEMU's source", *command, cwd=tree)
        files = filter(Path.is_file, tree.rglob("*"))
        return {str(file.relative_to(tree)): file.read_bytes() for file in files}


def _update(file: Path, contents: bytes) -> None:
    if file.exists() and file.read_bytes() == contents:
        return
    file.parent.mkdir(parents=True, exist_ok=True)
    write_whole(file, contents)
