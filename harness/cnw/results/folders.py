"""Where runs are kept, and how one is added: whole or not at all."""

import argparse
import json
import os
import shutil
import tempfile
from collections.abc import Mapping, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any

from cnw import paths
from cnw.errors import UsageError
from cnw.results import schema
from cnw.results.schema import ResultsError, Row
from cnw.results.sheets import to_csv

PUBLISHED = paths.SOURCE / "results" / "published"
RUNS_VARIABLE = "CNW_RUNS_DIR"


def runs_folder() -> Path:
    return Path(os.environ.get(RUNS_VARIABLE) or paths.RUNS).absolute()


def run_folders(runs: Path | None = None) -> list[Path]:
    """The runs, oldest first. One that is still being written is hidden by a leading dot."""
    return sorted(path for path in (runs or runs_folder()).glob("[!.]*") if path.is_dir())


def add_runs_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--runs",
        type=Path,
        metavar="FOLDER",
        help=f"the folder of runs (default: ${RUNS_VARIABLE}, or else results/runs; "
        "after pip, ~/.local/share/cnw/runs)",
    )


def chosen_runs(options: argparse.Namespace) -> Path:
    runs: Path | None = options.runs
    if runs and not runs.is_dir():
        raise UsageError(f"there is no folder {runs}")
    if runs and (runs / schema.MANIFEST).exists():
        raise UsageError(f"{runs} is one run; name the folder that holds it")
    return runs or runs_folder()


def find_run(name: str, runs: Path) -> Path:
    """A run's folder, or its name among the runs."""
    for folder in (Path(name), runs / name):
        if name and (folder / schema.MANIFEST).exists():
            return folder.resolve()
    raise UsageError(f"{name!r} is not a run: no such folder has a manifest, here or in {runs}")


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
    """Add a run with its raw output, or replace one that has gone on. Return its folder."""
    folder = writable_runs_folder() / name
    draft, former = folder.with_name(f".{name}"), folder.with_name(f".{name}.former")
    cells = ([row[column] for column in schema.COLUMNS] for row in rows)
    described = {"format": schema.FORMAT, **manifest, "rows": len(rows)}
    files = {
        schema.MANIFEST: f"{json.dumps(described, indent=2)}\n".encode(),
        schema.MEASUREMENTS: to_csv(schema.COLUMNS, cells).encode(),
        **{f"{schema.RAW}/{file}": data for file, data in raw.items()},
    }
    try:
        (draft / schema.RAW).mkdir(parents=True, exist_ok=True)
        for file, data in files.items():
            (draft / file).write_bytes(data)
        if folder.exists():
            shutil.rmtree(former, ignore_errors=True)
            folder.rename(former)
        draft.rename(folder)
        shutil.rmtree(former, ignore_errors=True)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
    return folder
