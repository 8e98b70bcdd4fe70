"""The OSU Micro-Benchmarks. Their MB is 10^6 bytes, and nothing marks the end of their output."""

import re

from cnw.importers.lines import Line
from cnw.importers.reading import (
    BANDWIDTH,
    MESSAGE_RATE,
    Findings,
    Format,
    Quantity,
    Reading,
    microseconds,
    quoted,
    whole,
)
from cnw.importers.tables import Table, is_row

TITLE = re.compile(
    r"# OSU (?P<name>[^#]{1,99}?) Test\b(?: \(?(?:v|Version )(?P<version>\d[\w.-]*))?"
)
PAIRS = re.compile(r"# ?\[ pairs: (\d{1,9}) \]")
VARIED_WINDOWS = "[ window size: varied ]"
DATATYPE = re.compile(r"# Datatype: (\w+)")
HEADING = re.compile(r"# ?(?:Size\b|Avg Latency|Overall ?\()")
BETWEEN_HEADINGS = re.compile(r"(?<=\))\s*(?=[A-Z])|\s{2,}|\t|(?<=^Size)\s|(?<=Validation)\s")
DATA_ERROR = re.compile(r"DATA VALIDATION ERROR", re.IGNORECASE)
TAIL = re.compile(r"p(\d+(?:\.\d+)?)tail(.*)")

# A case is the name of the program without its `osu_`. These make one of a title, in turn.
SHORTER_WORDS = {
    "multiple_bandwidth_message_rate": "mbw_mr",
    "bi_?directional_bandwidth": "bibw",
    "bandwidth": "bw",
    "multi_latency": "multi_lat",
    "multi_threaded_latency": "latency_mt",
    "multi_process_latency": "latency_mp",
    "_personalized_exchange": "",
    "all_to_all": "alltoall",
    "broadcast": "bcast",
    "non_blocking_": "i",
    "((?:alltoall|barrier|bcast|gather|reduce|scatter).*)_latency": r"\1",
}
TWO_RANK_CASES = ("latency", "bw", "bibw")

SIZE, VALIDATION = "size", "validation"
NOT_FIGURES = (SIZE, VALIDATION, "iterations", "transmitsize")
DECIMALS = 2
PASSED = "Pass"
# Headings, in lower case and without spaces.
QUANTITIES = {
    "latency(us)": microseconds(),
    "avglatency(us)": microseconds(),
    "lat(us)": microseconds(),
    "minlatency(us)": microseconds("time_min"),
    "maxlatency(us)": microseconds("time_max"),
    "overall(us)": microseconds(),
    "compute(us)": microseconds("compute_time"),
    "coll.init(us)": microseconds("start_time"),
    "mpi_test(us)": microseconds("test_time"),
    "mpi_wait(us)": microseconds("wait_time"),
    "purecomm.(us)": microseconds("communication_time"),
    "mincomm.(us)": microseconds("communication_time_min"),
    "maxcomm.(us)": microseconds("communication_time_max"),
    "overlap(%)": Quantity("overlap", "%", "higher"),
    "bandwidth(mb/s)": BANDWIDTH,
    "bi-bandwidth(mb/s)": BANDWIDTH,
    "bw(mb/s)": BANDWIDTH,
    "mb/s": BANDWIDTH,
    "mb/sec": BANDWIDTH,
    "messages/s": MESSAGE_RATE,
    "messages/sec": MESSAGE_RATE,
}


def read(lines: list[Line], findings: Findings) -> Reading:
    """A job's script may run several of the programs, each once."""
    tests: dict[str, list[Line]] = {}
    versions = []
    for line in lines:
        if title := TITLE.search(line.text):
            if (case := _case(title["name"])) in tests:
                findings.report_second_run(line, case)
                break
            tests[case] = []
            versions.append(title["version"] or "")
        tests[case].append(line)
    ranks = {_read_test(case, own, findings) for case, own in tests.items()}
    return findings.reading(lines[0], "osu", versions[0], ranks.pop() if len(ranks) == 1 else None)


