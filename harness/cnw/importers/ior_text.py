"""IOR's usual output: for each test its options, then a row for each iteration or a summary."""

import re
from itertools import pairwise

from cnw.importers.ior_run import OPERATIONS, Result, Run, Test
from cnw.importers.lines import Line
from cnw.importers.reading import Findings, quoted, whole
from cnw.importers.tables import NUMERIC, Table

TITLE = re.compile(r"IOR-(\d\S*): MPI Coordinated Test of Parallel I/O")
OPTIONS_HEADINGS = ("Options:", "Summary:")
OPTION = re.compile(r"([a-zA-Z][a-zA-Z ]{0,40})[:=] (.*)")
ITERATIONS_HEADING = re.compile(r"access\s+bw\(MiB/s\)")
SUMMARY_HEADING = re.compile(r"Operation\s+Max ?\(MiB\)")
BEST_RATE = re.compile(r"Max (?:Write|Read):.*MB/sec\)")
END = re.compile(r"(?:Run finished|Finished)\s*:")
# Version 2 ends a row with a word to search for, and in its summary leaves columns without heading.
MARK = re.compile(r"\s+[EX]XCEL$")

ITERATION, TEST_NUMBER, LAST_FIGURE = "iter", "Test#", "Mean(s)"
METRICS = {
    "bw(MiB/s)": "bandwidth",
    "IOPS": "operation_rate",
    "open(s)": "open_time",
    "wr/rd(s)": "transfer_time",
    "close(s)": "close_time",
    "total(s)": "time",
    "Max(MiB)": "bandwidth_max",
    "Min(MiB)": "bandwidth_min",
    "Mean(MiB)": "bandwidth_mean",
    LAST_FIGURE: "time_mean",
}


def second_run(lines: list[Line]) -> Line | None:
    """Version 2 prints its title again for each test of a script, after the results of the last."""
    said = [line for line in lines if line.text]
    for before, line in pairwise(said):
        if TITLE.search(line.text) and not BEST_RATE.fullmatch(before.text):
            return line
    return None


def parse(lines: list[Line], findings: Findings) -> Run:
    title = TITLE.search(lines[0].text)
    assert title
    run = Run(title[1])
    columns: list[str] = []
    for line in lines:
        words = line.text.split()
        if END.match(line.text):
            run.finished = True
        elif line.text in OPTIONS_HEADINGS:
            if run.finished:
                findings.report_second_run(line)
                break
            run.tests.append(Test(line))
            columns = []
        elif not run.tests or not line.ended:
            continue
        elif ITERATIONS_HEADING.match(line.text):
            columns = words
            run.tests[-1].lists_iterations = True
        elif SUMMARY_HEADING.match(line.text):
            columns = line.text.replace(" (", "(").replace("Std Dev", "StdDev").split()
        elif not columns:
            if option := OPTION.fullmatch(line.text):
                run.tests[-1].options.setdefault(option[1].strip(), option[2].strip())
        elif len(words) > 1 and words[0] in OPERATIONS and NUMERIC.match(words[1]):
            if ITERATION in columns:
                run.tests[-1].iterations += _iteration(line, columns, findings)
            elif LAST_FIGURE in columns:
                _summarise(run, line, columns, findings)
    return run


def _iteration(line: Line, columns: list[str], findings: Findings) -> list[Result]:
    cells = Table(findings, len(columns)).cells(line._replace(text=MARK.sub("", line.text)))
    if not cells:
        return []
    return [_result(line, dict(zip(columns, cells, strict=True)))]


def _summarise(run: Run, line: Line, columns: list[str], findings: Findings) -> None:
    row = dict(zip(columns, line.text.split(), strict=False))
    if len(line.text.split()) <= columns.index(LAST_FIGURE) + 1:
        findings.report(line, f"a row is truncated or damaged: {quoted(line.text)}")
    elif TEST_NUMBER in row:
        exact = row.get("xsize", "") if len(row) == len(columns) else ""
        run.summarise(row[TEST_NUMBER], _result(line, row), exact)
    else:
        run.summarise("", _result(line, row), "")


def _result(line: Line, row: dict[str, str]) -> Result:
    cells = {metric: (line, row[column]) for column, metric in METRICS.items() if column in row}
    return Result(line.text.split()[0], whole(row.get(ITERATION, "")), cells)
