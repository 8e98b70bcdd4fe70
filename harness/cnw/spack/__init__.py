"""The benchmarks that `make spack` has installed, which the checks prefer to those of `make`."""

import hashlib
import json
from functools import cache
from pathlib import Path
from typing import Any

from cnw import paths
from cnw.errors import SetupError
from cnw.files import write_whole

FOLDER = paths.PREFIX / "spack"
RECORD = FOLDER / "installed.json"
PROGRAMS = Path("libexec", "cnw", "benchmarks")
SPEC_FILE = Path(".spack", "spec.json")
# Of the programs, and of the Portals and SHMEM that two of them load from Spack's prefix.
SOURCES = ("benchmarks/**/*", "portals/**/*", "os/include/*", "meson.*", "spack-repo/**/*.py")
ADVICE = "run `make spack` again, or `make unspack` to go back to the builds of `make`"


def note_installed(prefixes: list[Path], sources: str) -> None:
    write_whole(RECORD, json.dumps({"sources": sources, "prefixes": list(map(str, prefixes))}))


def source_hash() -> str:
    found = (file for pattern in SOURCES for file in paths.SOURCE.glob(pattern))
    files = sorted(file for file in found if file.is_file())
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()


def program(name: str) -> Path | None:
    """None before `make spack`, and for a program that the installed variants leave out."""
    return next((file for each in prefixes() if (file := each / PROGRAMS / name).exists()), None)


def spec_of(file: Path) -> dict[str, Any] | None:
    for prefix in prefixes():
        if file.parent == prefix / PROGRAMS:
            return dict(json.loads((prefix / SPEC_FILE).read_bytes())["spec"])
    return None


def hash_of(spec: dict[str, Any]) -> str:
    return str(spec["nodes"][0]["hash"])


@cache
def prefixes() -> list[Path]:
    """Nobody should measure a stale program without knowing."""
    if not RECORD.exists():
        return []
    try:
        record = json.loads(RECORD.read_bytes())
        sources, found = record["sources"], [Path(each) for each in record["prefixes"]]
    except (ValueError, KeyError, TypeError):
        raise SetupError(f"{RECORD} is damaged; {ADVICE}") from None
    if sources != source_hash():
        raise SetupError(f"the source has changed since Spack built it; {ADVICE}")
    for prefix in found:
        if not (prefix / SPEC_FILE).exists():
            raise SetupError(f"Spack's installation in {prefix} is gone; {ADVICE}")
    return found
