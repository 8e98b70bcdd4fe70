"""Profiles as the terminal shows them: the parts side by side, and then each side's functions."""

from collections.abc import Sequence
from typing import NamedTuple

import pandas as pd

from cnw.analysis.exhibits import Table
from cnw.profile.naming import PARTS, UNKNOWN
from cnw.units import NS_PER_US

FIGURES = ["instructions", "stalled_ns", "time_ns"]
NAME_COLUMNS = 44
SIMULATED = pd.DataFrame([{"kind": "simulated", "indicative": "no"}])
NOTE = (
    "Work is instructions and their stalls, summed over the cores. A core that halts, or that "
    "rests between polls, does none; the polls that did run are counted."
)
UNKNOWN_NOTE = " Unknown code was made, or opened, as the job ran: name a library with --library."


class Profile(NamedTuple):
    label: str
    rows: pd.DataFrame
    """For each node, core and function."""
    span_ns: float
    """Of the longest of the nodes' windows."""


def text(profiles: Sequence[Profile], top: int) -> str:
    tables = [_parts(profiles), *(_functions(each, top) for each in profiles)]
    return "\n\n".join(table.text() for table in tables)


def tidy(profiles: Sequence[Profile]) -> str:
    rows = pd.concat(each.rows.assign(side=each.label) for each in profiles).round(3)
    data = rows[["side", *profiles[0].rows.columns]].merge(SIMULATED, how="cross")
    return Table("", "", data, data).csv()


def _parts(profiles: Sequence[Profile]) -> Table:
    sums = [each.rows.groupby("part")["time_ns"].sum() for each in profiles]
    parts = [part for part in PARTS if any(part in each for each in sums)]
    cells = {"": [*(f"Work: {part}" for part in parts), "Work: all", "Time that passed"]}
    for profile, own in zip(profiles, sums, strict=True):
        times = [*(own.get(part, 0) for part in parts), own.sum(), profile.span_ns]
        cells[profile.label] = [_microseconds(time) for time in times]
    note = NOTE + UNKNOWN_NOTE * (UNKNOWN in parts)
    return Table("", "Where the time went, in microseconds", pd.DataFrame(cells), SIMULATED, note)


def _functions(profile: Profile, top: int) -> Table:
    sums = profile.rows.groupby(["function", "object"], as_index=False)[FIGURES].sum()
    most = sums.nlargest(top, "time_ns")
    cells = {
        "Function": most["function"].str[:NAME_COLUMNS],
        "In": most["object"],
        "Work, us": most["time_ns"].map(_microseconds),
        "Share": (most["time_ns"] / sums["time_ns"].sum()).map("{:.1%}".format),
        "Instructions": most["instructions"].map("{:,}".format),
        "Stalled": (most["stalled_ns"] / most["time_ns"]).map("{:.0%}".format),
    }
    return Table("", profile.label, pd.DataFrame(cells), SIMULATED, stubs=2)


def _microseconds(ns: float) -> str:
    return f"{ns / NS_PER_US:,.1f}"
