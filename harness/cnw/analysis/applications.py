"""The 2008 report's tables of HPCC and the applications, with our proxies in their place."""

from typing import Any

import pandas as pd

from cnw.analysis import cells, labels, papers, tables, views
from cnw.analysis.exhibits import Remark, Table, not_run
from cnw.analysis.grids import Contrast, as_gain, as_share, grid
from cnw.analysis.statistics import summarize
from cnw.results.catalogue import HPCC_TESTS, MIXED_NOTE, PROXIES
from cnw.results.schema import NODE_MODEL
from cnw.units import MS_PER_SECOND

CHECKS = (*PROXIES, "hpcc")
LARGE_HPCC = "hpcc_large"
NAMES = "proxies/hpcc"


def totals(rows: pd.DataFrame) -> pd.DataFrame:
    """Each proxy's timed steps in milliseconds, and HPCC's five rates."""
    proxies = in_milliseconds(rows[rows["benchmark"].isin(PROXIES) & (rows["case"] == "")])
    hpcc = rows[(rows["benchmark"] == "hpcc") & rows["case"].isin(HPCC_TESTS)]
    hpcc = hpcc[hpcc["metric"].isin(["rate", "bandwidth"]) & (hpcc["note"] != MIXED_NOTE)]
    both = pd.concat([hpcc, proxies])
    names = both["case"].where(both["benchmark"] == "hpcc", both["benchmark"])
    order = names.map([*HPCC_TESTS, *PROXIES].index)
    return both.loc[order.sort_values(kind="stable").index]


def with_large_hpcc(rows: pd.DataFrame) -> pd.DataFrame:
    """`hpcc_large` in place of `hpcc`, if it was run: only its data outgrow the caches."""
    if not (rows["benchmark"] == LARGE_HPCC).any():
        return rows
    return rows[rows["benchmark"] != "hpcc"].replace({"benchmark": {LARGE_HPCC: "hpcc"}})


def in_milliseconds(rows: pd.DataFrame) -> pd.DataFrame:
    times = rows[(rows["metric"] == "time") & (rows["unit"] == "s")]
    return times.assign(value=times["value"] * MS_PER_SECOND, unit="ms")


def of_cnw(rows: pd.DataFrame) -> pd.DataFrame:
    """The totals of CNW's GP, and the rows that say which runs had the node model."""
    both = pd.concat([totals(rows), rows[rows["metric"] == NODE_MODEL]])
    return both.query("os == 'cnw' and portals == 'gp'")


def utilization(rows: pd.DataFrame) -> Table | Remark:
    chosen = of_cnw(rows)
    beside = {"Cores used in 2008": _published_cores}
    title = "Cores effectively used by HPCC and the proxies"
    return views.utilization(chosen, "utilization-applications", title, None, beside, NAMES)


def cnl_comparison(rows: pd.DataFrame) -> Table | Remark:
    chosen = totals(rows).query("portals == 'gp'")
    beside = {"GP:cnl in 2008": _published_speedup}
    title = "HPCC and the proxies on each kernel"
    return views.side_by_side(chosen, "cnl-applications", title, None, beside, NAMES)


def mean_improvements(rows: pd.DataFrame) -> Table | Remark:
    """The arithmetic means of percentages that the report quotes, for each layout."""
    data = tables.mean_improvements(tables.cnl_comparison(totals(rows).query("portals == 'gp'")))
    if data.empty:
        return not_run("proxies")
    published = tables.mean_improvements(
        tables.cnl_comparison(papers.section(papers.CNL_COMPARISON))
    )
    keys = ["ranks", "ranks_per_node", "linux"]
    both = data.merge(published, "left", keys, suffixes=("", "_2008"))
    lines: list[Any] = list(both.itertuples())
    shown = {
        "Against": cells.column(line.linux for line in lines),
        "Mode": cells.column(map(views.layout, lines)),
        "Proxies": cells.column(str(line.applications) for line in lines),
    }
    for group, name in (("all", "All"), ("ornl", "ORNL's four")):
        shown[name] = cells.column(_mean(line, group) for line in lines)
        shown[f"{name} in 2008"] = cells.column(
            cells.Cell(_percent(getattr(line, f"{group}_percent_2008"))).having(style="published")
            for line in lines
        )
    note = (
        "ORNL's are GTC, LSMS, POP and S3D. The report had ten applications, and quotes about 7% "
        "and 1.3%, which are its means for 16 ranks. A mean's interval is the mean of the bounds."
    )
    title = "CNW GP's mean improvement on Linux"
    return Table("mean-improvement", title, pd.DataFrame(shown), both, note, stubs=2)


