"""What the papers measured and what they printed, to set beside our figures."""

from collections.abc import Callable
from functools import cache
from typing import Any

import pandas as pd

from cnw.analysis import tables
from cnw.analysis.exhibits import Table
from cnw.analysis.labels import benchmark_name
from cnw.results.folders import PUBLISHED
from cnw.results.reader import read_published

REPORT = "sandia2008"
UTILIZATION, CNL_COMPARISON, PALLAS = "sec4.1.3", "sec4.1.4", "sec5.2.1"
# The original of each proxy that has another name.
ORIGINALS = {"pronto": "pronto3d"}

# The report's summary does not name its cases. These are the ones that fit (erratum 9).
SUMMARY_CASES = {"cth": "shaped4", "pop": "tmpfs"}
QUALIFIERS = {"": "", "range_low": "", "range_high": "to "}


def section(table: str, source: str = REPORT) -> pd.DataFrame:
    rows = read_published()
    return rows[(rows["source"] == source) & (rows["table"] == table)]


@cache
def derived() -> pd.DataFrame:
    """Every figure that the papers derive, as text with the digits that they print."""
    return pd.read_csv(PUBLISHED / "derived.csv", dtype=str, keep_default_na=False)


@cache
def table_of(function: Callable[[pd.DataFrame], pd.DataFrame], table: str) -> pd.DataFrame:
    """What one of our table functions makes of a section."""
    return function(section(table))


def printed(table: str) -> pd.DataFrame:
    figures = derived()
    return figures[(figures["source"] == REPORT) & (figures["table"] == table)]


def quoted(quantity: str, **wanted: Any) -> str:
    """Such as "97% to 99%", or nothing. A paper that names no ranks or mode speaks for any."""
    figures = derived()[derived()["quantity"] == quantity]
    for column, value in wanted.items():
        text = ORIGINALS.get(str(value), str(value))
        is_open = column in ("ranks", "ranks_per_node")
        figures = figures[(figures[column] == text) | (is_open & (figures[column] == ""))]
    return " ".join(map(in_words, figures.itertuples()))


def in_words(figure: Any) -> str:
    qualifier = QUALIFIERS.get(figure.qualifier, f"{figure.qualifier.replace('_', ' ')} ")
    return f"{qualifier}{figure.printed}{'%' if figure.unit == '%' else ''}"


@cache
def utilization_by_application() -> pd.DataFrame:
    """As the summary of section 4.1.3 has it. PARTISN's row is the mean of its six cases."""
    cases = tables.utilization(section(UTILIZATION).query("benchmark != 'hpcc'"))
    chosen = cases["benchmark"].map(SUMMARY_CASES).fillna(cases["case"]) == cases["case"]
    return cases[chosen].groupby("benchmark")[["utilization_percent", "cores_used"]].mean()


def utilization_summary() -> Table:
    figures = printed(UTILIZATION).pivot(index="benchmark", columns="quantity", values="printed")
    data = utilization_by_application().join(figures.add_prefix("printed_"), how="inner")
    data = data.reset_index()
    cells = {
        "Application": data["benchmark"].map(benchmark_name),
        "Utilization": data["utilization_percent"].map("{:.0f}%".format),
        "Cores used": data["cores_used"].map("{:.2f}".format),
        "Printed utilization": data["printed_utilization"] + "%",
        "Printed cores used": data["printed_cores_used"],
    }
    return Table(
        "published-utilization-summary",
        "Cores effectively used in 2008",
        pd.DataFrame(cells),
        data.assign(kind="published", indicative="no"),
        "The report's 2.84 for CTH is four times its rounded 71% (erratum 10).",
    )
