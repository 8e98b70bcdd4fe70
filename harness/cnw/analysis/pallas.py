"""The 2008 report's tables of the Pallas tests, with ours in the same lines."""

from typing import Any

import pandas as pd

from cnw.analysis import labels, papers, tables, views
from cnw.analysis.exhibits import Remark, Table
from cnw.analysis.grids import Label
from cnw.results.catalogue import PALLAS_COLLECTIVES

SIZES = (0, 4, 1024, 64 * labels.KIBIBYTE, 4 * labels.KIBIBYTE**2)
CHECKS = ("pallas", "pallas16")


def of_test(rows: pd.DataFrame, test: str) -> pd.DataFrame:
    """The report has Sendrecv as a bandwidth, and so has this."""
    ours = rows[rows["benchmark"].isin(CHECKS) & (rows["case"] == test)].assign(benchmark="pallas")
    if test != "sendrecv":
        return ours
    sent = ours[ours["message_bytes"] > 0]
    rates = 2 * sent["message_bytes"].astype(float) / sent["value"]
    return sent.assign(value=rates, metric="bandwidth", unit="MB/s", better="higher")


def table(rows: pd.DataFrame, test: str) -> Table | Remark:
    """At a few sizes, in every layout."""
    sizes = [size for size in (None, *SIZES) if size != 0 or test not in PALLAS_COLLECTIVES]
    published = papers.section(papers.PALLAS).query("case == @test")
    kernels = labels.configurations(published)
    beside = {
        f"{kernel} in 2008": _printed(tables.usual_pages(published[kernels == kernel]))
        for kernel in labels.in_usual_order(kernels)
    }
    choice = [(test, size) for size in sizes]
    name, title = f"pallas-{test}", labels.case_name(test)
    return views.side_by_side(of_test(rows, test), name, title, choice, beside, "/".join(CHECKS))


def _printed(published: pd.DataFrame) -> Label:
    values = by_line(published)
    return lambda row: f"{values[line(row)]:,g}" if line(row) in values else ""


def by_line(published: pd.DataFrame) -> dict[tuple[int, int, int], Any]:
    return {line(row): row.value for row in published.itertuples()}


def line(row: Any) -> tuple[int, int, int]:
    return row.ranks, row.ranks_per_node, -1 if pd.isna(row.message_bytes) else row.message_bytes
