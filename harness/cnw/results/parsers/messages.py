"""The benchmarks that time messages."""

from collections.abc import Iterator
from functools import partial
from itertools import groupby

from cnw.results.catalogue import (
    COMMTEST_DIRECTIONS,
    HALO_WORD_BYTES,
    LOGGP_COSTS,
    NETPIPE_DIRECTIONS,
    NETPIPE_TESTS,
    OVERLAP_ARRIVALS,
    PALLAS_STREAM,
)
from cnw.results.output import Output
from cnw.results.schema import Measurement, ResultsError
from cnw.units import US_PER_SECOND


def pallas(output: Output) -> Iterator[Measurement]:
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


def netpipe(output: Output) -> Iterator[Measurement]:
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


def commtest(output: Output) -> Iterator[Measurement]:
    """Bandwidths are a single pair's, and count each direction."""
    for record in output.all("timing"):
        direction, size = record.choice("direction", COMMTEST_DIRECTIONS), record.whole("bytes")
        case = f"{record.text('pairing')}-{direction}-{record.text('protocol')}"
        moved = record.positive("bytes")[0] * COMMTEST_DIRECTIONS[direction]
        figure = partial(Measurement, case, message_bytes=size, path=record.text("path"))
        for sample, time in enumerate(record.positive("samples_us")):
            yield figure("time", "us", "lower", time, sample=sample)
            yield figure("bandwidth", "MB/s", "higher", moved / time, sample=sample)


def halo(output: Output) -> Iterator[Measurement]:
    order = placement(output)
    for record in output.all("timing"):
        case, size = f"{order}-{record.text('protocol')}", record.whole("words") * HALO_WORD_BYTES
        for sample, time in enumerate(record.positive("samples_us")):
            yield Measurement(case, "time", "us", "lower", time, size, sample=sample)


def overlap(output: Output) -> Iterator[Measurement]:
    for kind, metric, unit, better, key in (
        ("transfer", "time", "us", "lower", "samples_us"),
        ("overlap", "overlap", "%", "higher", "samples_percent"),
    ):
        for record in output.all(kind):
            figure = partial(Measurement, record.choice("arrival", OVERLAP_ARRIVALS), metric, unit)
            size, path = record.whole("bytes"), record.text("path")
            for sample, value in enumerate(record.numbers(key)):
                yield figure(better, value, size, path, sample=sample)


def loggp(output: Output) -> Iterator[Measurement]:
    for record in output.all("cost"):
        name, size = record.choice("name", LOGGP_COSTS), record.whole("bytes")
        for sample, time in enumerate(record.positive("samples_us")):
            yield Measurement(
                name, "time", "us", "lower", time, size, record.text("path"), sample=sample
            )


def placement(output: Output) -> str:
    """How the ranks say that they lay on the nodes: smp, wrap or other. Where both fit, smp."""
    places = output.all("place")
    ranks = [place.whole("rank") for place in places]
    if len(ranks) != output.header.whole("ranks") or ranks != list(range(len(ranks))):
        raise ResultsError("the output does not have one 'place' line for each rank")
    nodes = [place.text("node") for place in places]
    count = len(set(nodes))
    if len(list(groupby(nodes))) == count:
        return "smp"
    return "wrap" if nodes[count:] == nodes[:-count] else "other"
