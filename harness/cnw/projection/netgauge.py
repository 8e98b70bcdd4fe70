"""Netgauge's traces, which LogGOPSim reads: a detour a line, as start and length in nanoseconds."""

import math
import re
from pathlib import Path

import numpy as np

from cnw.errors import UsageError
from cnw.projection.noise import Trace
from cnw.results.sheets import decode

LARGEST_FILE = 64 << 20
MOST_SHARE = 0.9
LONGEST_NS = 1e15
SHOWN_CHARACTERS = 40
LASTS = "The trace lasts [ns]:"
"""Our one comment that means something, since the format cannot say how a trace ends."""
COMMENT = re.compile(r"#(?!N/A|[A-Z/0]+[!?])")
"""A spreadsheet's errors, such as #REF!, begin alike."""
THOUSANDS = re.compile(r"[0-9]{1,3},[0-9]{3}")
HEADING = re.compile(r"[^0-9]*")


def write(trace: Trace, about: str) -> str:
    detours = zip(trace.starts, trace.lengths, strict=True)
    lines = (f"{start:.2f}\t{length:.2f}\n" for start, length in detours)
    heading = f"# {about}\n# {LASTS} {trace.period:.2f}\n# Time [ns]\tselfish detour [ns]\n"
    return heading + "".join(lines)


def read(path: Path) -> Trace:
    try:
        with path.open("rb") as file:
            data = file.read(LARGEST_FILE + 1)
        if len(data) > LARGEST_FILE:
            raise UsageError(f"is larger than {LARGEST_FILE >> 20} MB, the limit for a trace")
        return _parse(decode(data))
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}") from None
    except UsageError as error:
        raise UsageError(f"{path}: {error}") from None


def _parse(text: str) -> Trace:
    starts: list[float] = []
    lengths: list[float] = []
    period = None
    for number, line in enumerate(re.split(r"\r*\n|\r", text), 1):
        figures, comment, *_ = [*COMMENT.split(line.replace('"', ""), 1), ""]
        if LASTS in comment:
            (period,) = _numbers(comment.partition(LASTS)[2], 1, number)
        if not figures.strip("\ufeff\xa0\x1a \t,;") or (not starts and HEADING.fullmatch(figures)):
            continue
        start, length = _numbers(figures, 2, number)
        if starts and start < starts[-1]:
            raise UsageError(f"line {number}: the time goes back; is a second trace appended?")
        if starts and start <= starts[-1] + lengths[-1]:
            lengths[-1] = max(lengths[-1], start + length - starts[-1])
        else:
            starts.append(start)
            lengths.append(length)
    return _checked(starts, lengths, period)


def _numbers(text: str, count: int, line: int) -> list[float]:
    """A comma parts two figures, unless something else does; then it is a decimal one."""
    words = text.replace(";", " ").strip(" \t,\ufeff").replace(", ", " ").split()
    words = words[0].split(",") if len(words) == 1 < count else words
    for word in filter(THOUSANDS.fullmatch, words):
        raise UsageError(
            f"line {line}: {word} may have thousands or decimals; write it without a comma"
        )
    try:
        values = [float(word.replace(",", ".")) for word in words]
    except ValueError:
        values = [math.nan]
    if len(values) != count or not all(0 <= value <= LONGEST_NS for value in values):
        wanted = "a start and a length" if count == 2 else "a time"
        shown = text.strip()[:SHOWN_CHARACTERS]
        raise UsageError(f"line {line}: expected {wanted} in nanoseconds, not {shown!r}")
    return values


def _checked(starts: list[float], lengths: list[float], period: float | None) -> Trace:
    """Without our comment, the trace begins with its first detour and ends one mean gap late."""
    origin = 0.0
    if period is None:
        if len(starts) < 2:
            raise UsageError(f"needs two detours, or the line '# {LASTS} N'")
        origin, gaps = starts[0], starts[-1] - starts[0] - sum(lengths[:-1])
        period = starts[-1] + lengths[-1] - origin + gaps / (len(starts) - 1)
    elif not period or (starts and starts[-1] + lengths[-1] > period + 1):
        raise UsageError(f"is said to last {period:g} ns, which is too short for its detours")
    trace = Trace(np.array(starts) - origin, np.array(lengths), period)
    if trace.share > MOST_SHARE:
        raise UsageError(
            f"its detours take {trace.share:.0%} of the time, and may take {MOST_SHARE:.0%}; "
            "are both columns in nanoseconds?"
        )
    return trace
