"""The node model's figures beside the published ones: its calibration, and its predictions."""

from collections.abc import Iterator, Mapping, Sequence
from statistics import median
from typing import Any, NamedTuple

import pandas as pd

from cnw.analysis import applications, cells, labels, pallas, papers, ratios, tables, views
from cnw.analysis.exhibits import Remark, Table, not_run
from cnw.analysis.grids import as_gain, as_share
from cnw.analysis.statistics import summarize
from cnw.results.catalogue import COMPUTE_BOUND, HPCC_TESTS, MEMORY_BOUND, PALLAS_OF_PAPERS, PROXIES

HPCC = "hpcc_large"
CHECKS = (HPCC, "oscost", *pallas.CHECKS, *PROXIES)
AIM = 0.2
PALLAS_SIZES = (4, 1024, 64 * labels.KIBIBYTE)
PALLAS_COLUMNS = {
    "cnl": "CNL's columns of Pallas",
    "CNW AP": "The accelerated columns of Pallas: a changed design",
    "CNW GP": "CNW's generic columns of Pallas",
}


class Line(NamedTuple):
    stubs: Mapping[str, str]
    row: Any
    """Of `summarize`: the job that ours is from."""
    shown: cells.Cell
    ours: float
    published: float
    published_text: str

    @property
    def error(self) -> float:
        return self.ours / self.published - 1


def calibration(rows: pd.DataFrame) -> Table | Remark:
    ours = _summary(rows, (HPCC, "oscost", "pallas")).query("os == 'cnw' and portals == 'gp'")
    ours = tables.usual_pages(ours)
    published = pd.concat([papers.section(papers.UTILIZATION), papers.section(papers.PALLAS)])
    published = published.query("os == 'cnw' and portals == 'gp' and ranks == 4")
    lines = []
    for row in ours.sort_values(["benchmark", "ranks_per_node"]).itertuples():
        same = published[published["ranks_per_node"] == row.ranks_per_node]
        if (row.benchmark, row.case) == (HPCC, "stream") and row.metric == "bandwidth":
            name, then = f"HPCC's STREAM in {views.mode(row)}", same.query("case == 'stream'")
        elif row.benchmark == "oscost" and row.case in ("null-trap", "interrupt"):
            name = str(row.case).replace("-", " ").capitalize()
            then = papers.section("text-3.3", "brightwell2005").query("case == @row.case")
        elif row.case == "pingpong" and _size(row) == 0 and row.ranks_per_node == 1:
            name, then = (
                "PingPong 0 B in SN",
                same.query("case == 'pingpong' and message_bytes == 0"),
            )
        else:
            continue
        lines.append(_plain({"Figure": name, "Unit": views.unit(row)}, row, then["value"].item()))
    note = "These agree by construction, and so are no evidence for the model."
    title = "What the model is calibrated on"
    return _table("fidelity-calibration", title, lines, note, rows, (HPCC, "oscost", "pallas"))


def hpcc(rows: pd.DataFrame) -> Table | Remark:
    ours = _summary(rows, [HPCC])
    ours = ours[ours["metric"].isin(["rate", "bandwidth"])]
    found: dict[Any, Any] = {
        (row.case, row.ranks_per_node, row.pages): row for row in ours.itertuples()
    }
    then = papers.table_of(tables.utilization, papers.UTILIZATION).query("benchmark == 'hpcc'")
    published = {
        ("VN4 to SN", 4, "2m"): dict(zip(then["case"], then["utilization_percent"], strict=True)),
        ("Small pages to large", 1, "4k"): {
            test: float(papers.quoted("small_page_performance", benchmark="hpcc", case=test)[:-1])
            for test in HPCC_TESTS
        },
    }
    lines = [
        _share({"Ratio": name, "Test": labels.benchmark_name(test)}, *pair, percents[test])
        for (name, *setting), percents in published.items()
        for test in HPCC_TESTS
        if None not in (pair := (found.get((test, *setting)), found.get((test, 1, "2m"))))
    ]
    note = "STREAM's VN4 to SN follows from the calibration. The others are predictions."
    return _table("fidelity-hpcc", "HPCC's ratios", lines, note, rows, [HPCC])


def pallas_column(rows: pd.DataFrame, kernel: str) -> Table | Remark:
    """At three sizes, in each of the report's layouts."""
    lines = []
    for test in PALLAS_OF_PAPERS:
        ours = summarize(pallas.of_test(tables.modelled(rows), test).assign(path=""))
        then = papers.section(papers.PALLAS).query("case == @test")
        values = pallas.by_line(then[labels.configurations(then) == kernel])
        for row in sorted(ours.itertuples(), key=lambda row: (_size(row), *pallas.line(row))):
            is_shown = _size(row) in (-1, *PALLAS_SIZES) and labels.configuration(row) == kernel
            if is_shown and pallas.line(row) in values:
                name = labels.quantity_name(row)
                stubs = {"Test": name, "Mode": views.layout(row), "Unit": views.unit(row)}
                lines.append(_plain(stubs, row, values[pallas.line(row)]))
    name = f"fidelity-pallas-{kernel.split()[-1].lower()}"
    return _table(name, PALLAS_COLUMNS[kernel], lines, "", rows, pallas.CHECKS)


