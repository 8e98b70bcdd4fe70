"""What a machine's NICs and its fault switch have counted. Only the fabric knows their names."""

import json
import subprocess
import textwrap
from contextlib import suppress
from typing import TypedDict

from cnw.files import write_whole
from cnw.machine.folder import Description, Folder

KEPT_FILE = "counters.json"
LINE_COLUMNS = 100


class Pool(TypedDict):
    size: int
    most: int
    """Ever in use at once."""
    used: int
    """When the NIC last had work."""


class Nic(TypedDict):
    counters: dict[str, int]
    pools: dict[str, Pool]


class Counts(TypedDict):
    packets: dict[str, int]
    """By what the fault switch did with them. All are 0 unless the wire is lossy."""
    nics: list[Nic]
    """By nid."""


def read(machine: Description) -> Counts | None:
    """Since it booted, or for an exact machine's latest job. None if its fabric has just gone."""
    text = _report(machine["fabric_pid"])
    with suppress(FileNotFoundError):
        text = text or (Folder(machine["name"]).path / KEPT_FILE).read_bytes()
    counts: Counts | None = json.loads(text) if text else None
    return counts


def keep(machine: Description, folder: Folder) -> None:
    """For the supervisor, before it ends an exact machine's fabric."""
    write_whole(folder.path / KEPT_FILE, _report(machine["fabric_pid"]))


def show_nic(nic: Nic) -> list[str]:
    """Lines for people, without the counters that are 0."""
    counts = [f"{name}={count}" for name, count in nic["counters"].items() if count]
    pools = [f"{name}={pool['most']}/{pool['size']}" for name, pool in nic["pools"].items()]
    return _wrapped("counts", counts) + _wrapped("peaks", pools)


def _wrapped(label: str, words: list[str]) -> list[str]:
    first = f"  {label:8}"
    return textwrap.wrap(
        " ".join(words), LINE_COLUMNS, initial_indent=first, subsequent_indent=" " * len(first)
    )


def _report(fabric_pid: int | None) -> bytes:
    """The fabric's own program reads its memory, since the one in `build` may be newer."""
    if fabric_pid is not None:
        command = [f"/proc/{fabric_pid}/exe", "--report", str(fabric_pid)]
        with suppress(OSError, subprocess.CalledProcessError):
            return subprocess.check_output(
                command, stdin=subprocess.DEVNULL, stderr=subprocess.DEVNULL
            )
    return b""
