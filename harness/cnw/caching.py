"""Things that are slow to make and are kept in the cache: each is made once, and appears whole."""

import fcntl
import hashlib
import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from cnw import paths

KEY_DIGITS = 16


def shelf(name: str) -> Path:
    """A private folder in the cache."""
    folder = paths.cache().absolute() / name
    folder.mkdir(paths.PRIVATE_MODE, exist_ok=True)
    return folder


def key(*ingredients: object) -> str:
    """A short name that changes when any ingredient's `repr` does."""
    return hashlib.sha256(repr(ingredients).encode()).hexdigest()[:KEY_DIGITS]


def tell(news: str) -> None:
    """Show progress. Standard output may be a job's, or a reply to yod."""
    print(f"cnw: {news}", file=sys.stderr, flush=True)


@contextmanager
def locked(folder: Path, work: str | None = None) -> Iterator[int]:
    """Keep other processes out of `folder`. A child that inherits the descriptor does so too.

    `work` is what the holder does, if that takes long enough for a wait to need explaining.
    """
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            if work:
                tell(f"waiting for another process, which is {work}")
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield descriptor
    finally:
        os.close(descriptor)


@contextmanager
def drafted(folder: Path) -> Iterator[Path]:
    """Give an empty folder, which becomes `folder` if the body succeeds. Within `locked`."""
    draft = _draft_of(folder)
    draft.mkdir(paths.PRIVATE_MODE, parents=True)
    try:
        yield draft
        draft.rename(folder)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def by_last_use(parent: Path) -> list[Path]:
    """Its finished folders, the most recently touched first."""
    return sorted(parent.glob("[!.]*"), key=lambda folder: -folder.stat().st_mtime)


def discard(folder: Path) -> None:
    """Remove a folder so that nobody finds half of it. Within `locked`."""
    shutil.rmtree(folder.rename(_draft_of(folder)))


def _draft_of(folder: Path) -> Path:
    """The name for unfinished work, cleared of what a killed process left there."""
    draft = folder.with_name(".draft")
    shutil.rmtree(draft, ignore_errors=True)
    return draft
