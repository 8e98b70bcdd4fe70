"""Turns each benchmark's records into single measurements."""

from collections.abc import Callable, Iterator

from cnw.results.catalogue import PROXIES
from cnw.results.output import Output
from cnw.results.parsers import messages, node, noise, proxies
from cnw.results.schema import Measurement, ResultsError
from cnw.units import NS_PER_SECOND

__all__ = ["NS_PER_SECOND", "measurements"]

_PARSERS: dict[str, Callable[[Output], Iterator[Measurement]]] = {
    "commtest": messages.commtest,
    "dgemm": node.dgemm,
    "ftq": noise.ftq,
    "fwq": noise.fwq,
    "halo": messages.halo,
    "iobench": node.iobench,
    "loggp": messages.loggp,
    "netpipe": messages.netpipe,
    "oscost": node.oscost,
    "overlap": messages.overlap,
    "pallas": messages.pallas,
    "selfish": noise.selfish,
    "streams": node.streams,
    **dict.fromkeys(PROXIES, proxies.proxy),
}


def measurements(output: Output) -> list[Measurement]:
    if output.benchmark not in _PARSERS:
        raise ResultsError(f"no parser reads the benchmark {output.benchmark!r}")
    return list(_PARSERS[output.benchmark](output))
