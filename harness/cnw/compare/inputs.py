"""The files that each repeat starts with a fresh copy of, and those that it leaves."""

import filecmp
import os
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path

from cnw.errors import UsageError
from cnw.files import sha256
from cnw.units import GIGABYTE, MEGABYTE, format_size

MOST_BYTES = GIGABYTE
MOST_FILES = 10_000
MOST_KEPT_BYTES = 32 * MEGABYTE
"""Of one job's files. Of any beyond, the run keeps the size and hash."""


def gather(named: Sequence[Path], arguments: Sequence[str], master: Path) -> None:
    """Copy the inputs to `master`, so that no later change to them reaches a repeat.

    Unless some are named, they are this folder's own files, and what the arguments name in it.
    """
    for path in named:
        if not path.exists():
            raise UsageError(f"the input {path} does not exist")
    chosen = named or [
        *(path for path in Path().iterdir() if path.is_file()),
        *(path for path in _paths_in(arguments) if _is_within(path) and os.access(path, os.R_OK)),
    ]
    files: dict[Path, Path] = {}
    size = 0
    for top in chosen:
        place = top if _is_within(top) else Path(top.resolve().name if top.parts else "")
        for path in _tree(top):
            files[place / path.relative_to(top)] = path
            size += path.stat().st_size if path.is_file() else 0
            if size > MOST_BYTES or len(files) > MOST_FILES:
                raise UsageError(
                    f"the inputs are more than {format_size(MOST_BYTES)} or {MOST_FILES:,} files; "
                    "name those that are needed with --input, and any large ones by absolute paths"
                )
    master.mkdir()
    for place, path in files.items():
        (master / place if path.is_dir() else (master / place).parent).mkdir(
            parents=True, exist_ok=True
        )
        if path.is_file():
            shutil.copy2(path, master / place)


def left_behind(master: Path, folder: Path) -> dict[str, bytes]:
    """The files that a job made or changed, by their paths within its folder."""
    found, room = {}, MOST_KEPT_BYTES
    for path in sorted(folder.rglob("*")):
        before = master / path.relative_to(folder)
        if not path.is_file() or (before.is_file() and filecmp.cmp(before, path, shallow=False)):
            continue
        size = path.stat().st_size
        if size <= room:
            data, room = path.read_bytes(), room - size
        else:
            data = f"not kept: {size} bytes, with SHA-256 {sha256(path)}\n".encode()
        found[str(path.relative_to(folder))] = data
    return found


def _paths_in(arguments: Sequence[str]) -> Iterator[Path]:
    """As in `data/grid` and `--grid=data/grid`."""
    return (Path(text) for word in arguments for text in {word, word.partition("=")[2]})


def _is_within(path: Path) -> bool:
    return bool(path.parts) and not path.is_absolute() and ".." not in path.parts


def _tree(top: Path) -> Iterator[Path]:
    """A link is copied as what it leads to, or a repeat could write to the original."""
    yield top
    for folder, folders, files in os.walk(top, followlinks=True):
        yield from (Path(folder, name) for name in [*folders, *files])
