"""The proxies of applications, which all print the same records."""

from collections.abc import Iterator

from cnw.results.output import Output
from cnw.results.schema import CHOICES, Measurement, ResultsError


def proxy(output: Output) -> Iterator[Measurement]:
    """The whole run is the case with no name, as in the published figures. Others are phases."""
    for kind in ("total", "phase", "merit", "verify", "answer", "signature"):
        if not output.all(kind):
            raise ResultsError(f"the output of {output.benchmark} has no {kind!r} line")
    for check in output.all("verify"):
        if not 0 <= check.number("error") <= check.number("limit"):
            raise ResultsError(f"{output.benchmark} is wrong in its {check.text('name')}")

    for total in output.all("total"):
        yield Measurement("", "time", "s", "lower", total.positive("seconds")[0])
    for phase in output.all("phase"):
        yield Measurement(phase.text("name"), "time", "s", "lower", phase.number("seconds"))
    for merit in output.all("merit"):
        better, value = merit.choice("better", CHOICES["better"]), merit.positive("value")[0]
        yield Measurement(
            merit.text("phase"), merit.text("name"), merit.text("unit"), better, value
        )


def answers(output: Output) -> dict[str, float]:
    return {answer.text("name"): answer.number("value") for answer in output.all("answer")}
