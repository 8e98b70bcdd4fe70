"""netpipe's curves, and the few figures by which the 2005 paper describes each."""

import math

import numpy as np
import pandas as pd

from cnw.analysis import labels
from cnw.analysis.exhibits import Remark, Table, not_run
from cnw.analysis.labels import ABSENT, KIBIBYTE
from cnw.analysis.statistics import ORIGIN, SETTING, summarize
from cnw.results.catalogue import NETPIPE_DIRECTIONS, NETPIPE_TESTS
from cnw.results.schema import MODELLED_BANDWIDTH

TRANSPORT_NAMES = {"put": "Put", "get": "Get", "mpi": "MPI"}
PATTERN_NAMES = {"pingpong": "One way", "streaming": "Stream", "bidirectional": "Two ways"}
PAPER = "brightwell2005"
PAPERS_LIBRARIES = {"mpich1": "MPICH 1.2.6", "mpich2": "MPICH2"}

TEST = [*ORIGIN, *SETTING, "transport", "pattern"]
FIGURES = ["one_byte_us", "peak_mb_per_s", "peak_bytes", "half_bandwidth_bytes"]


def curves(rows: pd.DataFrame) -> pd.DataFrame:
    """Our medians, in order of size, with the columns `transport` and `pattern`."""
    summary = summarize(rows[(rows["benchmark"] == "netpipe") & rows["case"].isin(NETPIPE_TESTS)])
    return _with_test(summary).sort_values("message_bytes", kind="stable")


def modelled_bandwidth(rows: pd.DataFrame) -> float:
    """The machine file's MB/s in one direction, for the rows of one run. NaN by the wall clock."""
    return float(rows.loc[rows["metric"] == MODELLED_BANDWIDTH, "value"].min())


def half_bandwidth_size(sizes: "pd.Series[int]", rates: "pd.Series[float]") -> float:
    """Where a curve last rises through half its peak, between the sizes to either side.

    A change of protocol can take it back below half on its way up. NaN if it is never below.
    """
    half = rates.max() / 2
    below = np.flatnonzero(rates.iloc[: rates.argmax()] < half)
    if not len(below):
        return math.nan
    pair = slice(below[-1], below[-1] + 2)
    return float(np.interp(half, rates.iloc[pair], sizes.iloc[pair].astype(float)))


def figures(rows: pd.DataFrame) -> pd.DataFrame:
    """One row for each test on each kernel, from the rows of one run."""
    found = []
    for test, curve in curves(rows).groupby(TEST):
        rates = curve[curve["metric"] == "bandwidth"]
        if rates.empty:
            continue
        one_byte = curve[(curve["metric"] == "time") & (curve["message_bytes"] == 1)]
        peak = rates.nlargest(1, "value").iloc[0]
        half = half_bandwidth_size(rates["message_bytes"], rates["value"])
        found.append(
            [*test, one_byte["value"].median(), peak["value"], peak["message_bytes"], half]
        )
    table = pd.DataFrame(found, columns=[*TEST, *FIGURES])
    modelled = modelled_bandwidth(rows) * table["pattern"].map(NETPIPE_DIRECTIONS)
    return table.assign(
        modelled_mb_per_s=modelled, share_percent=100 * table["peak_mb_per_s"] / modelled
    )


def papers_figures(published: pd.DataFrame) -> pd.DataFrame:
    """What the paper gives of the same. Both its MPI libraries count as the transport mpi."""
    rows = _with_test(published.query("source == @PAPER and benchmark == 'netpipe'"))
    rows["library"] = rows["transport"].map(PAPERS_LIBRARIES).fillna("")
    rows["transport"] = rows["transport"].where(rows["library"] == "", "mpi")
    rows = rows.set_index([*TEST, "library"])
    times, rates, halves = (
        rows[rows["metric"] == metric] for metric in ("time", "bandwidth", "half_bandwidth_size")
    )
    columns = times["value"], rates["value"], rates["message_bytes"], halves["value"] * KIBIBYTE
    return pd.DataFrame(dict(zip(FIGURES, columns, strict=True))).reset_index()


def table(rows: pd.DataFrame, published: pd.DataFrame, name: str, title: str) -> Table | Remark:
    """A line for each transport on each kernel, with the paper's below ours."""
    ours = figures(rows)
    if ours.empty:
        return not_run("netpipe")
    ours = labels.by_kernel(ours.assign(library=""))
    data = pd.concat([ours, papers_figures(published)], ignore_index=True)
    data = data.sort_values(
        "transport", key=lambda names: names.map(list(TRANSPORT_NAMES).index), kind="stable"
    )
    keys = ["transport", "kind", "os", "portals", "library"]
    lines = data.drop_duplicates(keys)[keys].reset_index(drop=True)
    tests = {
        pattern: lines.merge(data[data["pattern"] == pattern], "left", keys)
        for pattern in PATTERN_NAMES
    }

    papers_names = ("Published, XT3 " + lines["library"]).str.strip()
    cells = {
        "By": lines["transport"].map(TRANSPORT_NAMES),
        "Kernel": labels.configurations(lines).where(lines["kind"] != "published", papers_names),
        "1 byte, us": _written(tests["pingpong"], "one_byte_us"),
    }
    for pattern, test in tests.items():
        shares = test["share_percent"].map(
            lambda share: "" if pd.isna(share) else f" ({share:.1f}%)"
        )
        cells[f"{PATTERN_NAMES[pattern]}, MB/s"] = _written(test, "peak_mb_per_s") + shares
    for pattern in ("pingpong", "streaming"):
        sizes = tests[pattern]["half_bandwidth_bytes"]
        cells[f"Half, {PATTERN_NAMES[pattern].lower()}"] = sizes.map(_kibibytes)
    note = f"Ours have {labels.sample_counts(curves(rows)['samples'].tolist())}"
    note = f"{note.partition(', with')[0]}. {_note(rows)}"
    return Table(name, title, pd.DataFrame(cells), data, note, stubs=2)


def _with_test(rows: pd.DataFrame) -> pd.DataFrame:
    parts = [case.partition("-") for case in rows["case"]]
    return rows.assign(transport=[part[0] for part in parts], pattern=[part[2] for part in parts])


def _written(test: pd.DataFrame, column: str) -> "pd.Series[str]":
    """The paper prints two decimals."""
    return pd.Series(
        f"{value:,.2f}" if kind == "published" and not pd.isna(value) else labels.number(value)
        for value, kind in zip(test[column], test["kind"], strict=True)
    )


def _kibibytes(size: float) -> str:
    return ABSENT if pd.isna(size) else f"{round(size / KIBIBYTE, 1):,g} KB"


def _note(rows: pd.DataFrame) -> str:
    largest = labels.size_name(rows["message_bytes"].max())
    note = f"Bandwidths are peaks: ours over sizes up to {largest}, and the paper's at 8 MB."
    if not math.isnan(modelled := modelled_bandwidth(rows)):
        note += f" In brackets is the share of the machine file's {modelled:,.0f} MB/s each way."
    return (
        f"{note} Half is the size from which half the peak is kept. The paper ran Catamount in GP,"
        " on the machine that `-S machine=xt3` models, whose costs are not fitted to its times."
    )
