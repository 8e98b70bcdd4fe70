"""CSV that is safe to open in a spreadsheet, and that reads the same after one has saved it."""

import codecs
import csv
import io
from collections.abc import Iterable, Sequence
from pathlib import Path

from cnw.results.schema import ResultsError

SEPARATORS = ",;\t|"
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
TEXT_MARK = "'"


def to_csv(columns: Sequence[str], rows: Iterable[Iterable[object]]) -> str:
    """Return CSV in which no text can be taken for a formula. None is an empty cell."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    for row in (columns, *rows):
        writer.writerow(_marked(cell) for cell in row)
    return text.getvalue()


def read_sheet(path: Path, columns: Sequence[str]) -> list[tuple[int, list[str]]]:
    """Return each row's line number and its cells in the order of `columns`."""
    lines = io.StringIO(_read_text(path), newline="").readlines()
    start, separator, heading = _find_heading(path, lines, columns)
    positions = [heading.index(column) for column in columns]
    last, is_in_order = max(positions), positions == list(range(len(columns)))
    reader = csv.reader(lines[start:], delimiter=separator, skipinitialspace=True, strict=True)
    rows = []
    try:
        for cells in reader:
            if not (joined := "".join(cells).strip()):
                continue
            if len(cells) <= last or "".join(cells[len(heading) :]).strip():
                raise csv.Error(f"{len(cells)} cells under {len(heading)} headings")
            chosen = cells[: len(columns)] if is_in_order else [cells[at] for at in positions]
            clean = _unmarked if TEXT_MARK in joined else str.strip
            rows.append((start + reader.line_num, list(map(clean, chosen))))
    except csv.Error as error:
        raise ResultsError(f"{path}, line {start + reader.line_num}: {error}") from None
    return rows


def decode(data: bytes) -> str:
    """Return the text of a file that Windows or a spreadsheet may have saved."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return data.decode("utf-16", errors="replace")
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        return data.removeprefix(codecs.BOM_UTF8).decode("cp1252", errors="replace")


def _marked(cell: object) -> object:
    return f"{TEXT_MARK}{cell}" if isinstance(cell, str) and _is_risky(cell) else cell


def _unmarked(cell: str) -> str:
    text = cell.strip()
    return text[1:] if text.startswith(TEXT_MARK) and _is_risky(text) else text


def _is_risky(text: str) -> bool:
    """A spreadsheet may trim spaces before it looks for a formula."""
    return text.lstrip(f"{TEXT_MARK} ").startswith(FORMULA_STARTS)


def _read_text(path: Path) -> str:
    try:
        return decode(path.read_bytes())
    except OSError as error:
        raise ResultsError(f"{path}: {error.strerror}") from None


def _find_heading(
    path: Path, lines: Sequence[str], columns: Sequence[str]
) -> tuple[int, str, list[str]]:
    """Return the number of the line that names the columns, its separator and its names."""
    missing = list(columns)
    for number, line in enumerate(lines, 1):
        for separator in SEPARATORS:
            names = [name.strip().strip('"').lower() for name in line.split(separator)]
            lacking = [column for column in columns if column not in names]
            if not lacking:
                return number, separator, names
            missing = min(missing, lacking, key=len)
    if len(missing) == len(columns):
        raise ResultsError(f"{path} has no heading line that names its columns")
    raise ResultsError(f"{path} lacks these columns: {', '.join(missing)}")
