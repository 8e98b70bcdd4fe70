"""Reads the papers' measurements and our runs into data frames of one shape."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from cnw.results import catalogue, schema
from cnw.results.folders import PUBLISHED
from cnw.results.schema import ResultsError
from cnw.results.sheets import read_sheet

MANIFEST_FIELDS = {"started": str, "host": dict, "machines": dict, "jobs": list, "rows": int}
KEYWORDS = ["os", "portals", *schema.CHOICES]
LARGEST_WHOLE_NUMBER = 2**53


@dataclass(frozen=True)
class Run:
    folder: Path
    manifest: dict[str, Any]
    rows: pd.DataFrame


@cache
def read_published() -> pd.DataFrame:
    rows = _read_rows(PUBLISHED / schema.MEASUREMENTS, schema.PUBLISHED_COLUMNS)
    return rows.assign(kind="published", indicative="no")


def read_run(folder: Path) -> Run:
    manifest = read_manifest(folder)
    path = folder / schema.MEASUREMENTS
    rows = _read_rows(path, schema.COLUMNS_OF_FORMAT[manifest["format"]])
    if len(rows) != manifest["rows"]:
        raise ResultsError(f"{path} has {len(rows)} rows, but the run wrote {manifest['rows']}")
    return Run(folder, manifest, rows.assign(source=folder.name))  # even if it was renamed


def no_rows() -> pd.DataFrame:
    return _empty_frame().copy()


@cache
def _empty_frame() -> pd.DataFrame:
    return _typed(Path(), pd.DataFrame(columns=list(schema.COLUMNS), dtype=str))


def read_manifest(folder: Path) -> dict[str, Any]:
    path = folder / schema.MANIFEST
    try:
        manifest = json.loads(path.read_bytes())
    except OSError as error:
        raise ResultsError(f"{path}: {error.strerror}") from None
    except ValueError as error:
        raise ResultsError(f"{path} is not JSON: {error}") from None
    if not isinstance(manifest, dict) or "format" not in manifest:
        raise ResultsError(f"{path} is not a run's manifest")
    if manifest["format"] not in tuple(schema.COLUMNS_OF_FORMAT):
        raise ResultsError(
            f"{path} has format {manifest['format']!r}, and this version reads 1 to {schema.FORMAT}"
        )
    for field, expected in MANIFEST_FIELDS.items():
        if not isinstance(manifest.get(field), expected):
            raise ResultsError(f"{path}: {field!r} is missing or of the wrong type")
    if not all(isinstance(job, dict) for job in manifest["jobs"]):
        raise ResultsError(f"{path}: an entry of 'jobs' is not a job")
    if not all(isinstance(each, dict) for each in manifest["machines"].values()):
        raise ResultsError(f"{path}: an entry of 'machines' is not a machine")
    if not isinstance(manifest.get("skipped", {}), dict):
        raise ResultsError(f"{path}: 'skipped' is of the wrong type")
    return manifest


def _read_rows(path: Path, columns: Sequence[str]) -> pd.DataFrame:
    cells = dict(read_sheet(path, columns))
    text = pd.DataFrame(list(cells.values()), list(cells), list(columns), dtype=str)
    for column in text.columns.intersection(KEYWORDS):
        text[column] = (
            text[column].map({each: each.lower() for each in text[column].unique()}).astype(str)
        )
    for column, choices in schema.CHOICES.items():
        if column in columns:
            _require(path, text[column], text[column].isin(choices), " or ".join(choices))
    if "kind" in columns:
        _check_our_names(path, text)
    for column in set(schema.COLUMNS) - set(columns):
        text[column] = ""
    return _typed(path, text[list(schema.COLUMNS)]).reset_index(drop=True)


def _check_our_names(path: Path, text: pd.DataFrame) -> None:
    """A row whose names were mistyped would drop out of its series unseen."""
    _require(path, text["table"], text["table"] == text["benchmark"], "the row's benchmark")
    cases = text.loc[text["benchmark"] == "netpipe", "case"]
    known = cases.isin([*catalogue.NETPIPE_TESTS, schema.CLOCK_CASE])
    _require(path, cases, known, "a test of netpipe, such as put-pingpong")


def _typed(path: Path, text: pd.DataFrame) -> pd.DataFrame:
    """Convert the numeric columns of a frame of text, whose index is the file's line numbers."""
    values = pd.to_numeric(text["value"], errors="coerce").astype(float)
    _require(path, text["value"], values.abs() < np.inf, "a number such as 1234.5")
    rows = text.assign(value=values)
    for column in schema.WHOLE_NUMBERS:
        places, _ = pd.factorize(text[column])
        cells = text[column].drop_duplicates()  # which are few, in the order of `places`
        numbers = pd.to_numeric(cells, errors="coerce").astype(float)
        whole = numbers.between(0, LARGEST_WHOLE_NUMBER) & (numbers % 1 == 0)
        _require(path, cells, whole | (cells == ""), "a whole number")
        rows[column] = numbers.astype("Int64").array[places]
    return rows


def _require(path: Path, cells: "pd.Series[str]", valid: "pd.Series[bool]", expected: str) -> None:
    if valid.all():
        return
    for line, cell in cells[~valid].items():
        raise ResultsError(f"{path}, line {line}: {cells.name} is {cell!r}; expected {expected}")
