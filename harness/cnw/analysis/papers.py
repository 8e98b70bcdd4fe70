"""Picks the Sandia report's tables out of the published data, and sets them by what it prints."""

import pandas as pd

from cnw.analysis import tables
from cnw.analysis.exhibits import Table
from cnw.analysis.labels import benchmark_name, mode_name
from cnw.results.folders import PUBLISHED
from cnw.results.reader import read_published

REPORT = "sandia2008"
UTILIZATION, CNL_COMPARISON, PALLAS = "sec4.1.3", "sec4.1.4", "sec5.2.1"
ORNL_APPLICATIONS = ("gtc", "lsms", "pop", "s3d")

# The report's summary does not name its cases. These are the ones that fit (erratum 9).
SUMMARY_CASES = {"cth": "shaped4", "pop": "tmpfs"}


def section(table: str) -> pd.DataFrame:
    rows = read_published()
    return rows[(rows["source"] == REPORT) & (rows["table"] == table)]


def printed(table: str) -> pd.DataFrame:
    """The figures that a section derives, as text with the digits that it prints."""
    figures = pd.read_csv(PUBLISHED / "derived.csv", dtype=str, keep_default_na=False)
    return figures[(figures["source"] == REPORT) & (figures["table"] == table)]


def utilization_summary() -> Table:
    """The summary of section 4.1.3. PARTISN's row is the mean of its six cases."""
    cases = tables.utilization(section(UTILIZATION))
    chosen = cases["benchmark"].map(SUMMARY_CASES).fillna(cases["case"]) == cases["case"]
    recomputed = cases[chosen].groupby("benchmark")[["utilization_percent", "cores_used"]].mean()
    figures = printed(UTILIZATION).pivot(index="benchmark", columns="quantity", values="printed")
    data = recomputed.join(figures.add_prefix("printed_"), how="inner").reset_index()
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


def mean_improvements() -> Table:
    """The arithmetic means of percentages that section 4.1.4 quotes, for each of its modes."""
    pairs = tables.cnl_comparison(section(CNL_COMPARISON))
    applications = pairs[pairs["benchmark"] != "hpcc"]
    ornl = applications[applications["benchmark"].isin(ORNL_APPLICATIONS)]
    keys = ["ranks", "ranks_per_node"]
    means = {
        "all_percent": applications.groupby(keys)["improvement_percent"].mean(),
        "ornl_percent": ornl.groupby(keys)["improvement_percent"].mean(),
    }
    data = pd.DataFrame(means).reset_index()
    cells = {
        "Mode": data["ranks_per_node"].map(mode_name) + ", " + data["ranks"].map("{} ranks".format),
        "All ten applications": data["all_percent"].map("{:+.1f}%".format),
        "GTC, LSMS, POP and S3D": data["ornl_percent"].map("{:+.1f}%".format),
    }
    return Table(
        "published-mean-improvement",
        "CNW's mean improvement on CNL in 2008",
        pd.DataFrame(cells),
        data.assign(kind="published", indicative="no"),
        "The report prints about 7% and 1.3%, which are the means for 16 ranks (erratum 16).",
    )
