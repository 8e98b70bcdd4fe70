"""The exact clock's emulator: QEMU with machine/emulator added, built on first need."""

import os
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from cnw import caching
from cnw.errors import EmulatorError
from cnw.machine.emulator import addition, source, workshop
from cnw.machine.qemu import PROGRAM
from cnw.tools import Tools

REQUIRE_VARIABLE = "CNW_REQUIRE_EXACT"
KEPT_PROGRAMS = 8
KEPT_WORKSHOPS = 2


class Emulator(NamedTuple):
    folder: Path

    @property
    def program(self) -> Path:
        return self.folder / PROGRAM

    @property
    def version(self) -> str:
        """That of the QEMU beneath."""
        return source.version(self.folder)

    @property
    def identity(self) -> str:
        """Changes with the source, the addition and the way that they are built."""
        return f"{self.version}+cnw.{self.folder.name}"


def find() -> Emulator | None:
    """The emulator for this checkout, if it has been built."""
    emulator = _place(source.origin(), addition.read())
    return emulator if emulator.folder.exists() else None


def ensure() -> Emulator:
    """The emulator for this checkout, built now if need be. Raises EmulatorError."""
    origin, files = source.origin(), addition.read()
    emulator = _place(origin, files)
    if not emulator.folder.exists():
        with caching.locked(_shelf(), "building the emulator") as lock:
            if not emulator.folder.exists():
                _build(emulator, origin, files, Tools(lock, EmulatorError))
    os.utime(emulator.folder)
    return emulator


def usable_clock(clock: str) -> str:
    """`clock`, or else "wall" when the emulator cannot be had. The user is then told why."""
    try:
        if clock == "exact":
            ensure()
    except EmulatorError as error:
        if os.environ.get(REQUIRE_VARIABLE) == "1":
            raise
        caching.tell("\n".join([str(error), *getattr(error, "__notes__", [])]))
        caching.tell("the exact clock cannot be had; using stock QEMU and the wall clock instead")
        return "wall"
    return clock


def _shelf() -> Path:
    return caching.shelf("emulator")


def _place(origin: str, files: addition.Addition) -> Emulator:
    return Emulator(_shelf() / "programs" / caching.key(origin, files, workshop.RECIPE))


def _build(emulator: Emulator, origin: str, files: addition.Addition, tools: Tools) -> None:
    caching.tell("building the exact clock's emulator; the first time takes about 3 minutes")
    try:
        with _workshops() as workshops:
            place = workshop.Workshop(workshops / origin, tools)
            program = place.build(files)
            with caching.drafted(emulator.folder) as draft:
                shutil.copy(program, draft)
                shutil.copy(place.source / "VERSION", draft)
            os.utime(place.folder)
            _keep_newest(workshops, KEPT_WORKSHOPS)
        _keep_newest(emulator.folder.parent, KEPT_PROGRAMS)
    except OSError as error:
        raise EmulatorError(f"cannot build the emulator: {error}") from error


@contextmanager
def _workshops() -> Iterator[Path]:
    """QEMU cannot be built under a path with spaces or colons, so such a cache keeps no tree."""
    folder = _shelf().resolve() / "workshops"
    if re.search(r"[\s:]", str(folder)):
        with tempfile.TemporaryDirectory(prefix="cnw-emulator-") as scratch:
            yield Path(scratch)
    else:
        yield folder


def _keep_newest(parent: Path, count: int) -> None:
    for folder in caching.by_last_use(parent)[count:]:
        caching.discard(folder)
