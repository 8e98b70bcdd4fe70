"""The run that comes with CNW, which fills the report's gaps until the user has runs for them.

`python -m cnw.results.shipped RUN...` makes those the shipped ones: a matrix and its projection.
"""

import argparse
import io
import json
import os
import re
import tarfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from cnw import caching, paths
from cnw.errors import reported
from cnw.files import sha256
from cnw.results import schema

ARCHIVE = paths.SOURCE / "results" / "shipped.tar.xz"
VARIABLE = "CNW_SHIPPED_RUN"
# Up to the part of a path that is the same on every host.
LOCAL_PATH = re.compile(rb"/[^\s\"']*?/(?=build/|\.cache/cnw/|cnw-stage-)")


def folders() -> list[Path]:
    """Unpacked once, into the cache. There are none if the variable is `no`."""
    if os.environ.get(VARIABLE) == "no" or not ARCHIVE.exists():
        return []
    place = caching.shelf("shipped") / caching.key(sha256(ARCHIVE))
    with caching.locked(place.parent):
        if not place.exists():
            with caching.drafted(place) as draft, tarfile.open(ARCHIVE) as archive:
                archive.extractall(draft)
    return sorted(place.iterdir())


def anonymous(manifest: Mapping[str, Any]) -> bytes:
    """Without the host's name and paths."""
    renamed = {**manifest, "host": manifest["host"] | {"name": "another host"}}
    return LOCAL_PATH.sub(b"", f"{json.dumps(renamed, indent=1)}\n".encode())


def ship(runs: Sequence[Path], archive: Path = ARCHIVE) -> None:
    files = {name: data for run in runs for name, data in _files_of(run)}
    with tarfile.open(archive, "w:xz") as packed:
        for name, data in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(data)
            packed.addfile(member, io.BytesIO(data))


def _files_of(run: Path) -> Iterator[tuple[str, bytes]]:
    files = {file: file.read_bytes() for file in sorted(run.rglob("*")) if file.is_file()}
    files[run / schema.MANIFEST] = anonymous(json.loads((run / schema.MANIFEST).read_bytes()))
    for file, data in files.items():
        yield (
            f"{schema.SHIPPED_PREFIX}{run.name}/{file.relative_to(run)}",
            LOCAL_PATH.sub(b"", data),
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m cnw.results.shipped", description=__doc__)
    parser.add_argument("runs", nargs="+", type=Path)
    with reported():
        ship([run.resolve() for run in parser.parse_args().runs])
