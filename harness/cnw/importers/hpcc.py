"""HPC Challenge's hpccoutf.txt. The figures are its summary's, and the sections may fail them."""

import re
from typing import NamedTuple

from cnw.importers.lines import Line
from cnw.importers.reading import Findings, Format, Quantity, Reading, microseconds, quoted, whole
from cnw.results.catalogue import STREAMS_KERNELS

TITLE = re.compile(r"This is the DARPA/DOE HPC Challenge Benchmark(?: version (?P<version>\S+))?")
SECTION = re.compile(r"Begin of (\w+) section")
SUMMARY = "Summary"
SUMMARY_END = "End of Summary section"
END = "End of HPC Challenge tests"
SETTING = re.compile(r"(\w+)=(.*)")
FAILED_CHECK = re.compile(
    r"\bFAILED\b|\(failed\)|Failed Validation|Node\(s\) with error [1-9]"
    r"|^[1-9]\d* tests completed and failed"
)
NOT_RUN = re.compile(r"-1(?:\.0*)?|0(?:\.0*)?")

GFLOPS = Quantity("rate", "GFLOP/s", "higher")
GUPS = Quantity("rate", "GUP/s", "higher")
GB_PER_SECOND = Quantity("bandwidth", "GB/s", "higher")
GIGA_PER_TERA = 1000
LATENCY_BYTES, BANDWIDTH_BYTES = 8, 2_000_000


class _Figure(NamedTuple):
    key: str
    section: str
    case: str
    quantity: Quantity
    message_bytes: int | None = None


def _network(key: str, case: str, suffix: str = "") -> tuple[_Figure, _Figure]:
    time = microseconds(f"time{suffix}")
    rate = GB_PER_SECOND._replace(metric=f"bandwidth{suffix}")
    return (
        _Figure(f"{key}Latency_usec", "LatencyBandwidth", case, time, LATENCY_BYTES),
        _Figure(f"{key}Bandwidth_GBytes", "LatencyBandwidth", case, rate, BANDWIDTH_BYTES),
    )


# The papers' five. Their STREAM is the whole machine's: the mean Triad of a rank, times the ranks.
STREAM = _Figure("StarSTREAM_Triad", "StarSTREAM", "stream", GB_PER_SECOND)
REQUIRED = (
    _Figure("HPL_Tflops", "HPL", "hpl", GFLOPS._replace(scale=GIGA_PER_TERA)),
    _Figure("PTRANS_GBs", "PTRANS", "ptrans", GB_PER_SECOND),
    STREAM,
    _Figure("MPIRandomAccess_GUPs", "MPIRandomAccess", "randomaccess", GUPS),
    _Figure("MPIFFT_Gflops", "MPIFFT", "fft", GFLOPS),
)
FIGURES = (
    *REQUIRED,
    _Figure("MPIRandomAccess_LCG_GUPs", "MPIRandomAccess_LCG", "randomaccess-lcg", GUPS),
    *(
        _Figure(f"{mode}{test}_{ending}", f"{mode}{test}", f"{mode.lower()}-{case}", quantity)
        for mode in ("Star", "Single")
        for test, ending, case, quantity in (
            ("DGEMM", "Gflops", "dgemm", GFLOPS),
            ("FFT", "Gflops", "fft", GFLOPS),
            ("RandomAccess", "GUPs", "randomaccess", GUPS),
            ("RandomAccess_LCG", "GUPs", "randomaccess-lcg", GUPS),
            *(
                ("STREAM", name.title(), f"stream-{name}", GB_PER_SECOND)
                for name in STREAMS_KERNELS
            ),
        )
    ),
    *_network("AvgPingPong", "pingpong"),
    *_network("MinPingPong", "pingpong", "_min"),
    *_network("MaxPingPong", "pingpong", "_max"),
    *_network("NaturallyOrderedRing", "natural-ring"),
    *_network("RandomlyOrderedRing", "random-ring"),
)

Summary = dict[str, tuple[Line, str]]


def read(lines: list[Line], findings: Findings) -> Reading:
    title = TITLE.search(lines[0].text)
    assert title
    summary, failed = _sections(lines, findings)
    ranks = whole(summary["CommWorldProcs"][1]) if "CommWorldProcs" in summary else None
    finished = any(END in line.text for line in lines)
    if not finished:
        findings.report(lines[-1], f"the output is truncated: it lacks {END!r}")
    elif absent := [
        key
        for key in ("Success", "CommWorldProcs", *(figure.key for figure in REQUIRED))
        if key not in summary
    ]:
        findings.report(lines[-1], f"the summary lacks {', '.join(absent)}")

    if "Success" in summary and any(SUMMARY_END in line.text for line in lines):
        line, success = summary["Success"]
        if success != "1":
            findings.report(line, f"validation failed: {quoted(line.text)}, so no figure is read")
        else:
            for figure in FIGURES:
                if figure.key in summary and figure.section not in failed:
                    _add(figure, *summary[figure.key], ranks, findings)
    return findings.reading(lines[0], "hpcc", title["version"] or "", ranks)


def _sections(lines: list[Line], findings: Findings) -> tuple[Summary, set[str]]:
    """Return the summary, and the sections that failed a check."""
    summary: Summary = {}
    failed = set()
    section = ""
    for line in lines:
        if begun := SECTION.match(line.text):
            section = begun[1]
            if summary:
                findings.report_second_run(line)
                break
        elif line.text.startswith(SUMMARY_END):
            section = ""
        elif section == SUMMARY:
            if setting := SETTING.fullmatch(line.text):
                summary.setdefault(setting[1], (line, setting[2]))
        elif section and section not in failed and FAILED_CHECK.search(line.text):
            findings.report(line, f"validation failed in {section}: {quoted(line.text)}")
            failed.add(section)
    return summary, failed


def _add(figure: _Figure, line: Line, text: str, ranks: int | None, findings: Findings) -> None:
    scale = figure.quantity.scale
    if figure is STREAM:
        if not ranks:
            findings.report(line, "the machine's STREAM needs CommWorldProcs, the number of ranks")
            return
        scale = ranks
    if NOT_RUN.fullmatch(text):
        findings.report(line, f"{figure.key} is {text}: the test was not run")
    elif (value := findings.number(line, figure.key, text, scale)) is not None:
        findings.measurements.append(
            figure.quantity.measured(figure.case, value, figure.message_bytes)
        )


FORMAT = Format("HPCC", TITLE, read)
