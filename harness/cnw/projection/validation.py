"""Holds the projection to a closed form, and to jobs that ran by the exact clock."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from cnw.projection import inputs
from cnw.projection.costs import Costs, Message
from cnw.projection.inputs import Measured
from cnw.projection.noise import SILENCE, Trace
from cnw.projection.simulation import run_times
from cnw.projection.timeline import Event
from cnw.results.reader import Run
from cnw.units import NS_PER_MS

CHECK = "projection_trials"
QUIET = "quiet"
SAMPLES = 48
SEED = 1
TIME_AIM, ADDED_AIM = 0.1, 0.2
FREE_MESSAGES = Costs({8: Message(0, 0, 0, 0, 0, 0, 0)})


def expected_barrier_delay(ranks: int, work: float, period: float, length: float) -> float:
    """What periodic noise, at random phases, adds to work that ends in a free barrier.

    With work + length <= period, a rank loses all of a detour with probability work / period, and
    an even share of one with probability length / period. The barrier waits for the worst.
    """
    unhit, untouched = 1 - work / period, 1 - (work + length) / period
    return length - period / (ranks + 1) * (unhit ** (ranks + 1) - untouched ** (ranks + 1))


def projected_barrier_delay(ranks: int, work: float, trace: Trace, samples: int) -> float:
    """Until the first rank leaves the barrier."""
    timeline = [Event("allreduce", work)]
    return float(run_times(timeline, FREE_MESSAGES, trace, ranks, samples, SEED).mean()) - work


def trials(run: Run) -> pd.DataFrame:
    """A row for each proxy, size and noise that the run has. Times are means, in milliseconds."""
    kernels = inputs.by_kernel(run, CHECK).values()
    return pd.DataFrame(row for measured in kernels for row in _trials_of(measured))


def _trials_of(measured: Measured) -> Iterator[dict[str, Any]]:
    rows = measured.rows
    totals = rows[rows["case"].str.fullmatch("trial/[^/]*/[^/]*") & (rows["metric"] == "time")]
    for (proxy, _), own in totals.groupby([totals["case"].str.split("/").str[1], "ranks"]):
        jobs = dict(list(own.groupby(own["case"].str.split("/").str[2])))
        if QUIET not in jobs or not measured.has("loggp", f"timeline/{proxy}"):
            continue
        known = measured.timeline(f"timeline/{proxy}"), measured.costs()
        nodes = int(own["ranks"].iloc[0])
        quiet = jobs.pop(QUIET)["value"].mean() * 1e3
        projected_quiet = run_times(*known, SILENCE, nodes, 1, SEED).mean() / NS_PER_MS
        for noise, noisy in jobs.items():
            if not measured.has(part := f"selfish/{noise}"):
                continue
            times = run_times(*known, measured.trace(part), nodes, SAMPLES, SEED)
            yield {
                **noisy[["source", "job", "kind", "indicative", "os", "portals"]].iloc[0],
                "proxy": proxy,
                "nodes": nodes,
                "noise": noise,
                "samples": len(noisy),
                "quiet": quiet,
                "added": noisy["value"].mean() * 1e3 - quiet,
                "projected_quiet": projected_quiet,
                "projected_added": times.mean() / NS_PER_MS - projected_quiet,
            }
