"""NetPIPE 3: its file, np.out, and what it prints meanwhile. Its megabit is 2^20 bits."""

import re
from collections.abc import Iterable

from cnw.importers.lines import Line
from cnw.importers.reading import (
    BANDWIDTH,
    MB_PER_MIB,
    Findings,
    Format,
    Reading,
    microseconds,
    quoted,
    whole,
)
from cnw.importers.tables import is_row
from cnw.results.schema import Measurement

START = re.compile(r"Now starting the main loop")
CONSOLE_ROW = re.compile(r"(?:\d+: +)?(\d+) bytes +\d+ times(?: -->)?\s*(.*)")
CONSOLE_FIGURES = re.compile(r"(\S+) Mbps in +(\S+) usec")
FILE_ROW = re.compile(r"(\d+)\s+(\S+)\s+(\d+\.\d{8})")
PATTERNS = {
    "Streaming in one direction only": "streaming",
    "Passing data in both directions simultaneously": "bidirectional",
}

MB_PER_MEGABIT = MB_PER_MIB / 8
US_PER_SECOND = 1e6
TIME_ROUNDING_US = 0.0051

Row = tuple[Line, str, str, str]


def read_console(lines: list[Line], findings: Findings) -> Reading:
    rows = []
    for line in lines:
        if not (row := CONSOLE_ROW.fullmatch(line.text)):
            if "Mbps" in line.text or not (line.ended or START.search(line.text)):
                findings.report(line, f"a row is truncated or damaged: {quoted(line.text)}")
        elif figures := CONSOLE_FIGURES.match(row[2]):
            rows.append((line, row[1], figures[1], figures[2]))
        elif "failed" in row[2]:
            findings.report(line, f"validation failed: {quoted(row[2])}")
        elif "Integrity check passed" not in row[2]:
            findings.report(line, f"a row is truncated or damaged: {quoted(line.text)}")
    _add(rows, 1, findings)
    return findings.reading(lines[0], "netpipe", "", 2)


def read_file(lines: list[Line], findings: Findings) -> Reading:
    rows = []
    for line in filter(is_row, lines):
        cells = line.text.split()
        if FILE_ROW.fullmatch(line.text):
            rows.append((line, cells[0], cells[1], cells[2]))
        else:
            findings.report(line, f"a row is truncated or damaged: {quoted(line.text)}")
    _add(rows, US_PER_SECOND, findings)
    return findings.reading(lines[0], "netpipe", "", 2)


def _add(rows: Iterable[Row], time_scale: float, findings: Findings) -> None:
    before = -1
    for line, size_text, rate_text, time_text in rows:
        if (size := whole(size_text)) is None:
            findings.report(line, f"{quoted(size_text)} is not a size")
            continue
        if size < before:
            findings.report(line, "a second run begins here and is not read")
            break
        before = size
        rate = findings.number(line, "the rate", rate_text, MB_PER_MEGABIT)
        time = findings.number(line, "the time", time_text, time_scale)
        if rate is None or time is None:
            continue
        for quantity, value in ((microseconds(), time), (BANDWIDTH, rate)):
            findings.measurements.append(Measurement("mpi-pingpong", *quantity[:3], value, size))


FORMAT = Format("NetPIPE", START, read_console)
