"""An exact node just after boot, made on first need and cached. Every job starts from one."""

import os
import subprocess
import time
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import NamedTuple

from cnw import caching
from cnw.machine import child, images, qemu, ram
from cnw.machine.emulator import Emulator
from cnw.machine.folder import boot_failure, tail
from cnw.machine.spec import Spec
from cnw.wording import counted

FORMAT = 1
KEPT = 16
SPARED_SECONDS = 3600
"""One that was used this lately is never evicted, since somebody may be about to open it."""
BOOT_SECONDS = 1800
"""Against hangs only."""
LOOK_SECONDS = 0.25
LAST_WORDS_SECONDS = 2
REPORT_SECONDS = 15
PANICS = (b"qk: panic", b"Kernel panic")


class Files(NamedTuple):
    """Open descriptors, which stay good if the snapshot is evicted."""

    ram: int
    devices: int
    console: bytes


class Snapshot(NamedTuple):
    folder: Path

    @property
    def ram(self) -> Path:
        return self.folder / "ram"

    @property
    def devices(self) -> Path:
        return self.folder / "devices"

    @property
    def console(self) -> Path:
        return self.folder / "console.log"

    def open(self, cleanup: ExitStack) -> Files:
        memory = cleanup.enter_context(self.ram.open("rb"))
        devices = cleanup.enter_context(self.devices.open("rb"))
        return Files(memory.fileno(), devices.fileno(), self.console.read_bytes())


def ensure(
    spec: Spec, nid: int, emulator: Emulator, booted: dict[str, images.Image], seconds: float | None
) -> Snapshot:
    """The snapshot for that node and all of its kind, whose images are `booted`."""
    place = _reserve(_key(spec, nid, emulator, booted))
    snapshot = Snapshot(place / "state")
    if not snapshot.folder.exists():
        with caching.locked(place, f"booting {spec.os}"):
            if not snapshot.folder.exists():
                with caching.drafted(snapshot.folder) as draft:
                    _make(Snapshot(draft), spec, nid, emulator, seconds or BOOT_SECONDS)
    return snapshot


def _key(spec: Spec, nid: int, emulator: Emulator, booted: dict[str, images.Image]) -> str:
    """The fabric plays no part in a boot, and nor does the place where an image lies."""
    return caching.key(
        FORMAT,
        emulator.identity,
        qemu.firmware_identity(),
        qemu.exact_hardware(spec, nid, nic_options=""),
        images.command_line(spec, nid),
        [image["sha256"] for role, image in booted.items() if role != "fabric"],
    )


def _reserve(key: str) -> Path:
    """Mark a snapshot's place as just used, and evict the oldest others."""
    shelf = caching.shelf("snapshots")
    with caching.locked(shelf):
        place = shelf / key
        place.mkdir(exist_ok=True)
        os.utime(place)
        for old in caching.by_last_use(shelf)[KEPT:]:
            if time.time() - old.stat().st_mtime > SPARED_SECONDS:
                caching.discard(old)
    return place


def _make(draft: Snapshot, spec: Spec, nid: int, emulator: Emulator, seconds: float) -> None:
    cores = counted(spec.cores_of(nid), "core")
    caching.tell(f"booting {spec.os} on {cores} once, for the snapshot that exact jobs start from")
    log = draft.folder / "qemu.log"
    with ExitStack() as cleanup:
        memory = ram.create("snapshot", spec.memory_of(nid), cleanup)
        command = [
            str(emulator.program),
            *qemu.exact_hardware(spec, nid, f"save={qemu.quoted(draft.devices)}"),
            *qemu.attachments(spec.memory_of(nid), memory, draft.console),
            *qemu.kernel(spec, nid),
        ]
        process = child.spawn(command, [memory], log, cleanup)
        if fate := _await_exit(process, draft.console, seconds):
            raise boot_failure(nid, fate, draft.console)
        if process.returncode != 0 or not draft.devices.exists():
            fate = ": ".join(["stopped while booting", *tail(log, 1)])
            raise boot_failure(nid, fate, draft.console)
        ram.save(memory, draft.ram)


def _await_exit(process: child.Process, console: Path, seconds: float) -> str | None:
    """Returns what went wrong if there will be no exit. With no fabric, only the console tells."""
    began = time.monotonic()
    next_report = REPORT_SECONDS
    while True:
        with suppress(subprocess.TimeoutExpired):
            process.wait(LOOK_SECONDS)
        waited = time.monotonic() - began
        if console.exists() and any(words in console.read_bytes() for words in PANICS):
            with suppress(subprocess.TimeoutExpired):
                process.wait(LAST_WORDS_SECONDS)
            return "panicked while booting"
        if process.returncode is not None:
            return None
        if waited >= seconds:
            return f"was not ready within {seconds:g} s"
        if waited >= next_report:
            caching.tell(f"still booting, after {next_report} s")
            next_report += REPORT_SECONDS
