"""The finished jobs of a long session, kept as each ends, so that the next session can go on."""

import fcntl
import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from cnw import caching, paths
from cnw.errors import UsageError
from cnw.files import sha256, write_whole
from cnw.results import folders
from cnw.results.schema import Row

FORMAT = 1
HEAD = "head.json"
BYTES_AS_TEXT = "latin-1"
# Under build/: all that a job runs, or runs on.
BINARIES = ("bin/yod", "lib/*", "libexec/cnw/**/*", "share/cnw/**/*", "mpi/lib/*", "spack/*.json")
# In the checkout: what makes the emulator, the machines, the checks' options and their rows.
SOURCES = (
    *("machine/emulator/*", "harness/cnw/machine/models/*", "harness/cnw/machine/**/*.py"),
    *("reframe_checks/**/*.py", "harness/cnw/checks/*.py", "harness/cnw/results/parsers/*.py"),
)


@dataclass(frozen=True)
class Entry:
    """One job's part of a run."""

    case: str
    described: dict[str, Any]
    rows: list[Row]
    raw: dict[str, bytes]
    facts: dict[str, dict[str, Any]]
    """What it adds to each of the manifest's tables."""
    programs: dict[str, str]
    """The hash of what it ran, by path."""


class Draft:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def read(self) -> tuple[dict[str, Any], list[Entry]]:
        """The head is empty if there is no draft. A file that cannot be read is as if absent."""
        head = _read(self._folder / HEAD)
        stored = (_read(path) for path in sorted(self._folder.glob("*.job"), key=_number))
        entries = [Entry(**fields) for fields in stored if fields]
        decoded = [
            replace(each, raw={name: _bytes(text) for name, text in each.raw.items()})
            for each in entries
        ]
        return (head, decoded) if head else ({}, [])

    def write_head(self, head: dict[str, Any]) -> None:
        self._write(HEAD, head)

    def write(self, entry: Entry) -> None:
        raw = {name: data.decode(BYTES_AS_TEXT) for name, data in entry.raw.items()}
        self._write(f"{entry.described['name']}.job", asdict(entry) | {"raw": raw})

    def clear(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)

    def _write(self, name: str, content: dict[str, Any]) -> None:
        self._folder.mkdir(exist_ok=True)
        write_whole(self._folder / name, json.dumps({"format": FORMAT, "content": content}))


@contextmanager
def held(name: str) -> Iterator[Draft]:
    """The draft of that name in the folder of runs, for this process alone."""
    runs = folders.writable_runs_folder()
    with (runs / f".{name}.lock").open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise UsageError(f"another {name} is writing to {runs}") from None
        yield Draft(runs / f".{name}")


def binaries() -> str:
    """One key for everything that `make` built, and for how the checks run it."""
    found = sorted(file for pattern in BINARIES for file in paths.PREFIX.glob(pattern))
    found += sorted(file for pattern in SOURCES for file in paths.SOURCE.glob(pattern))
    return caching.key(*(sha256(file) for file in found if file.is_file()))


def are_unchanged(entries: list[Entry]) -> bool:
    """A site's programs lie outside the build."""
    programs = {item for entry in entries for item in entry.programs.items()}
    return all(Path(at).is_file() and sha256(Path(at)) == key for at, key in programs)


def _read(path: Path) -> dict[str, Any]:
    try:
        stored = json.loads(path.read_bytes())
        return dict(stored["content"]) if stored["format"] == FORMAT else {}
    except (OSError, ValueError, KeyError, TypeError):
        return {}


def _number(path: Path) -> tuple[int, str]:
    return len(path.name.partition("-")[0]), path.name


def _bytes(text: Any) -> bytes:
    return str(text).encode(BYTES_AS_TEXT)
