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
from cnw.results.schema import Measurement

TITLE = re.compile(r"# OSU (?P<name>.{1,100}?) Test\b(?: \(?(?:v|Version )(?P<version>\d[\w.-]*))?")
PAIRS = re.compile(r"# ?\[ pairs: (\d{1,9}) \] \[ window size: (\d+) \]")
DATATYPE = re.compile(r"# Datatype: (\w+)")
HEADING = re.compile(r"# ?(?:Size\b|Avg Latency|Overall)")
BETWEEN_HEADINGS = re.compile(r"(?<=\))\s*(?=[A-Z])|\s{2,}|\t|(?<=^Size)\s")
DATA_ERROR = re.compile(r"DATA VALIDATION ERROR", re.IGNORECASE)
TAIL = re.compile(r"p(\d+(?:\.\d+)?)tail(.*)")

# A case is the name of the program without its `osu_`. Most follow from the title.
CASES = {
    "bandwidth": "bw",
    "bi_directional_bandwidth": "bibw",
    "bidirectional_bandwidth": "bibw",
    "multiple_bandwidth_message_rate": "mbw_mr",
    "multi": "multi_lat",
    "multi_threaded": "latency_mt",
    "multi_process": "latency_mp",
}
SHORTER_WORDS = {
    "_latency": "",
    "_personalized_exchange": "",
    "all_to_all": "alltoall",
    "broadcast": "bcast",
    "non_blocking_": "i",
}
TWO_RANK_CASES = ("latency", "bw", "bibw")

SIZE, VALIDATION, ITERATIONS = "size", "validation", "iterations"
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
                findings.report(line, f"a second run, of {case}, begins here and is not read")
                break
            tests[case] = []
            versions.append(title["version"] or "")
        tests[case].append(line)
    ranks = {_read_test(case, own, findings) for case, own in tests.items()}
    return findings.reading(lines[0], "osu", versions[0], ranks.pop() if len(ranks) == 1 else None)


def _case(title: str) -> str:
    name = "_".join(re.findall("[a-z0-9]+", title.lower())).removeprefix("mpi_")
    for long, short in SHORTER_WORDS.items():
        name = name.replace(long, short)
    return CASES.get(name, name)


def _read_test(case: str, lines: list[Line], findings: Findings) -> int | None:
    """Return the number of ranks, if the output tells it."""
    ranks = 2 if case in TWO_RANK_CASES else None
    datatype = ""
    table = None
    for line in lines:
        if pairs := PAIRS.match(line.text):
            ranks = 2 * int(pairs[1])
        elif named := DATATYPE.match(line.text):
            datatype = named[1]
        elif DATA_ERROR.search(line.text):
            findings.report(line, f"validation failed: {quoted(line.text)}")
        elif HEADING.match(line.text) and line.ended:
            table = _Sizes(case, datatype, line, findings)
        elif table and is_row(line) and not table.read_row(line):
            break
    if not table or not table.rows:
        findings.report(lines[-1], f"the output is truncated: a table of {case} has no rows")
    return ranks


class _Sizes(Table):
    """A table with a row for each size of message, or the one row of a barrier."""

    def __init__(self, case: str, datatype: str, heading: Line, findings: Findings) -> None:
        names = [name for name in BETWEEN_HEADINGS.split(heading.text.lstrip("# ")) if name]
        super().__init__(findings, len(names))
        self.case, self.datatype = case, datatype
        self.columns = ["".join(name.lower().split()) for name in names]
        self.size: int | None = None
        for name, column in zip(names, self.columns, strict=True):
            if column not in (SIZE, VALIDATION, ITERATIONS) and not _quantity(column):
                findings.report(heading, f"the column {quoted(name)} is unknown, and is not read")

    def read_row(self, line: Line) -> bool:
        """Return whether the table may go on."""
        if not (cells := self.cells(line)):
            self.size = None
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
            if before and size > 2 * before:
                self.findings.report(line, f"rows are missing between {before} and {size} bytes")
        if repeated:
            self.findings.report(line, "the rows of a second run begin here and are not read")
        return not repeated

    def _add(self, line: Line, row: dict[str, str], size: int | None) -> None:
        for column, text in row.items():
            if not (quantity := _quantity(column)):
                continue
            if (value := self.findings.number(line, quantity.metric, text)) is not None:
                figure = Measurement(self.case, *quantity[:3], value, size, note=self.datatype)
                self.findings.measurements.append(figure)


def _quantity(column: str) -> Quantity | None:
    if (tail := TAIL.fullmatch(column)) and (quantity := QUANTITIES.get(tail[2])):
        return quantity._replace(metric=f"{quantity.metric}_p{tail[1]}")
    return QUANTITIES.get(column)


FORMAT = Format("OSU", TITLE, read, start_repeats=True)
