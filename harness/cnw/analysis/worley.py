"""HALO, COMMTEST, DGEMM and PSTSWM, as in Worley's comparison of the XT3 and XT4 (2007)."""

from typing import Any

import pandas as pd

from cnw.analysis import labels, papers, variants, views
from cnw.analysis.exhibits import Plot, Remark, Table, not_run
from cnw.analysis.grids import Contrast, as_share, grid
from cnw.analysis.plots import line_plot
from cnw.analysis.statistics import summarize

SIZE = "message size"
PROTOCOLS = ("sendrecv", "isend-irecv", "irecv-ssend", "shmem-put", "shmem-get")


def halo_plot(rows: pd.DataFrame) -> Plot | Remark:
    summary = _of_one_mode(summarize(rows[(rows["benchmark"] == "halo") & _is_time(rows)]))
    if summary.empty:
        return not_run("halo")
    parts = summary["case"].str.partition("-")
    summary = summary.assign(
        x=summary["message_bytes"],
        line=parts[2],
        panel=labels.configurations(summary) + ", " + parts[0],
    )
    chosen = summary[summary["line"].isin(PROTOCOLS)].sort_values(
        "case", key=_placement, kind="stable"
    )
    title = f"HALO in {_mode(summary)}, by placement and protocol"
    return line_plot(chosen, "halo-curves", title, SIZE, "time, us", is_logarithmic=True)


def commtest_plot(rows: pd.DataFrame) -> Plot | Remark:
    rates = rows[(rows["benchmark"] == "commtest") & (rows["metric"] == "bandwidth")]
    summary = _of_one_mode(
        summarize(rates[rates["case"].str.endswith("bidirectional-isend-irecv")])
    )
    if summary.empty:
        return not_run("commtest")
    pairings = summary["case"].str.partition("-bidirectional")[0]
    summary = summary.assign(
        x=summary["message_bytes"],
        line=labels.configurations(summary),
        panel=pairings + ", " + summary["path"],
    )
    title = f"COMMTEST in {_mode(summary)}: a pair's bandwidth, both ways"
    return line_plot(summary, "commtest-curves", title, SIZE, "MB/s", is_logarithmic=True)


def commtest_pairs(rows: pd.DataFrame) -> Table | Remark:
    """At the largest size, in VN2, as Worley quotes them."""
    rates = rows.query("benchmark == 'commtest' and metric == 'bandwidth' and ranks_per_node == 2")
    rates = rates[rates["message_bytes"] == rates["message_bytes"].max()]
    columns = {
        "one-near-bidirectional-isend-irecv": "Within a node",
        "one-far-bidirectional-isend-irecv": "Between nodes",
        "many-far-bidirectional-isend-irecv": "Two pairs",
    }
    summary = labels.by_kernel(summarize(rates[rates["case"].isin(columns)]))
    if summary.empty:
        return not_run("commtest")
    size = labels.size_name(summary["message_bytes"].max())
    within, between, both = columns.values()
    published = {"Between:within": "one-pair-bidirectional", "Two:one": "two-pairs-bidirectional"}
    return grid(
        "commtest-pairs",
        f"COMMTEST: a pair's MB/s, both ways, at {size}",
        summary,
        {"Kernel": labels.configuration},
        lambda row: columns[row.case],
        list(columns.values()),
        [Contrast("Between:within", between, within), Contrast("Two:one", both, between)],
        {f"{name} in 2007": _quoting(case) for name, case in published.items()},
    )


def dgemm_table(rows: pd.DataFrame) -> Table | Remark:
    summary = labels.by_kernel(summarize(rows.query("benchmark == 'dgemm' and case == ''")))
    if summary.empty:
        return not_run("dgemm")
    order = [labels.mode_name(each) for each in sorted({1, *summary["ranks_per_node"]})]
    published = papers.section("text-3.1", "worley2007").query("benchmark == 'dgemm'")["value"]
    return grid(
        "dgemm",
        "DGEMM's largest product, in GFLOP/s for each copy on a node",
        summary,
        {"Kernel": labels.configuration},
        views.mode,
        order,
        [Contrast(f"{each} against SN", each, "SN", as_share) for each in order[1:]],
        {"In 2007, SN and VN2": lambda _: f"{published.max():g}"},
        "By the exact clock this counts BLIS's instructions.",
    )


def dgemm_plot(rows: pd.DataFrame) -> Plot | Remark:
    sized = rows[(rows["benchmark"] == "dgemm") & rows["case"].str.fullmatch("order-[0-9]+")]
    summary = labels.by_kernel(summarize(sized)).sort_values("ranks_per_node", kind="stable")
    if summary.empty:
        return not_run("dgemm")
    summary = summary.assign(
        x=summary["case"].str.removeprefix("order-").astype(int),
        line=labels.configurations(summary),
        panel=summary["ranks_per_node"].map(labels.mode_name),
    )
    return line_plot(summary, "dgemm-curves", "DGEMM, for each copy", "order", "GFLOP/s")


def pstswm_plot(rows: pd.DataFrame) -> Plot | Remark:
    summary = variants.truncations(rows)
    if summary.empty:
        return not_run("pstswm_sizes")
    summary = summary.sort_values("ranks_per_node", kind="stable").assign(
        line=summary["ranks_per_node"].map(labels.mode_name), panel=labels.configurations(summary)
    )
    title = "The PSTSWM proxy, as one copy and as two"
    return line_plot(summary, "pstswm-curves", title, "truncation", "time, ms", is_logarithmic=True)


def _is_time(rows: pd.DataFrame) -> "pd.Series[bool]":
    return rows["metric"] == "time"


def _placement(cases: "pd.Series[str]") -> "pd.Series[str]":
    return cases.str.partition("-")[0]


def _of_one_mode(summary: pd.DataFrame) -> pd.DataFrame:
    """Worley's VN, if it was run."""
    modes = summary["ranks_per_node"]
    return labels.by_kernel(summary[modes == (2 if (modes == 2).any() else modes.max())])


def _mode(summary: pd.DataFrame) -> str:
    return labels.mode_name(summary["ranks_per_node"].max())


def _quoting(case: str) -> Any:
    return lambda _: papers.quoted("bandwidth_ratio", case=case)
