"""The tables of noise, and of what the exact clock's pause rule takes."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import pandas as pd

from cnw.analysis import cells, labels, papers, tables, views
from cnw.analysis.exhibits import Remark, Table, not_run
from cnw.analysis.grids import grid
from cnw.results.catalogue import BUSY_CASES
from cnw.units import NS_PER_US

COLUMNS: dict[str, tuple[str, float]] = {
    "Interrupts/s": ("interrupts_per_s", 1),
    "on worst core": ("most_interrupts_per_s", 1),
    "Detours/s": ("detours_per_s", 1),
    "Time lost, %": ("time_lost_percent", 1),
    "Longest, us": ("longest_detour_ns", NS_PER_US),
    "Loop, ns": ("loop_ns", 1),
}


def by_mode(rows: pd.DataFrame, kind: str, name: str, title: str) -> Table | Remark:
    data = tables.noise(rows[rows["kind"] == kind])
    if data.empty:
        return not_run("selfish")
    data = labels.by_kernel(data).sort_values("ranks_per_node", kind="stable")
    figures = pd.concat(
        data.assign(
            heading=heading,
            value=data[column] / scale,
            low=data[f"{column}_low"] / scale,
            high=data[f"{column}_high"] / scale,
        )
        for heading, (column, scale) in COLUMNS.items()
    )
    note = "Rates are means over the ranks' cores. Interrupts are the node's own count"
    note += "; detours by the wall clock include the host's." if kind == "measured" else "."
    stubs = {"Mode": views.mode, "Kernel": labels.configuration}
    beside = {"Ticks/s in 2008": _published_tick}
    table = grid(name, title, figures, stubs, _field("heading"), [], (), beside, note)
    return replace(table, data=data)


def by_core(rows: pd.DataFrame, name: str, title: str) -> Table | Remark:
    data = tables.noise_by_core(rows)
    if data.empty:
        return not_run("selfish")
    data = labels.by_kernel(data).sort_values("case", ascending=False, kind="stable")
    stubs = {
        "Network": lambda row: "busy" if row.case == BUSY_CASES[0] else "quiet",
        "Kernel": labels.configuration,
    }
    note = "On a busy network, a rank on another node sends to every rank of this one."
    order = [f"Core {core}" for core in sorted(set(data["core"]))]
    table = grid(name, title, data, stubs, lambda row: f"Core {row.core}", order, note=note)
    return replace(table, data=data)


def pause_loss(rows: pd.DataFrame, name: str, title: str) -> Table | Remark:
    data = tables.pause_loss(rows)
    if data.empty:
        return not_run("selfish/pallas/streams")
    data = labels.by_kernel(data).reset_index(drop=True)
    shown = {
        "Kernel": labels.configurations(data),
        "Jobs": cells.column(map(str, data["jobs"])),
        "Simulated, ms": data["simulated_ms"].map(labels.number),
        "Lost, ms": data["paused_ms"].map(labels.number),
        "Lost, %": data["percent"].map(labels.number),
        "in worst job": data["worst_job_percent"].map(labels.number),
    }
    note = (
        "A simulated core that spins on `pause` gives up the rest of its quantum. This is the sum "
        "over all cores, from each job's launch to its end, against the job's length."
    )
    return Table(name, title, pd.DataFrame(shown), data, note)


def _field(name: str) -> Callable[[Any], str]:
    return lambda row: str(getattr(row, name))


def _published_tick(row: Any) -> str:
    ticks = papers.section("text-4.2.1").query("case == 'timer' and os == @row.os")["value"]
    return "".join(f"{tick:g}" for tick in ticks)
