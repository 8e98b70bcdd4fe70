"""Parallel efficiency and the gain from a socket's further cores, as in Brightwell's 2006 paper."""

from typing import Any

import pandas as pd

from cnw.analysis import applications, labels, papers, tables
from cnw.analysis.exhibits import Plot, Remark, Table, not_run
from cnw.analysis.grids import Contrast, as_gain, as_share, grid
from cnw.analysis.plots import line_plot
from cnw.analysis.statistics import summarize
from cnw.wording import counted

CHECKS = ("cth_scaling", "partisn_scaling", "sage_scaling", "pop_scaling")
NAMES = "/".join(CHECKS)
SCALINGS = ("weak", "strong")


def efficiency(rows: pd.DataFrame) -> Table | Remark:
    """In strong scaling the times are those of all ranks together, which ideally stay level too."""
    summary = _work(rows)
    if summary.empty:
        return not_run(NAMES)
    order = [_ranks(count) for count in sorted({1, *summary["ranks"]})]
    contrasts = [Contrast(f"Efficiency, {each}", each, order[0], as_share) for each in order[1:]]
    stubs = {"Test": _name, "Scaling": lambda row: row.case, "Kernel": labels.configuration}
    note = (
        "Times are in ms: a rank's in weak scaling, and the sum of the ranks' in strong. The "
        "papers give their efficiencies only as graphs, to thousands of nodes."
    )
    title = "Parallel efficiency, on full nodes"
    return grid("efficiency", title, summary, stubs, _heading, order, contrasts, note=note)


def efficiency_plot(rows: pd.DataFrame) -> Plot | Remark:
    summary = _work(rows)
    keys = ["source", "benchmark", "case", "os", "portals"]
    alone = summary.loc[summary["ranks"] == 1, [*keys, "value"]].rename(columns={"value": "alone"})
    both = summary.merge(alone, on=keys)
    if both.empty:
        return not_run(NAMES)
    share = 100 * both["alone"]
    both = both.assign(
        value=share / both["value"],
        low=share / both["high"],
        high=share / both["low"],
        x=both["ranks"],
        panel=[_name(row) for row in both.itertuples()],
        line=labels.configurations(both) + ", " + both["case"],
    )
    return line_plot(both, "efficiency-curves", "Parallel efficiency", "ranks", "efficiency, %")


def gain_per_socket(rows: pd.DataFrame) -> Table | Remark:
    """One problem on one node, with more and more of its cores."""
    times = applications.in_milliseconds(rows[rows["case"] == "strong"])
    summary = _in_order(summarize(times[times["ranks"] <= tables.CORES]))
    if summary.empty:
        return not_run(NAMES)
    order = [_ranks(count) for count in (1, 2, tables.CORES)]
    return grid(
        "gain-per-socket",
        "Gain from a socket's further cores, with times in ms",
        summary,
        {"Test": _name, "Kernel": labels.configuration},
        _heading,
        order,
        [Contrast(f"Gain, {each}", each, order[0], as_gain) for each in order[1:]],
        {"Gain, 2 ranks, in 2006": _published_gain},
        "Where the paper has no figure for an application, this is its range for all of them.",
    )


def _work(rows: pd.DataFrame) -> pd.DataFrame:
    times = applications.in_milliseconds(rows[rows["case"].isin(SCALINGS)])
    factor = times["ranks"].astype(float).where(times["case"] == "strong", 1)
    return _in_order(summarize(times.assign(value=times["value"] * factor)))


def _in_order(summary: pd.DataFrame) -> pd.DataFrame:
    return labels.by_kernel(summary).sort_values(["benchmark", "case"], kind="stable")


def _ranks(count: int) -> str:
    return counted(count, "rank")


def _heading(row: Any) -> str:
    return _ranks(row.ranks)


def _name(row: Any) -> str:
    return labels.benchmark_name(row.benchmark.partition("_")[0])


def _published_gain(row: Any) -> str:
    original = row.benchmark.partition("_")[0]
    case = "transport" if original == "partisn" else ""
    own = papers.quoted("dual_core_gain", benchmark=original, case=case)
    return own or papers.quoted("dual_core_gain", source="brightwell2006", benchmark="applications")
