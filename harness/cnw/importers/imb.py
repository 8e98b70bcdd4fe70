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
from cnw.importers.tables import Table, is_row, product_fits

TITLE = re.compile(
    r"#\s+(?:Intel ?\(R\)|PALLAS) MPI Benchmark(?:s| Suite) V?"
    r"(?P<version>(?P<major>\d{1,4})[\w. ]{0,40}), MPI-?1 part",
    re.IGNORECASE,
)
LIST = "# List of Benchmarks to run:"
LISTED = re.compile(r"# (?:\(Multi-\)|Multi-)?(\w+)")
LONGEST = re.compile(r"# Maximum message length in bytes: +(\d+)")
TEST = re.compile(r"# Benchmarking (\S+)")
PROCESSES = re.compile(r"# (?:\(? ?#processes = |\( *\d+ groups? of +)(\d{1,9})")
HEADING = re.compile(r"(?:Group\s+)?#(?:bytes|repetitions)\s")
GIVEN_UP = re.compile(r"(?:\d+\s+)?(\d+)\s+(time-out|out-of-mem|int-overflow)")
DATA_ERROR = re.compile(r"Error .{0,40}size = \d+|Got invalid buffer|NOT successful")
END = "All processes entering MPI_Finalize"
FIRST_VERSION_WITH_END = 4
FIRST_VERSION_IN_MB = 2017

BYTES, REPETITIONS, GROUP, DEFECTS = "#bytes", "#repetitions", "Group", "defects"
RATE, COUNTED_RATE = "Mbytes/sec", "Msg/sec"
QUANTITIES = {
    "t[usec]": microseconds(),
    "t_avg[usec]": microseconds(),
    "t_min[usec]": microseconds("time_min"),
    "t_max[usec]": microseconds("time_max"),
    RATE: BANDWIDTH,
    COUNTED_RATE: MESSAGE_RATE,
}
MESSAGES_IN_RATE = {"pingpong": 1, "pingping": 1, "sendrecv": 2, "exchange": 4}
DECIMALS = 2
ROUNDING = 0.005

Row = dict[str, str]


@dataclass
class _Test:
    """One benchmark's table, for one number of ranks."""

    heading: Line
    case: str
    ranks: int | None
    rows: list[tuple[Line, Row]] = field(default_factory=list)


def read(lines: list[Line], findings: Findings) -> Reading:
    title = TITLE.search(lines[0].text)
    assert title
    version, major = title["version"].strip(), int(title["major"])
    end = next((at for at, line in enumerate(lines) if END in line.text), None)
    tests = _tests(lines[:end], findings)
    if end is not None:
        if extra := next((line for line in lines[end:] if HEADING.match(line.text)), None):
            findings.report_second_run(extra)
    elif major >= FIRST_VERSION_WITH_END:
        findings.report(lines[-1], f"the output is truncated: it lacks {END!r}")
    elif tests and _stops_short(lines, tests[-1]):
        findings.report(lines[-1], "the output is truncated: its last table stops short")
    present = {test.case.removeprefix("multi-") for test in tests}
    if absent := [case for case in _listed(lines) if case not in present]:
        findings.report(lines[-1], f"listed, but not in the output: {', '.join(absent)}")

    if not findings.report_wrong_data(lines, DATA_ERROR):
        in_mib = _rates_are_in_mib(tests, otherwise=major < FIRST_VERSION_IN_MB)
        for test in tests:
            _add(test, MB_PER_MIB if in_mib else 1, findings)
    ranks = max((test.ranks for test in tests if test.ranks), default=None)
    return findings.reading(lines[0], "imb", version, ranks)


def _stops_short(lines: list[Line], last: _Test) -> bool:
    """For the old versions, which do not mark their end."""
    longest = next(filter(None, (LONGEST.match(line.text) for line in lines)), None)
    later = (line for line in lines if line.number > last.heading.number)
    if any(TEST.match(line.text) or PROCESSES.match(line.text) for line in later):
        return True
    return bool(longest and last.rows and last.rows[-1][1].get(BYTES, longest[1]) != longest[1])


def _listed(lines: list[Line]) -> list[str]:
    cases = []
    for line in dropwhile(lambda line: line.text != LIST, lines):
        if line.text.startswith("#-"):
            break
        if name := LISTED.fullmatch(line.text):
            cases.append(name[1].lower())
    return cases


def _tests(lines: list[Line], findings: Findings) -> list[_Test]:
    """Pallas names a benchmark once, and its successor above each table."""
    tests: dict[tuple[str, int | None], _Test] = {}
    case, ranks, table = "", None, None
    for line in lines:
        if name := TEST.match(line.text):
            case, ranks, table = name[1].lower(), None, None
        elif processes := PROCESSES.match(line.text):
            ranks, table = int(processes[1]), None
        elif case and HEADING.match(line.text) and line.ended:
            if (case, ranks) in tests:
                findings.report_second_run(line, case)
                break
            test = tests[case, ranks] = _Test(line, case, ranks)
            columns = _columns(line, findings)
            table = Table(findings, len(columns), 0 if columns[-1] == COUNTED_RATE else DECIMALS)
        elif given_up := GIVEN_UP.match(line.text):
            findings.report(line, f"{case} gave up at {given_up[1]} bytes: {given_up[2]}")
        elif case and not table and is_row(line):
            findings.report(line, f"a row has no heading: {quoted(line.text)}")
        elif table and is_row(line) and (cells := table.cells(line)):
            test.rows.append((line, dict(zip(columns, cells, strict=True))))
    for test in tests.values():
        if not test.rows:
            findings.report(test.heading, f"the table of {test.case} has no rows")
    return list(tests.values())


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
    return product_fits(MESSAGES_IN_RATE[case] * size / scale, (time, ROUNDING), (rate, ROUNDING))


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
