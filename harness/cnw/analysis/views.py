"""The papers' two tables, laid out for reading. Each ratio stands beside its two figures."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

import pandas as pd

from cnw.analysis import cells, labels, tables
from cnw.analysis.exhibits import Remark, Table, not_run
from cnw.analysis.grids import Contrast, Label, as_gain, as_ratio, grid
from cnw.analysis.labels import KIBIBYTE
from cnw.analysis.statistics import summarize
from cnw.results.catalogue import PALLAS_TESTS, RANKS_PER_NODE, STREAMS_KERNELS

SMALL, LARGE = 4, 64 * KIBIBYTE

# A choice of tests, each with a message size or None, in the order in which they are shown.
Choice = Collection[tuple[str, int | None]]
HEADLINES: Choice = (
    ("pingpong", 0),
    ("pingpong", LARGE),
    ("barrier", None),
    ("allreduce", SMALL),
    ("alltoall", LARGE),
    ("triad", None),
)
EVERY_TEST: Choice = (
    *((test, size) for test in PALLAS_TESTS for size in (None, SMALL, LARGE)),
    *((kernel, None) for kernel in STREAMS_KERNELS),
)


def utilization(
    rows: pd.DataFrame,
    name: str,
    title: str,
    choice: Choice | None = None,
    beside: Mapping[str, Label] | None = None,
    check: str = "pallas/streams",
) -> Table | Remark:
    """The CSV holds every test and size, whatever the choice."""
    rows = tables.usual_pages(rows[rows["ranks"].isin([tables.CORES])])
    data = tables.utilization(rows)
    summary = _chosen(labels.by_kernel(summarize(tables.performance(rows))), choice)
    if data.empty or summary.empty:
        return not_run(check)
    stubs = {"Test": labels.quantity_name, "Kernel": labels.configuration, "Unit": unit}
    unless = unless_modelled(rows)
    contrasts = (
        Contrast("Utilization", "VN4", "SN", lambda share: f"{100 * share:.0f}%", unless),
        Contrast("Cores used", "VN4", "SN", lambda share: f"{tables.CORES * share:.2f}", unless),
    )
    order = list(RANKS_PER_NODE)
    table = grid(name, title, summary, stubs, mode, order, contrasts, beside, _csv_note(choice))
    return replace(table, data=data)


def side_by_side(
    rows: pd.DataFrame,
    name: str,
    title: str,
    choice: Choice | None = None,
    beside: Mapping[str, Label] | None = None,
    check: str = "pallas/streams",
) -> Table | Remark:
    """Each kernel's median in each mode, and CNW's speed-up on each Linux."""
    summary = _chosen(summarize(tables.usual_pages(tables.performance(rows))), choice)
    if summary.empty:
        return not_run(check)
    summary = summary.sort_values(["ranks", "ranks_per_node"], kind="stable")
    data = tables.cnl_comparison(rows)
    is_published = (summary["kind"] == "published").all()
    contrasts = [
        Contrast(
            f"{str(portals).upper() or 'CNW'}:{str(linux).removeprefix('cnl-')}",
            labels.configuration_of("cnw", str(portals)),
            str(linux),
            _as_printed if is_published else as_ratio,
        )
        for linux, portals in sorted(set(zip(data["linux"], data["portals"], strict=True)), key=_gp)
    ]
    stubs = {
        "Mode": layout if summary["ranks"].nunique() > 1 else mode,
        "Test": labels.quantity_name,
        "Unit": unit,
    }
    order = labels.in_usual_order(labels.configurations(summary))
    note = _ratio_note(data, choice) if len(data) else ""
    table = grid(name, title, summary, stubs, labels.configuration, order, contrasts, beside, note)
    return replace(table, data=data if len(data) else summary)


def unless_modelled(rows: pd.DataFrame) -> Label:
    """For a contrast that rests on contention for memory."""
    runs = tables.unmodelled_runs(rows)
    return lambda row: cells.NOT_MODELLED if row.source in runs else ""


def mode(row: Any) -> str:
    return labels.mode_name(row.ranks_per_node)


def layout(row: Any) -> str:
    ranks = f"{row.ranks:,} ranks"
    return ranks if pd.isna(row.ranks_per_node) else f"{mode(row)}, {ranks}"


def unit(row: Any) -> str:
    return str(row.unit)


def _gp(pair: tuple[str, str]) -> tuple[str, bool]:
    return pair[0], pair[1] != "gp"


def _chosen(frame: pd.DataFrame, choice: Choice | None) -> pd.DataFrame:
    if choice is None:
        return frame
    sizes = frame["message_bytes"]
    parts = (
        frame[(frame["case"] == case) & (sizes.isna() if size is None else sizes == size)]
        for case, size in choice
    )
    return pd.concat(parts, ignore_index=True)


def _as_printed(speedup: float) -> str:
    """The papers' small differences read best as the percentages that they print."""
    return f"{as_ratio(speedup)} ({as_gain(speedup)})"


def _ratio_note(data: pd.DataFrame, choice: Choice | None) -> str:
    note = "GP:cnl and the like are CNW's speed-up on that Linux: above 1, CNW is ahead."
    if ((data["kind"] == "measured") & data["speedup_low"].notna()).any():
        note += " A measured interval is of one job's samples, and jobs differ by more than that."
    return f"{note} {_csv_note(choice)}".strip()


def _csv_note(choice: Choice | None) -> str:
    return "" if choice is None else "The report's CSV has every test and size."
