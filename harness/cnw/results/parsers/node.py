"""The benchmarks of what a node gives its ranks: memory, arithmetic, system calls and files."""

from collections.abc import Iterator
from functools import partial

from cnw.results.catalogue import IOBENCH_LAYOUTS
from cnw.results.output import Output
from cnw.results.schema import Measurement
from cnw.units import NS_PER_US


def streams(output: Output) -> Iterator[Measurement]:
    for record in output.all("bandwidth"):
        for sample, value in enumerate(record.numbers("samples_mb_per_s")):
            yield Measurement(
                record.text("kernel"), "bandwidth", "MB/s", "higher", value, sample=sample
            )


def dgemm(output: Output) -> Iterator[Measurement]:
    """The largest order is also the case with no name, as in the published figures."""
    records = output.all("rate")
    largest = max((record.whole("order") for record in records), default=0)
    for record in records:
        order = record.whole("order")
        for sample, rate in enumerate(record.positive("samples_gflops")):
            figure = partial(
                Measurement,
                metric="rate",
                unit="GFLOP/s",
                better="higher",
                value=rate,
                sample=sample,
            )
            yield figure(f"order-{order}")
            if order == largest:
                yield figure("", note=f"order {order}")


def oscost(output: Output) -> Iterator[Measurement]:
    """Interrupts are in microseconds, as the published figure is."""
    for record in output.all("cost"):
        probe, core = record.text("probe"), record.core()
        unit, scale = ("us", NS_PER_US) if probe in ("interrupt", "timer-signal") else ("ns", 1)
        figure = partial(Measurement, probe, "time", unit, "lower", rank=record.whole("rank"))
        for sample, time in enumerate(record.positive("samples_ns")):
            yield figure(time / scale, sample=sample, core=core)


def iobench(output: Output) -> Iterator[Measurement]:
    """The cases are named as IOR's are."""
    size = min(output.header.whole("transfer-bytes"), output.header.whole("bytes"))
    for record in output.all("bandwidth"):
        layout = IOBENCH_LAYOUTS[record.choice("layout", IOBENCH_LAYOUTS)]
        case = f"posix-{layout}-{record.text('access')}"
        for sample, rate in enumerate(record.positive("samples_mb_per_s")):
            yield Measurement(case, "bandwidth", "MB/s", "higher", rate, size, sample=sample)
