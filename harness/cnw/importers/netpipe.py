"""NetPIPE 3: its file, np.out, and what it prints meanwhile. Its megabit is 2^20 bits."""

import re
from typing import NamedTuple

from cnw.importers.lines import Line
from cnw.importers.reading import (
    BANDWIDTH,
    MB_PER_MIB,
    Findings,
    Format,
    Reading,
    microseconds,
    quoted,
)
from cnw.importers.tables import is_row, product_fits
from cnw.results.catalogue import NETPIPE_DIRECTIONS
from cnw.units import US_PER_SECOND

PATTERNS = {
    "Streaming in one direction only": "streaming",
    "Passing data in both directions simultaneously": "bidirectional",
}
USUAL_PATTERN = "pingpong"
MAIN_LOOP = "Now starting the main loop"
CONSOLE_ROW = re.compile(r"(?<![0-9])([0-9]{1,15}) bytes +[0-9]+ times\b(?: -->)?\s*(.*)")
CONSOLE_FIGURES = re.compile(r"(\S+) Mbps in +(\S+) usec")
START = re.compile("|".join([*PATTERNS, MAIN_LOOP, CONSOLE_ROW.pattern]))
FILE_ROW = re.compile(r"([0-9]{1,15})\s+(\S+)\s+([0-9]+\.[0-9]{8})")

RANKS = 2
MB_PER_MEGABIT = MB_PER_MIB / 8
ROUNDING = 0.0051


class _Row(NamedTuple):
    line: Line
    size: int
    """Of one message."""
    rate: str
    time: str


def read_console(lines: list[Line], findings: Findings) -> Reading:
    pattern = USUAL_PATTERN
    rows: list[_Row] = []
    for line in lines:
        row = CONSOLE_ROW.search(line.text)
        if rows and MAIN_LOOP in line.text:
            findings.report_second_run(line)
            break
        if row and (figures := CONSOLE_FIGURES.match(row[2])):
            rows.append(_Row(line, int(row[1]), figures[1], figures[2]))
        elif "Integrity check failed" in line.text:
            findings.report(line, f"validation failed: {quoted(line.text)}")
        elif "Integrity check passed" in line.text:
            continue
        elif row or "Mbps" in line.text or not line.ended:
            findings.report(line, f"a row is truncated or damaged: {quoted(line.text)}")
        elif not rows:
            pattern = next((name for said, name in PATTERNS.items() if said in line.text), pattern)
    _add(rows, pattern, 1, "", findings)
    return findings.reading(lines[0], "netpipe", "", RANKS)


def read_file(lines: list[Line], pattern: str | None, findings: Findings) -> Reading:
    """The file does not name its pattern, and counts the bytes of both directions."""
    note = "" if pattern else "taken to be ping-pong"
    pattern = pattern or USUAL_PATTERN
    rows = []
    for line in filter(is_row, lines):
        if row := FILE_ROW.fullmatch(line.text):
            rows.append(_Row(line, int(row[1]) // NETPIPE_DIRECTIONS[pattern], row[2], row[3]))
        else:
            findings.report(line, f"a row is truncated or damaged: {quoted(line.text)}")
    _add(rows, pattern, US_PER_SECOND, note, findings)
    return findings.reading(lines[0], "netpipe", "", RANKS)


def _add(rows: list[_Row], pattern: str, time_scale: float, note: str, findings: Findings) -> None:
    for at, row in enumerate(rows):
        # Perturbations may take a size a little below the one before it.
        if at and (row.size <= rows[0].size or 2 * row.size < rows[at - 1].size):
            findings.report_second_run(row.line)
            break
        rate = findings.number(row.line, "the rate", row.rate, MB_PER_MEGABIT)
        time = findings.number(row.line, "the time", row.time, time_scale)
        if rate is None or time is None:
            continue
        moved = row.size * NETPIPE_DIRECTIONS[pattern]
        if not product_fits(moved, (time, ROUNDING), (rate, ROUNDING * MB_PER_MEGABIT)):
            disagreement = f"size, rate and time do not agree for the pattern {pattern}"
            findings.report(row.line, f"{disagreement}: {quoted(row.line.text)}")
            continue
        findings.measurements += (
            quantity.measured(f"mpi-{pattern}", value, row.size, note)
            for quantity, value in ((microseconds(), time), (BANDWIDTH, rate))
        )


FORMAT = Format("NetPIPE", START, read_console, start_repeats=True)
