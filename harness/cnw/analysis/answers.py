"""The report's opening: how much of four cores is used, and how far CNW is ahead or behind."""

from typing import Any

import pandas as pd

from cnw.analysis import applications, labels, papers, tables, views
from cnw.analysis.exhibits import Remark
from cnw.analysis.grids import as_gain
from cnw.analysis.ratios import Verdict
from cnw.wording import counted

CORES_QUESTION = "How much of four cores does CNW use?"


def answers(rows: pd.DataFrame) -> list[Remark]:
    """From the proxies' rows, in GP. Each kind of figure gives its own answers."""
    proxies = applications.totals(rows).query("benchmark != 'hpcc' and portals == 'gp'")
    shares = tables.utilization(tables.usual_pages(applications.of_cnw(rows)))
    found = []
    for kind, of_kind in proxies.groupby("kind"):
        found += _cores_used(shares[(shares["kind"] == kind) & (shares["benchmark"] != "hpcc")])
        for _, pairs in tables.cnl_comparison(of_kind).groupby("linux"):
            found.append(_lead(pairs))
    return found or [Remark("The two answers need the proxies: `cnw matrix` runs them.")]


def _cores_used(table: pd.DataFrame) -> list[Remark]:
    if table.empty:
        return []
    if (table := table.dropna(subset="cores_used")).empty:
        return [Remark("That is not modelled: the run had no node model.", lead=CORES_QUESTION)]
    least, *_, most = _in_order(table, "cores_used")
    published = papers.utilization_by_application().drop("sppm")["cores_used"]
    words = (
        f"The median of {_proxies(table)} uses {table['cores_used'].median():.2f}, from "
        f"{least.cores_used:.2f} ({labels.benchmark_name(least.benchmark)}) to "
        f"{most.cores_used:.2f} ({labels.benchmark_name(most.benchmark)}) {_basis(table)}. "
        f"The applications of 2008 used {published.min():.2f} to {published.max():.2f} [published]."
    )
    if (table["kind"] == "simulated").any():
        words += " The section on fidelity shows how far the model can be trusted."
    elif table["machine"].str.startswith("qemu").any():
        words += " Emulated nodes share the host's memory bus even in SN, which hides contention."
    return [Remark(words, lead=CORES_QUESTION)]


def _lead(pairs: pd.DataFrame) -> Remark:
    worst, *_, best = _in_order(pairs, "speedup")
    mean = pairs["improvement_percent"].mean()
    words = (
        f"It is {abs(mean):.1f}% {'ahead' if mean >= 0 else 'behind'}, as the mean of "
        f"{counted(len(pairs), 'case')} of {_proxies(pairs)} {_basis(pairs)}. Its best is "
        f"{_case(best)}, and its worst {_case(worst)}. "
    )
    if pairs["speedup_low"].isna().any():
        ahead, behind = (pairs["speedup"] > 1).sum(), (pairs["speedup"] < 1).sum()
        words += f"It is ahead in {ahead} and behind in {behind}, any of which may be chance."
    else:
        counts = ((each, (pairs["verdict"] == each).sum()) for each in Verdict)
        words += f"The verdicts: {', '.join(f'{count} {each}' for each, count in counts)}."
    if worst.linux == "cnl":
        published = papers.table_of(tables.cnl_comparison, papers.CNL_COMPARISON)
        then = tables.applications(published)["improvement_percent"].mean()
        words += f" In 2008 it was {then:.1f}% ahead [published]."
    return Remark(words, lead=f"Is CNW ahead of {worst.linux}?")


def _in_order(table: pd.DataFrame, column: str) -> list[Any]:
    """With at least two ends."""
    rows = list(table.sort_values(column).itertuples())
    return [rows[0], *rows]


def _proxies(table: pd.DataFrame) -> str:
    count = table["benchmark"].nunique()
    return f"{count} {'proxy' if count == 1 else 'proxies'}"


def _basis(table: pd.DataFrame) -> str:
    return f"[{labels.kinds(table)}; n = {table['samples'].min()}]"


def _case(pair: Any) -> str:
    return (
        f"{as_gain(pair.speedup)} ({labels.benchmark_name(pair.benchmark)}, {views.layout(pair)})"
    )
