"""Turns each benchmark's records into single measurements."""

from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial

from cnw.results.output import Output, Record
from cnw.results.schema import (
    BUSY_CASES,
    NETPIPE_DIRECTIONS,
    NETPIPE_TESTS,
    PALLAS_STREAM,
    QUIET_CASES,
    Measurement,
    ResultsError,
)

NS_PER_SECOND = 1e9
US_PER_SECOND = 1e6


def measurements(output: Output) -> list[Measurement]:
    if output.benchmark not in _PARSERS:
        raise ResultsError(f"no parser reads the benchmark {output.benchmark!r}")
    return list(_PARSERS[output.benchmark](output))


def _pallas(output: Output) -> Iterator[Measurement]:
    for record in output.all("timing"):
        size = record.whole("bytes") if "bytes" in record.fields else None
        test = record.text("test")
        figure = partial(Measurement, test, message_bytes=size, path=record.fields.get("path", ""))
        read = record.positive if test == PALLAS_STREAM else record.numbers
        for sample, time in enumerate(read("samples_us")):
            yield figure("time", "us", "lower", time, sample=sample)
            if test == PALLAS_STREAM:
                yield figure("message_rate", "1/s", "higher", US_PER_SECOND / time, sample=sample)
                if size:
                    yield figure("bandwidth", "MB/s", "higher", size / time, sample=sample)


def _netpipe(output: Output) -> Iterator[Measurement]:
    for record in output.all("timing"):
        test, size, times = record.text("test"), record.whole("bytes"), record.numbers("samples_us")
        if test not in NETPIPE_TESTS:
            raise ResultsError(f"line {record.line} of the output: netpipe has no test {test!r}")
        if size <= 0 or min(times) <= 0:
            raise ResultsError(f"line {record.line} of the output: a size or time is not positive")
        moved = size * NETPIPE_DIRECTIONS[test.partition("-")[2]]
        figure = partial(Measurement, test, message_bytes=size, path=record.text("path"))
        for sample, time in enumerate(times):
            yield figure("time", "us", "lower", time, sample=sample)
            yield figure("bandwidth", "MB/s", "higher", moved / time, sample=sample)


def _streams(output: Output) -> Iterator[Measurement]:
    for record in output.all("bandwidth"):
        for sample, value in enumerate(record.numbers("samples_mb_per_s")):
            yield Measurement(
                record.text("kernel"), "bandwidth", "MB/s", "higher", value, sample=sample
            )


def _selfish(output: Output) -> Iterator[Measurement]:
    busy = "messages" in output.header.fields and output.header.whole("messages")
    noise_case, trace_case = BUSY_CASES if busy else QUIET_CASES
    detours = output.all("detour")
    traced = Counter(record.whole("rank") for record in detours)
    for record in output.all("noise"):
        rank = record.whole("rank")
        if not record.whole("full") and traced[rank] != record.whole("detours"):
            raise ResultsError(f"the trace of rank {rank} lacks some of its detours")
        yield from _noise_of_rank(record, noise_case)
    for record in detours:
        yield Measurement(
            trace_case,
            "detour_length",
            "ns",
            "lower",
            record.number("length_ns"),
            rank=record.whole("rank"),
            start_ns=record.whole("start_ns"),
        )


def _noise_of_rank(record: Record, case: str) -> Iterator[Measurement]:
    elapsed_ns = record.number("elapsed_ns")
    if elapsed_ns <= 0:
        raise ResultsError(f"line {record.line} of the output: the loop took no time")
    seconds = elapsed_ns / NS_PER_SECOND
    figure = partial(
        Measurement,
        case,
        better="lower",
        rank=record.whole("rank"),
        core=core if (core := record.whole("core")) >= 0 else None,
        note="trace full" if record.whole("full") else "",
    )

    yield figure("duration", "s", value=seconds)
    yield figure("loop_time", "ns", value=record.number("loop_ns"))
    yield figure("detour_rate", "1/s", value=record.number("detours") / seconds)
    yield figure("time_lost", "%", value=100 * record.number("lost_ns") / elapsed_ns)
    yield figure("longest_detour", "ns", value=record.number("longest_ns"))
    if "interrupts" in record.fields:
        yield figure("interrupt_rate", "1/s", value=record.number("interrupts") / seconds)


_PARSERS: dict[str, Callable[[Output], Iterator[Measurement]]] = {
    "netpipe": _netpipe,
    "pallas": _pallas,
    "selfish": _selfish,
    "streams": _streams,
}
