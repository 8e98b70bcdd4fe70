"""The benchmarks of noise: its detours, and what it takes from fixed time and from fixed work."""

from collections import Counter
from collections.abc import Iterator
from functools import partial
from itertools import accumulate, groupby
from statistics import fmean

from cnw.results.catalogue import BUSY_CASES, QUIET_CASES
from cnw.results.output import Output, Record
from cnw.results.schema import Measurement, ResultsError
from cnw.units import NS_PER_SECOND

# A quantum within this of the best is undisturbed. FTQ's counts can be out by one at each end.
FTQ_SLACK_UNITS = 2
FWQ_SLACK_NS = 100


def selfish(output: Output) -> Iterator[Measurement]:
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
        core=record.core(),
        note="trace full" if record.whole("full") else "",
    )

    yield figure("duration", "s", value=seconds)
    yield figure("loop_time", "ns", value=record.number("loop_ns"))
    yield figure("detour_rate", "1/s", value=record.number("detours") / seconds)
    yield figure("time_lost", "%", value=100 * record.number("lost_ns") / elapsed_ns)
    yield figure("longest_detour", "ns", value=record.number("longest_ns"))
    if "interrupts" in record.fields:
        yield figure("interrupt_rate", "1/s", value=record.number("interrupts") / seconds)


def ftq(output: Output) -> Iterator[Measurement]:
    (interval_ns, *_) = output.header.positive("interval-ns")
    for record in output.all("series"):
        counts = _series(record, "counts", output.header.whole("intervals"))
        enough = max(counts) - FTQ_SLACK_UNITS
        if enough <= 0:
            raise ResultsError(
                f"line {record.line} of the output: too little work fits an interval; lower --steps"
            )
        usual = fmean(count for count in counts if count >= enough)
        losses = [interval_ns * (1 - count / usual) if count < enough else 0 for count in counts]
        yield from _disturbances(record, losses, interval_ns * len(counts))
        starts = (round(index * interval_ns) for index in range(len(counts)))
        yield from _trace(record, ("work", "units", "higher"), counts, starts)


def fwq(output: Output) -> Iterator[Measurement]:
    for record in output.all("series"):
        times = _series(record, "times_ns", output.header.whole("quanta"))
        least = min(record.positive("times_ns"))
        losses = [time - least if time > least + FWQ_SLACK_NS else 0 for time in times]
        yield from _disturbances(record, losses, sum(times))
        starts = map(round, accumulate(times[:-1], initial=0))
        yield from _trace(record, ("time", "ns", "lower"), times, starts)


def _series(record: Record, key: str, length: int) -> list[float]:
    values = record.numbers(key)
    if len(values) != length or not 0 <= min(values) <= max(values) < 2**64:
        raise ResultsError(f"line {record.line} of the output: {key} is not {length} counts")
    return values


def _disturbances(record: Record, losses: list[float], elapsed_ns: float) -> Iterator[Measurement]:
    """Neighbouring quanta that lost time are one disturbance, since a detour can span them."""
    disturbances = sum(lost for lost, _ in groupby(losses, bool))
    figure = partial(
        Measurement, QUIET_CASES[0], better="lower", rank=record.whole("rank"), core=record.core()
    )
    yield figure("disturbance_rate", "1/s", value=disturbances * NS_PER_SECOND / elapsed_ns)
    yield figure("time_lost", "%", value=100 * sum(losses) / elapsed_ns)
    yield figure("largest_loss", "ns", value=float(max(losses)))


def _trace(
    record: Record, quantity: tuple[str, str, str], values: list[float], starts: Iterator[int]
) -> Iterator[Measurement]:
    rank, core = record.whole("rank"), record.core()
    for value, start_ns in zip(values, starts, strict=True):
        yield Measurement(QUIET_CASES[1], *quantity, value, rank=rank, start_ns=start_ns, core=core)
