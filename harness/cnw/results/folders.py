"""Where runs are kept, and how one is added: whole or not at all."""

import json
import os
import shutil
import tempfile
from collections.abc import Mapping, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any

from cnw import paths
from cnw.results import schema
from cnw.results.schema import ResultsError, Row
from cnw.results.sheets import to_csv

PUBLISHED = paths.SOURCE / "results" / "published"
RUNS_VARIABLE = "CNW_RUNS_DIR"


def runs_folder() -> Path:
    return Path(os.environ.get(RUNS_VARIABLE) or paths.SOURCE / "results" / "runs").absolute()


def run_folders() -> list[Path]:
    """The runs, oldest first. One that is still being written is hidden by a leading dot."""
    return sorted(path for path in runs_folder().glob("[!.]*") if path.is_dir())


def run_name(started: datetime) -> str:
    """A name that sorts by time. The microseconds keep runs that start together apart."""
    return started.strftime("%Y%m%dT%H%M%S.%fZ")


def writable_runs_folder() -> Path:
    """Return the folder of runs, having made sure that a run can be added to it."""
    folder = runs_folder()
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise ResultsError(f"cannot keep results in {folder}: {error.strerror}") from None
    return folder


def write_run(
    name: str, manifest: Mapping[str, Any], rows: Sequence[Row], raw: Mapping[str, bytes]
) -> Path:
    """Add a run with its raw output files, and return its folder."""
    folder = writable_runs_folder() / name
    draft = folder.with_name(f".{name}")
    cells = ([row[column] for column in schema.COLUMNS] for row in rows)
    described = {"format": schema.FORMAT, **manifest, "rows": len(rows)}
    files = {
        schema.MANIFEST: f"{json.dumps(described, indent=2)}\n".encode(),
        schema.MEASUREMENTS: to_csv(schema.COLUMNS, cells).encode(),
        **{f"{schema.RAW}/{file}": data for file, data in raw.items()},
    }
    try:
        (draft / schema.RAW).mkdir(parents=True)
        for file, data in files.items():
            (draft / file).write_bytes(data)
        draft.rename(folder)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
    return folder
