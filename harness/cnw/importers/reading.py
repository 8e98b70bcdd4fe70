"""What a reader returns, and the one way in which a printed figure becomes a number."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from cnw.importers.lines import Line
from cnw.results.schema import Measurement

WHOLE = re.compile(r"[0-9]{1,15}")
DECIMAL = re.compile(r"[0-9]+(?:\.[0-9]*)?(?:[eE][-+]?[0-9]+)?")
MB_PER_MIB = 1.048576
SIGNIFICANT_DIGITS = 12
LONGEST_QUOTATION = 100

FAILED_JOB = re.compile(
    r"BAD TERMINATION|MPI_ABORT was invoked|application called MPI_Abort|Fatal error in P?MPI"
    r"|An error occurred in MPI_|exited on signal|Segmentation fault|CANCELLED AT|oom[-_]kill"
    r"|PBS: job killed|TERM_(?:RUNLIMIT|MEMLIMIT|OWNER)"
    r"|srun: error: .{0,200}(?:Killed|Terminated|Aborted|Exited with exit code)"
    r"|yod: .{0,200}(?:was killed by|exited with|ended at its time limit)"
)


@dataclass(frozen=True)
class GroupMeasurement(Measurement):
    """A figure of a program that may run each of its tests on another number of ranks."""

    ranks: int | None = None


@dataclass(frozen=True)
class Reading:
    benchmark: str
    version: str
    ranks: int | None
    measurements: list[Measurement]
    """Only the figures that no problem touches."""
    problems: list[str]
    """Empty only if the output is one whole, valid run."""


class Quantity(NamedTuple):
    metric: str
    unit: str
    better: str
    scale: float = 1
    """From the printed unit to `unit`."""

    def measured(self, case: str, value: float, size: int | None, note: str = "") -> Measurement:
        return Measurement(case, self.metric, self.unit, self.better, value, size, note=note)


def microseconds(metric: str = "time") -> Quantity:
    return Quantity(metric, "us", "lower")


BANDWIDTH = Quantity("bandwidth", "MB/s", "higher")
MESSAGE_RATE = Quantity("message_rate", "1/s", "higher")


@dataclass
class Findings:
    """The figures and the problems that a reader has come upon so far."""

    measurements: list[Measurement] = field(default_factory=list)
    problems: list[tuple[int, str]] = field(default_factory=list)

    def report(self, line: Line, problem: str) -> None:
        self.problems.append((line.number, problem))

    def report_second_run(self, line: Line, name: str = "") -> None:
        self.report(line, f"a second run{name and f', of {name},'} begins here and is not read")

    def report_failed_job(self, lines: list[Line]) -> None:
        if line := next((line for line in lines if "\0" in line.text), None):
            self.report(line, "the output is damaged: it holds zero bytes, as after a crash")
        if line := next((line for line in lines if FAILED_JOB.search(line.text)), None):
            self.report(line, f"the job failed: {quoted(line.text)}")

    def report_wrong_data(self, lines: list[Line], complaint: re.Pattern[str]) -> bool:
        """Any rank may complain, at any place in the output, so no figure can be cleared."""
        if line := next((line for line in lines if complaint.search(line.text)), None):
            self.report(line, f"validation failed, so no figure is read: {quoted(line.text)}")
        return line is not None

    def number(self, line: Line, name: str, text: str, scale: float = 1) -> float | None:
        """Return the scaled figure, or None with a report if it is not one."""
        if DECIMAL.fullmatch(text) and math.isfinite(value := float(text) * scale):
            return rounded(value)
        self.report(line, f"{name} is {quoted(text)}, which is no measurement")
        return None

    def reading(self, first: Line, benchmark: str, version: str, ranks: int | None) -> Reading:
        if not self.measurements and not self.problems:
            self.report(first, "the output has no figures")
        problems = [f"line {number}: {text}" for number, text in sorted(set(self.problems))]
        return Reading(benchmark, version, ranks, self.measurements, problems)


class Format(NamedTuple):
    title: str
    start: re.Pattern[str]
    """The line with which a run begins."""
    read: Callable[[list[Line], Findings], Reading]
    """Takes the lines from that one on."""
    start_repeats: bool = False
    """The reader itself tells where a second run begins."""


def rounded(value: float) -> float:
    """Drop the digits that only a change of unit has made."""
    return float(f"{value:.{SIGNIFICANT_DIGITS}g}")


def whole(text: str) -> int | None:
    return int(text) if WHOLE.fullmatch(text) else None


def quoted(text: str) -> str:
    return repr(text if len(text) <= LONGEST_QUOTATION else f"{text[:LONGEST_QUOTATION]}...")
