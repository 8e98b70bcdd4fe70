"""The curves of one projection: which there are, and their points as rows of a run."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from typing import NamedTuple

from cnw.analysis.statistics import FEWEST_SAMPLES
from cnw.machine.spec import host_cores
from cnw.projection.costs import Costs
from cnw.projection.noise import Times, Trace
from cnw.projection.simulation import run_times
from cnw.projection.timeline import Event
from cnw.results import schema
from cnw.results.schema import Row
from cnw.units import NS_PER_MS

BENCHMARK = "projection"
OWN_NOISE, NO_NOISE = "own noise", "no noise"
MOST_WORKERS = 4
"""Each may take 400 MB."""
MOST_SAMPLES = 24
SAMPLED_RANKS = 50_000
"""A small machine is quick and its noise varies, so it has as many samples as make up this."""


class Curve(NamedTuple):
    proxy: str
    noise: str
    """The name of its trace."""
    about: Row
    """The kernel's columns."""
    timeline: Sequence[Event]
    costs: Costs
    trace: Trace
    job: str = ""
    """Its name in the run."""


def samples_for(nodes: int) -> int:
    """Enough for an interval, or else one."""
    samples = min(MOST_SAMPLES, SAMPLED_RANKS // nodes)
    return samples if samples >= FEWEST_SAMPLES else 1


def rows(
    curves: Sequence[Curve], sizes: Sequence[int], samples: int | None, seed: int
) -> Iterator[list[Row]]:
    """Each curve's in turn. Every point has the same seed, whatever else is asked for."""
    with ProcessPoolExecutor(min(host_cores(), MOST_WORKERS)) as pool:
        points = [
            [pool.submit(_point, curve, n, samples or samples_for(n), seed) for n in sizes]
            for curve in curves
        ]
        try:
            for curve, own in zip(curves, points, strict=True):
                yield [
                    _row(curve, nodes, sample, time)
                    for nodes, point in zip(sizes, own, strict=True)
                    for sample, time in enumerate(point.result())
                ]
        finally:
            pool.shutdown(cancel_futures=True)


def _point(curve: Curve, nodes: int, samples: int, seed: int) -> Times:
    return run_times(curve.timeline, curve.costs, curve.trace, nodes, samples, seed)


def _row(curve: Curve, nodes: int, sample: int, time: float) -> Row:
    return dict.fromkeys(schema.COLUMNS) | {
        **curve.about,
        "table": BENCHMARK,
        "benchmark": BENCHMARK,
        "case": f"{curve.proxy}/{curve.noise}",
        "metric": "time",
        "unit": "ms",
        "better": "lower",
        "ranks": nodes,
        "ranks_per_node": 1,
        "value": float(time) / NS_PER_MS,
        "kind": "projected",
        "job": curve.job,
        "sample": sample,
    }