def utilization(rows: pd.DataFrame) -> list[Table | Remark]:
    lines = list(_utilizations(rows))
    note = "A proxy has its application's method, and not its code, its input or its size."
    title = "Utilization: VN4's rate over SN's"
    table = _table("fidelity-utilization", title, lines, note, rows, PROXIES)
    return [table, *_order({line.row.benchmark: line.ours for line in lines})]


def _utilizations(rows: pd.DataFrame) -> Iterator[Line]:
    totals = applications.totals(tables.modelled(rows))
    ours = summarize(
        totals.query("os == 'cnw' and portals == 'gp' and pages == '2m' and ranks == 4")
    )
    found = {(row.benchmark, row.ranks_per_node): row for row in ours.itertuples()}
    published = papers.utilization_by_application()["utilization_percent"]
    for proxy in sorted(
        PROXIES, key=lambda each: published.get(papers.ORIGINALS.get(each, each), 0)
    ):
        then = published.get(papers.ORIGINALS.get(proxy, proxy))
        if then and (proxy, 1) in found and (proxy, 4) in found:
            stubs = {"Proxy": labels.benchmark_name(proxy)}
            yield _share(stubs, found[proxy, 4], found[proxy, 1], then)


def _order(percents: Mapping[str, float]) -> list[Remark]:
    if not percents.keys() >= {*MEMORY_BOUND, *COMPUTE_BOUND}:
        return []
    lowest = min(COMPUTE_BOUND, key=percents.__getitem__)
    above = [
        labels.benchmark_name(each) for each in MEMORY_BOUND if percents[each] >= percents[lowest]
    ]
    aim = "The aim is that PARTISN, S3D, CTH and SAGE lie below LSMS, VH1 and sPPM."
    if not above:
        return [Remark(f"{aim} They do.")]
    return [
        Remark(
            f"{aim} It is missed: {labels.benchmark_name(lowest)} is below {', '.join(above)}.",
            True,
        )
    ]


def _summary(rows: pd.DataFrame, checks: Sequence[str]) -> pd.DataFrame:
    own = tables.performance(tables.modelled(rows))
    return summarize(own[own["benchmark"].isin(checks)])


def _size(row: Any) -> int:
    return pallas.line(row)[-1]


def _plain(stubs: Mapping[str, str], row: Any, published: float) -> Line:
    return Line(stubs, row, cells.of_figure(row), row.value, published, f"{published:,g}")


def _share(stubs: Mapping[str, str], first: Any, second: Any, percent: float) -> Line:
    ratio = ratios.between(first, second)
    shown = cells.of_ratio(ratio, first, second, as_share).having(style="")
    return Line(stubs, first, shown, 100 * ratio.value, percent, f"{percent:.1f}%")


def _table(
    name: str,
    title: str,
    lines: Sequence[Line],
    note: str,
    rows: pd.DataFrame,
    checks: Sequence[str],
) -> Table | Remark:
    if not lines:
        runs = set(rows.loc[rows["benchmark"].isin(checks), "source"])
        if runs & tables.unmodelled_runs(rows):
            return Remark(f"{title}: {cells.NOT_MODELLED}, since its run had no node model.")
        if runs and not runs & set(tables.modelled(rows)["source"]):
            return Remark(f"{title}: this needs a run by the exact clock, and the latest was not.")
        return not_run("proxies" if checks == PROXIES else "/".join(checks))
    shown = {stub: cells.column(line.stubs[stub] for line in lines) for stub in lines[0].stubs}
    shown["Ours"] = cells.column(line.shown for line in lines)
    shown["Published"] = cells.column(
        cells.Cell(line.published_text).having(style="published") for line in lines
    )
    shown["Difference"] = cells.column(
        cells.Cell(as_gain(1 + line.error)).having(style="behind" if abs(line.error) > AIM else "")
        for line in lines
    )
    data = pd.DataFrame(
        {**line.stubs, "ours": line.ours, "published": line.published, "error": line.error}
        | {column: getattr(line.row, column) for column in ("source", "job", "kind", "indicative")}
        for line in lines
    )
    errors = [abs(line.error) for line in lines]
    tally = (
        f"{sum(error <= AIM for error in errors)} of {len(errors)} are within {AIM:.0%} of the "
        f"published figure, and the median is {median(errors):.1%} away."
    )
    return Table(
        name, title, pd.DataFrame(shown), data, f"{tally} {note}".strip(), len(lines[0].stubs)
    )