def _case(title: str) -> str:
    name = "_".join(re.findall("[a-z0-9]+", title.lower())).removeprefix("mpi_")
    for long, short in SHORTER_WORDS.items():
        name = re.sub(long, short, name)
    return name


def _read_test(case: str, lines: list[Line], findings: Findings) -> int | None:
    """Return the number of ranks, if the output tells it."""
    ranks = 2 if case in TWO_RANK_CASES else None
    datatype = ""
    tables: list[_Sizes] = []
    for line in lines:
        if VARIED_WINDOWS in line.text:
            findings.report(line, "the tables of -V, with varied windows, are not read")
            return None
        if line.text.startswith("#") and not line.ended:
            findings.report(line, "the output is truncated within a heading")
        elif pairs := PAIRS.match(line.text):
            ranks = 2 * int(pairs[1])
        elif named := DATATYPE.match(line.text):
            datatype = named[1]
        elif DATA_ERROR.search(line.text):
            findings.report(line, f"validation failed: {quoted(line.text)}")
        elif HEADING.match(line.text):
            if any(table.datatype == datatype for table in tables):
                findings.report_second_run(line, case)
                break
            tables.append(_Sizes(case, datatype, line, findings))
        elif tables and is_row(line) and not tables[-1].read_row(line):
            break
    if not tables or not all(table.rows for table in tables) or tables[-1].datatype != datatype:
        findings.report(lines[-1], f"the output is truncated: a table of {case} has no rows")
    return ranks


class _Sizes(Table):
    """A table with a row for each size of message, or the one row of a barrier."""

    def __init__(self, case: str, datatype: str, heading: Line, findings: Findings) -> None:
        names = [name for name in BETWEEN_HEADINGS.split(heading.text.lstrip("# ")) if name]
        self.columns = ["".join(name.lower().split()) for name in names]
        super().__init__(findings, len(names), DECIMALS if _quantity(self.columns[-1]) else 0)
        self.case, self.datatype = case, datatype
        self.rows = self.row_of_size = 0
        self.size: int | None = None
        for name, column in zip(names, self.columns, strict=True):
            if column not in NOT_FIGURES and not _quantity(column):
                findings.report(heading, f"the column {quoted(name)} is unknown, and is not read")

    def read_row(self, line: Line) -> bool:
        """Return whether the table may go on."""
        self.rows += 1
        if not (cells := self.cells(line)):
            return True
        row = dict(zip(self.columns, cells, strict=True))
        size = whole(row.get(SIZE, ""))
        if SIZE in row and size is None:
            self.findings.report(line, f"{quoted(row[SIZE])} is not a size")
        elif not self._follows(line, size):
            return False
        elif row.get(VALIDATION, PASSED) != PASSED:
            self.findings.report(line, f"validation failed: {quoted(' '.join(cells))}")
        else:
            self._add(line, row, size)
        return True

    def _follows(self, line: Line, size: int | None) -> bool:
        before, self.size = self.size, size
        if size is None or before is None:
            repeated = size is None and self.rows > 1
        else:
            repeated = size <= before
            if before and size > before * 2 ** (self.rows - self.row_of_size):
                self.findings.report(line, f"rows are missing between {before} and {size} bytes")
        self.row_of_size = self.rows
        if repeated:
            self.findings.report_second_run(line, self.case)
        return not repeated

    def _add(self, line: Line, row: dict[str, str], size: int | None) -> None:
        for column, text in row.items():
            if not (quantity := _quantity(column)):
                continue
            if (value := self.findings.number(line, quantity.metric, text)) is not None:
                figure = quantity.measured(self.case, value, size, self.datatype)
                self.findings.measurements.append(figure)


def _quantity(column: str) -> Quantity | None:
    if (tail := TAIL.fullmatch(column)) and (quantity := QUANTITIES.get(tail[2])):
        return quantity._replace(metric=f"{quantity.metric}_p{tail[1]}")
    return QUANTITIES.get(column)


FORMAT = Format("OSU", TITLE, read, start_repeats=True)
