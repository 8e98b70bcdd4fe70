"""Each figure that the papers derive, worked out again by the functions that serve our own runs."""

from collections.abc import Callable
from functools import cache
from typing import Any

import pandas as pd

from cnw.analysis import labels, papers, tables
from cnw.analysis.exhibits import Table
from cnw.results.reader import read_published

# The table whose measurements a passage speaks of.
TABLE_OF_TEXT = {
    "text-summary": "sec4.1.4",
    "text-1": "table1",
    "text-4.1.3": "sec4.1.3",
    "text-4.1.4": "sec4.1.4",
    "text-4.2.2": "sec4.1.3",
    "text-4.2.3": "sec5.2.1",
    "text-4.A": "table1",
    "text-4.C": "table4",
}
# The report's prose leaves out PARTISN, and its summary leaves out sPPM, from the range of cores.
LEFT_OUT = {"text-summary": ["sppm"], "text-4.1.3": ["sppm", "partisn"]}
# Of CAM's D grid, and the fewest of each that a rank needs (worley2007, section 4.1).
LATITUDES, LEVELS, FEWEST_A_RANK = 361, 26, 3
ALMOST = 0.9
PERCENT = 100


def recomputed() -> pd.DataFrame:
    """The rows of derived.csv whose inputs were printed, with our `value` and whether it `fits`."""
    figures = papers.derived().query("agrees != ''")
    values = [_one_of(_RULES[each.quantity](each), each) for each in _rows(figures)]
    fits = list(map(agrees, values, figures["printed"], figures["qualifier"]))
    return figures.assign(value=values, fits=fits)


def agrees(value: float, printed: str, qualifier: str) -> bool:
    if qualifier == "under":
        return value < float(printed)
    if qualifier == "almost":
        return ALMOST * float(printed) <= value <= float(printed)
    return round(value, len(printed.partition(".")[2])) == float(printed)


def errata() -> Table:
    figures = recomputed()
    data = figures[~figures["fits"]].drop(columns=["arithmetic", "recomputed", "agrees", "fits"])
    rows = _rows(data)
    cells = {
        "Paper": [row.source for row in rows],
        "Where": [row.table for row in rows],
        "Figure": [_name(row) for row in rows],
        "Why": [row.note or "rounding of the inputs" for row in rows],
        "Printed": [papers.in_words(row).removeprefix("to ") for row in rows],
        "Recomputed": [f"{row.value:.4g}{'%' * (row.unit == '%')}" for row in rows],
    }
    note = (
        f"The papers derive {len(papers.derived())} figures, and print the inputs of "
        f"{len(figures)}. These {len(data)} do not follow from those inputs; the others do."
    )
    labelled = data.assign(kind="published", indicative="no")
    return Table("errata", "Errata", pd.DataFrame(cells), labelled, note, stubs=4)


def _rows(frame: pd.DataFrame) -> list[Any]:
    return list(frame.itertuples())


def _name(row: Any) -> str:
    mode = row.ranks_per_node and labels.mode_name(int(row.ranks_per_node))
    ranks = row.ranks and f"{row.ranks} ranks"
    words = row.quantity.replace("_", " "), row.benchmark, row.case, ranks, mode
    return ", ".join(filter(None, words))


def _one_of(values: "pd.Series[float]", figure: Any) -> float:
    """A range gives its ends, and a bound the worst case. Otherwise several are for their mean."""
    if figure.qualifier == "range_low":
        return float(values.min())
    return float(values.max() if figure.qualifier in ("range_high", "under") else values.mean())


@cache
def _measured(source: str, table: str) -> pd.DataFrame:
    rows = papers.section(TABLE_OF_TEXT.get(table, table), source)
    return rows[~rows["note"].str.contains("not comparable|leave out")]


@cache
def _compared(source: str, table: str) -> pd.DataFrame:
    return tables.cnl_comparison(_measured(source, table))


@cache
def _packed(source: str, table: str) -> pd.DataFrame:
    return tables.utilization(_measured(source, table).query("os == 'cnw' and portals == 'gp'"))


def _matching(rows: pd.DataFrame, figure: Any, *columns: str) -> pd.DataFrame:
    for column in columns:
        if wanted := getattr(figure, column):
            rows = rows[rows[column].astype(str) == wanted]
    return rows


def _pairs(figure: Any) -> pd.DataFrame:
    pairs = _matching(_compared(figure.source, figure.table), figure, "ranks", "ranks_per_node")
    if figure.benchmark != "applications":
        return _matching(pairs, figure, "benchmark", "case")
    return tables.applications(pairs, only_ornl=figure.case == "ornl-four")


def _shares(figure: Any) -> "pd.Series[float]":
    """Of its performance in SN, what a benchmark keeps in the figure's mode."""
    cases = _packed(figure.source, figure.table)
    if figure.benchmark == "stream":
        cases = cases[cases["case"] == "stream"]
    elif figure.case == "all-six":
        cases = _matching(cases, figure, "benchmark")
    else:
        cases = _matching(cases, figure, "benchmark", "case")
    return cases["vn2_percent" if figure.ranks_per_node == "2" else "utilization_percent"] / PERCENT


def _cores_used(figure: Any) -> "pd.Series[float]":
    if figure.benchmark != "applications":
        return tables.CORES * _shares(figure)
    return papers.utilization_by_application().drop(LEFT_OUT[figure.table])["cores_used"]


def _upgrade(figure: Any) -> "pd.Series[float]":
    rows = _matching(papers.section("text-II-A", figure.source), figure, "benchmark", "case")
    values = rows.set_index("machine")["value"]
    return pd.Series([values["redstorm-dual"] / values["redstorm-single"]])


def _value(figure: Any, case: str, benchmark: str) -> "pd.Series[float]":
    rows = _matching(read_published(), figure, "source", "machine")
    return rows.loc[(rows["benchmark"] == benchmark) & (rows["case"] == case), "value"]


def _most_ranks(figure: Any) -> "pd.Series[float]":
    by_levels = LEVELS // FEWEST_A_RANK if figure.case == "d-grid-2d" else 1
    return pd.Series([LATITUDES // FEWEST_A_RANK * by_levels], dtype=float)


_RULES: dict[str, Callable[[Any], "pd.Series[float]"]] = {
    "cnw_over_cnl": lambda figure: _pairs(figure)["speedup"],
    "improvement": lambda figure: _pairs(figure)["improvement_percent"],
    "mean_improvement": lambda figure: _pairs(figure)["improvement_percent"],
    "utilization": lambda figure: PERCENT * _shares(figure),
    "cores_used": _cores_used,
    "extra_time": lambda figure: PERCENT * (1 / _shares(figure) - 1),
    "slowdown": lambda figure: 1 / _shares(figure),
    "mean_bandwidth_loss": lambda figure: PERCENT * (1 - _shares(figure)),
    "upgrade_ratio": _upgrade,
    "upgrade_gain": lambda figure: PERCENT * (_upgrade(figure) - 1),
    "share_of_peak": lambda figure: (
        PERCENT * _value(figure, "", "dgemm") / _value(figure, "core-peak", "specification").max()
    ),
    "max_ranks": _most_ranks,
    "total_bandwidth": lambda figure: 2 * _value(figure, "node-per-direction", "requirement"),
}
