"""Reads the output of the field's benchmarks, and of ours, from any machine."""

from cnw.importers import hpcc, imb, ior, netpipe, osu, ours
from cnw.importers.lines import Line, split
from cnw.importers.reading import Findings, Format, GroupMeasurement, Reading
from cnw.results.schema import ResultsError

__all__ = ["GroupMeasurement", "Reading", "read"]

FORMATS = (osu.FORMAT, imb.FORMAT, hpcc.FORMAT, ior.FORMAT, ours.FORMAT, netpipe.FORMAT)


def read(data: bytes, netpipe_pattern: str | None = None) -> Reading:
    """Read the first run in a program's output. Raise ResultsError if there is none.

    The pattern is for NetPIPE's file, which does not name its own.
    """
    lines = split(data)
    starts = [(line, form) for line in lines if (form := _started(line))]
    if not starts:
        return _headless(lines, netpipe_pattern)
    (first, form), *later = starts
    findings = Findings()
    end = len(lines)
    if second := next((start for start in later if not _continues(form, start[1])), None):
        line, other = second
        findings.report_second_run(line, other.title)
        end = line.number - 1
    findings.report_failed_job(lines[:end])
    return form.read(lines[first.number - 1 : end], findings)


def _started(line: Line) -> Format | None:
    """Of two titles in one line, the first is of a run that died there."""
    found = {title.start(): form for form in FORMATS if (title := form.start.search(line.text))}
    return found[max(found)] if found else None


def _continues(form: Format, later: Format) -> bool:
    return later is form and form.start_repeats


def _headless(lines: list[Line], pattern: str | None) -> Reading:
    """NetPIPE's file alone has no line that names the program."""
    if not any(line.text for line in lines):
        raise ResultsError("the output is empty")
    if not any(netpipe.FILE_ROW.fullmatch(line.text) for line in lines):
        *titles, last = (form.title for form in FORMATS)
        raise ResultsError(f"this is not the output of {', '.join(titles)} or {last}")
    findings = Findings()
    findings.report_failed_job(lines)
    return netpipe.read_file(lines, pattern, findings)
