"""QEMU's source: the distribution's, or a copy of the user's own. Nothing here needs root."""

import os
import shutil
import tempfile
from pathlib import Path

from cnw import debian_source
from cnw.caching import key, tell
from cnw.errors import EmulatorError
from cnw.tools import Tools

VARIABLE = "CNW_QEMU_SOURCE"
SERIES = "7.2."
LEFT_OUT = (".git", "build", "roms")
PURPOSE = "fetch QEMU's source"


def own_tree() -> Path | None:
    """The tree that the user has named."""
    if not (name := os.environ.get(VARIABLE)):
        return None
    tree = Path(name).expanduser().resolve()
    if not all((tree / file).is_file() for file in ("configure", "VERSION")):
        raise EmulatorError(f"{VARIABLE} names {tree}, which is not QEMU's source")
    if not (found := version(tree)).startswith(SERIES):
        raise EmulatorError(f"{VARIABLE} names QEMU {found}, and the emulator needs {SERIES}x")
    return tree


def version(tree: Path) -> str:
    return (tree / "VERSION").read_text(errors="replace").strip()


def origin() -> str:
    """A name for the source, which changes when the user's own tree does."""
    if not (tree := own_tree()):
        return "distribution"
    files = []
    for folder, subfolders, names in os.walk(tree):
        subfolders[:] = set(subfolders) - _left_out(tree, folder)
        for name in names:
            status = Path(folder, name).lstat()
            files.append((folder, name, status.st_size, status.st_mtime_ns))
    return f"own-{key(sorted(files))}"


def fetch(destination: Path, tools: Tools) -> None:
    if tree := own_tree():
        tell(f"copying QEMU's source from {tree}")
        _copy(tree, destination)
        return
    tell("downloading the distribution's QEMU source (25 MB)")
    with tempfile.TemporaryDirectory(dir=destination.parent) as scratch:
        debian_source.download("qemu", Path(scratch), tools, PURPOSE)
        (description,) = Path(scratch).glob("*.dsc")
        unpack = ("dpkg-source", "--no-copy", "--extract", description, destination)
        tools.run(PURPOSE, *unpack, cwd=Path(scratch))


def _copy(tree: Path, destination: Path) -> None:
    """The copy is writable and has no links, so that no change to it can reach the original."""
    shutil.copytree(
        tree,
        destination,
        ignore=lambda folder, _: _left_out(tree, folder),
        ignore_dangling_symlinks=True,
    )
    for path in (destination, *destination.rglob("*")):
        path.chmod(path.stat().st_mode | 0o200)


def _left_out(tree: Path, folder: str) -> set[str]:
    return set(LEFT_OUT) if Path(folder) == tree else set()
