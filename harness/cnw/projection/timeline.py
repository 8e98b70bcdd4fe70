"""A proxy's timed steps, as it prints them with `--timeline on`."""

from typing import NamedTuple

from cnw.results.output import Output, Record
from cnw.results.schema import ResultsError

KINDS = ("work", "allreduce", "halo", "wave")


class Event(NamedTuple):
    """Work, and then communication. A wave's work lies between its receives and its sends."""

    kind: str
    work: float
    size: int = 0
    axes: int = 0
    """Along which a halo's grid is cut."""
    axis: int = 0
    is_periodic: bool = False
    wind: tuple[int, ...] = ()
    """A wave's direction along each of two axes: 1 or -1."""


def read_timeline(output: Output) -> list[Event]:
    events = [_event(record) for record in output.all("event")]
    if [each.whole("events") for each in output.all("timeline")] != [len(events)]:
        raise ResultsError(f"the output of {output.benchmark} has no whole timeline")
    return events


def _event(record: Record) -> Event:
    event = Event(record.choice("kind", KINDS), record.number("work_ns"), record.whole("bytes"))
    if event.kind == "halo":
        axes, axis, is_periodic = map(record.whole, ("axes", "axis", "periodic"))
        return event._replace(axes=axes, axis=axis, is_periodic=bool(is_periodic))
    if event.kind == "wave":
        return event._replace(wind=tuple(map(round, record.numbers("wind"))))
    return event