def pages(rows: pd.DataFrame) -> Table | Remark:
    summary = _with_both(summarize(totals(rows).query("os != 'cnl'")), "pages")
    if summary.empty:
        return not_run(NAMES)
    return grid(
        "pages",
        "Small pages against large",
        summary,
        {**_STUBS, "Kernel": labels.configuration, "Unit": views.unit},
        lambda row: {"2m": "2 MB", "4k": "4 KB"}.get(row.pages, str(row.pages)),
        ["2 MB", "4 KB"],
        [Contrast("Small pages' performance", "4 KB", "2 MB", as_share)],
        {"In 2008": _published_pages},
        "The report's figures for HPCC, and its range for CTH, are of SN.",
    )


def portals(rows: pd.DataFrame) -> Table | Remark:
    chosen = tables.usual_pages(totals(rows).query("os == 'cnw'"))
    summary = _with_both(summarize(chosen), "portals")
    if summary.empty:
        return not_run(NAMES)
    return grid(
        "portals",
        "Accelerated Portals against generic",
        summary,
        {**_STUBS, "Unit": views.unit},
        labels.configuration,
        ["CNW GP", "CNW AP"],
        [Contrast("AP's gain", "CNW AP", "CNW GP", as_gain)],
        {"In 2008": _published_gain},
        "The report gives one range for all its applications, and HPCC's figures for 16 ranks.",
    )


_STUBS = {"Mode": views.layout, "Test": labels.quantity_name}


def _with_both(summary: pd.DataFrame, column: str) -> pd.DataFrame:
    """The lines in which that setting was varied."""
    keys = {"benchmark", "case", "os", "portals", "pages", "ranks", "ranks_per_node"} - {column}
    is_varied = summary.groupby(sorted(keys))[column].transform("nunique") > 1
    return pd.DataFrame(summary.loc[is_varied]).sort_values(
        ["ranks", "ranks_per_node"], kind="stable"
    )


def _mean(line: Any, group: str) -> cells.Cell:
    value, low, high = (getattr(line, f"{group}_{part}") for part in ("percent", "low", "high"))
    text = _percent(value)
    return cells.Cell(text).having(
        samples=line.samples,
        interval="" if pd.isna(low) else f"{_percent(low)} to {_percent(high)}",
        style="" if text in (_percent(0), labels.ABSENT) else "ahead" if value > 0 else "behind",
    )


def _percent(value: float) -> str:
    return labels.ABSENT if pd.isna(value) else as_gain(1 + value / 100)


def _alike(published: pd.DataFrame, row: Any) -> pd.DataFrame:
    original = papers.ORIGINALS.get(row.benchmark, row.benchmark)
    return published.query(
        "benchmark == @name and case == @case", local_dict={"name": original, "case": row.case}
    )


def _published_cores(row: Any) -> str:
    if row.benchmark == "hpcc":
        found = _alike(papers.table_of(tables.utilization, papers.UTILIZATION), row)
    else:
        found = _alike(papers.utilization_by_application().reset_index().assign(case=""), row)
    return "".join(f"{cores:.2f}" for cores in found["cores_used"])


def _published_speedup(row: Any) -> str:
    found = _alike(papers.table_of(tables.cnl_comparison, papers.CNL_COMPARISON), row)
    found = found[(found["ranks"] == row.ranks) & (found["ranks_per_node"] == row.ranks_per_node)]
    return "".join(f"{speedup:.2f}" for speedup in found["speedup"])


def _published_pages(row: Any) -> str:
    wanted = {"benchmark": row.benchmark, "case": row.case}
    in_mode = papers.quoted("small_page_performance", **wanted, ranks_per_node=row.ranks_per_node)
    return in_mode or papers.quoted("small_page_performance", **wanted, ranks_per_node=1)


def _published_gain(row: Any) -> str:
    if row.benchmark == "hpcc":
        return papers.quoted("ap_gain", benchmark="hpcc", case=row.case)
    return papers.quoted("ap_gain", benchmark="applications", ranks=row.ranks)
