"""The Intel MPI Benchmarks' IMB-MPI1, and the Pallas MPI Benchmarks that they grew from."""

import re
from dataclasses import dataclass, field
from itertools import dropwhile

from cnw.importers.lines import Line
from cnw.importers.reading import (
    BANDWIDTH,
    DECIMAL,
    MB_PER_MIB,
    MESSAGE_RATE,
    Findings,
    Format,
    GroupMeasurement,
    Reading,
    microseconds,
    quoted,
    whole,
)
from cnw.importers.tables import Table, is_row

TITLE = re.compile(
    r"#\s+(?:Intel ?\(R\)|PALLAS) MPI Benchmark(?:s| Suite) V?(?P<version>\d[\w. ]{0,40}),"
    r" MPI-?1 part",
    re.IGNORECASE,
)
LIST = "# List of Benchmarks to run:"
LISTED = re.compile(r"# ((?:Multi-)?\w+)")
TEST = re.compile(r"# Benchmarking (\S+)")
PROCESSES = re.compile(r"# (?:#processes = |\( *\d+ groups? of +)(\d{1,9})")
HEADING = re.compile(r"(?:Group\s+)?#(?:bytes|repetitions)\s")
GIVEN_UP = re.compile(r"(\d+)\s+(time-out|out-of-mem|int-overflow)")
DATA_ERROR = re.compile(r"Error .{0,40}size = \d+|Got invalid buffer|NOT successful")
END = "All processes entering MPI_Finalize"
FIRST_VERSION_WITH_END = 4
FIRST_VERSION_IN_MB = 2017

BYTES, REPETITIONS, GROUP, DEFECTS = "#bytes", "#repetitions", "Group", "defects"
RATE = "Mbytes/sec"
QUANTITIES = {
    "t[usec]": microseconds(),
    "t_avg[usec]": microseconds(),
    "t_min[usec]": microseconds("time_min"),
    "t_max[usec]": microseconds("time_max"),
    RATE: BANDWIDTH,
    "Msg/sec": MESSAGE_RATE,
}
MESSAGES_IN_RATE = {"pingpong": 1, "pingping": 1, "sendrecv": 2, "exchange": 4}
ROUNDING = 0.005

Row = dict[str, str]


@dataclass
class _Test:
    """One benchmark, on one number of ranks."""

    line: Line
    case: str
    ranks: int | None = None
    columns: list[str] = field(default_factory=list)
    rows: list[tuple[Line, Row]] = field(default_factory=list)
    wrong: bool = False


def read(lines: list[Line], findings: Findings) -> Reading:
    title = TITLE.search(lines[0].text)
    assert title
    version = title["version"].strip()
    major = int(re.split(r"\D", version)[0])
    end = next((at for at, line in enumerate(lines) if END in line.text), None)
    tests = _tests(lines[:end], findings)
    if end is not None:
        if extra := next((line for line in lines[end:] if TEST.match(line.text)), None):
            findings.report(extra, "the tables of a second run begin here and are not read")
    elif major >= FIRST_VERSION_WITH_END:
        findings.report(lines[-1], f"the output is truncated: it lacks {END!r}")
    if absent := [case for case in _listed(lines) if case not in {test.case for test in tests}]:
        findings.report(lines[-1], f"listed, but not in the output: {', '.join(absent)}")

    in_mib = _rates_are_in_mib(tests, otherwise=major < FIRST_VERSION_IN_MB)
    for test in tests:
        if not test.wrong:
            _add(test, MB_PER_MIB if in_mib else 1, findings)
    ranks = max((test.ranks for test in tests if test.ranks), default=None)
    return findings.reading(lines[0], "imb", version, ranks)


def _listed(lines: list[Line]) -> list[str]:
    cases = []
    for line in dropwhile(lambda line: line.text != LIST, lines):
        if line.text.startswith("#-"):
            break
        if name := LISTED.fullmatch(line.text):
            cases.append(name[1].lower())
    return cases


def _tests(lines: list[Line], findings: Findings) -> list[_Test]:
    tests: list[_Test] = []
    table = None
    for line in lines:
        if name := TEST.match(line.text):
            tests.append(_Test(line, name[1].lower()))
            table = None
        elif not tests:
            continue
        elif processes := PROCESSES.match(line.text):
            tests[-1].ranks = int(processes[1])
        elif HEADING.match(line.text) and line.ended:
            tests[-1].columns = _columns(line, findings)
            table = Table(findings, len(tests[-1].columns))
        elif DATA_ERROR.search(line.text):
            findings.report(line, f"validation failed: {quoted(line.text)}")
            tests[-1].wrong = True
        elif given_up := GIVEN_UP.match(line.text):
            findings.report(line, f"{tests[-1].case} gave up at {given_up[1]} bytes: {given_up[2]}")
        elif table and is_row(line) and (cells := table.cells(line)):
            tests[-1].rows.append((line, dict(zip(tests[-1].columns, cells, strict=True))))
    for test in tests:
        if not test.rows:
            findings.report(test.line, f"the table of {test.case} has no rows")
    return tests


def _columns(heading: Line, findings: Findings) -> list[str]:
    columns = heading.text.split()
    for column in set(columns) - {BYTES, REPETITIONS, GROUP, DEFECTS, *QUANTITIES}:
        findings.report(heading, f"the column {quoted(column)} is unknown, and is not read")
    return columns


def _rates_are_in_mib(tests: list[_Test], otherwise: bool) -> bool:
    """The heading stayed when a Mbyte went from 2^20 to 10^6 bytes, so the rows must tell."""
    votes = sum(
        _fits(test.case, row, MB_PER_MIB) - _fits(test.case, row, 1)
        for test in tests
        for _, row in test.rows
    )
    return votes > 0 if votes else otherwise


def _fits(case: str, row: Row, scale: float) -> bool:
    cells = [
        row.get(BYTES, ""),
        row.get("t[usec]") or row.get("t_max[usec]", ""),
        row.get(RATE, ""),
    ]
    if case not in MESSAGES_IN_RATE or not all(DECIMAL.fullmatch(cell) for cell in cells):
        return False
    size, time, rate = map(float, cells)
    moved = MESSAGES_IN_RATE[case] * size / scale
    return (time - ROUNDING) * (rate - ROUNDING) <= moved <= (time + ROUNDING) * (rate + ROUNDING)


def _add(test: _Test, rate_scale: float, findings: Findings) -> None:
    for line, row in test.rows:
        if any(whole(row.get(column, "0")) is None for column in (BYTES, REPETITIONS, GROUP)):
            findings.report(line, f"a row is damaged: {quoted(line.text)}")
            continue
        if row.get(DEFECTS, "0").strip("0."):
            findings.report(line, f"validation failed: {test.case} has {row[DEFECTS]} defects")
            continue
        size, group = whole(row.get(BYTES, "")), whole(row.get(GROUP, ""))
        for column, text in row.items():
            if column not in QUANTITIES or (column == RATE and size == 0):
                continue
            quantity, scale = QUANTITIES[column], rate_scale if column == RATE else 1
            if (value := findings.number(line, quantity.metric, text, scale)) is not None:
                findings.measurements.append(
                    GroupMeasurement(
                        test.case, *quantity[:3], value, size, sample=group, ranks=test.ranks
                    )
                )


FORMAT = Format("IMB-MPI1", TITLE, read)
