"""Lays the tables out for reading: every ratio stands beside the figures that it comes from."""

from collections.abc import Collection

import pandas as pd

from cnw.analysis import labels, tables
from cnw.analysis.exhibits import Remark, Table, not_run
from cnw.analysis.labels import ABSENT, KIBIBYTE
from cnw.analysis.statistics import ORIGIN, QUANTITY, summarize
from cnw.results.schema import BUSY_CASES, PALLAS_TESTS, STREAMS_KERNELS

NS_PER_US = 1000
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
    rows: pd.DataFrame, name: str, title: str, choice: Choice | None = None
) -> Table | Remark:
    """The CSV holds every test and size, whatever the choice."""
    data = tables.utilization(rows)
    shown = _chosen(data, choice)
    if shown.empty:
        return not_run("pallas/streams")
    cells = {
        "Test": [labels.quantity_name(row) for row in shown.itertuples()],
        "Kernel": labels.configurations(shown),
        "Unit": shown["unit"],
        **{mode.upper(): _figures(shown, mode) for mode in ("sn", "vn2", "vn4")},
        "Utilization": _formatted(shown["utilization_percent"], "{:.0f}%"),
        "Cores used": _formatted(shown["cores_used"], "{:.2f}"),
    }
    return Table(name, title, pd.DataFrame(cells), data, _csv_note(choice), stubs=3)


def side_by_side(
    rows: pd.DataFrame, name: str, title: str, choice: Choice | None = None
) -> Table | Remark:
    """Each kernel's median in each mode, and CNW's speed-up on each Linux."""
    summary = _chosen(summarize(tables.performance(rows)), choice)
    if summary.empty:
        return not_run("pallas/streams")
    data = tables.cnl_comparison(rows)
    keys = [*ORIGIN, *QUANTITY, "ranks", "ranks_per_node"]
    lines = summary.drop_duplicates(keys).sort_values(["ranks", "ranks_per_node"], kind="stable")
    lines = lines[[*keys, "path"]].reset_index(drop=True)

    cells = {
        "Mode": _modes(lines),
        "Test": pd.Series([labels.quantity_name(row) for row in lines.itertuples()]),
        "Unit": lines["unit"],
    }
    kernels = labels.configurations(summary)
    for kernel in labels.in_usual_order(kernels):
        cells[kernel] = _figures(lines.merge(summary[kernels == kernel], "left", keys), "value")
    for (linux, portals), pairs in data.groupby(["linux", "portals"], sort=False):
        heading = f"{str(portals).upper()}:{str(linux).removeprefix('cnl-')}"
        cells[heading] = _speedups(lines.merge(pairs, "left", keys))
    if data.empty:
        return Table(name, title, pd.DataFrame(cells), summary, stubs=3)
    return Table(name, title, pd.DataFrame(cells), data, _ratio_note(data, choice), stubs=3)


def noise(rows: pd.DataFrame, kind: str, name: str, title: str) -> Table | Remark:
    data = tables.noise(rows[rows["kind"] == kind])
    if data.empty:
        return not_run("selfish")
    data = labels.by_kernel(data).sort_values("ranks_per_node", kind="stable")
    cells = {
        "Mode": _modes(data),
        "Kernel": labels.configurations(data),
        "Interrupts/s": data["interrupts_per_s"].map(labels.number),
        "on worst core": data["most_interrupts_per_s"].map(labels.number),
        "Detours/s": data["detours_per_s"].map(labels.number),
        "Time lost, %": data["time_lost_percent"].map(labels.number),
        "Longest, us": (data["longest_detour_ns"] / NS_PER_US).map(labels.number),
        "Loop, ns": data["loop_ns"].map(labels.number),
    }
    if data["time_lost_low"].notna().any():
        bounds = (data[f"time_lost_{end}"].map(labels.number) for end in ("low", "high"))
        cells["Lost, 95% interval"] = next(bounds) + " to " + next(bounds)
    note = "Rates are means over the ranks' cores. Interrupts are the node's own count"
    note += "; detours by the wall clock include the host's." if kind == "measured" else "."
    return Table(name, title, pd.DataFrame(cells), data, note, stubs=2)


def noise_by_core(rows: pd.DataFrame, name: str, title: str) -> Table | Remark:
    data = tables.noise_by_core(rows)
    if data.empty:
        return not_run("selfish")
    data = labels.by_kernel(data).sort_values("case", ascending=False, kind="stable")
    keys = ["case", "os", "portals"]
    lines = data.drop_duplicates(keys)[keys].reset_index(drop=True)
    cells = {
        "Network": lines["case"].eq(BUSY_CASES[0]).map({True: "busy", False: "quiet"}),
        "Kernel": labels.configurations(lines),
    }
    for core, rates in data.groupby("core"):
        cells[f"Core {core}"] = lines.merge(rates, "left", keys)["value"].map(labels.number)
    note = "On a busy network, a rank on another node sends to every rank of this one."
    return Table(name, title, pd.DataFrame(cells), data, note, stubs=2)


def pause_loss(rows: pd.DataFrame, name: str, title: str) -> Table | Remark:
    data = tables.pause_loss(rows)
    if data.empty:
        return not_run("selfish/pallas/streams")
    data = labels.by_kernel(data)
    cells = {
        "Kernel": labels.configurations(data),
        "Jobs": data["jobs"].map(str),
        "Simulated, ms": data["simulated_ms"].map(labels.number),
        "Lost, ms": data["paused_ms"].map(labels.number),
        "Lost, %": data["percent"].map(labels.number),
        "in worst job": data["worst_job_percent"].map(labels.number),
    }
    note = (
        "A simulated core that spins on `pause` gives up the rest of its quantum. This is the sum "
        "over all cores, from each job's launch to its end, against the job's length."
    )
    return Table(name, title, pd.DataFrame(cells), data, note)


def _chosen(frame: pd.DataFrame, choice: Choice | None) -> pd.DataFrame:
    if choice is None:
        return frame
    sizes = frame["message_bytes"]
    parts = (
        frame[(frame["case"] == case) & (sizes.isna() if size is None else sizes == size)]
        for case, size in choice
    )
    return pd.concat(parts, ignore_index=True)


def _modes(frame: pd.DataFrame) -> "pd.Series[str]":
    modes = frame["ranks_per_node"].map(labels.mode_name)
    if frame["ranks"].nunique() > 1:
        return modes + frame["ranks"].map(", {} ranks".format)
    return modes


def _figures(frame: pd.DataFrame, column: str) -> "pd.Series[str]":
    return pd.Series(list(map(labels.figure, frame[column], frame["kind"])), frame.index)


def _formatted(values: "pd.Series[float]", pattern: str) -> "pd.Series[str]":
    return values.map(lambda value: ABSENT if pd.isna(value) else pattern.format(value))


def _speedups(pairs: pd.DataFrame) -> "pd.Series[str]":
    """The papers' small differences read best as the percentages that they print."""
    ratios = _formatted(pairs["speedup"], "{:.2f}")
    if (pairs["kind"] == "published").all():
        return ratios + _formatted(pairs["improvement_percent"], " ({:+.2f}%)").replace(ABSENT, "")
    return ratios.where(pairs["overlap"] != "yes", "~" + ratios)


def _ratio_note(data: pd.DataFrame, choice: Choice | None) -> str:
    note = "GP:cnl and the like are CNW's speed-up on that Linux: above 1, CNW is ahead."
    bounded = data[data["overlap"] != ""]
    simulated = bounded["kind"] == "simulated"
    if simulated.any():
        note += f" Simulated figures are medians of {_fewest(bounded[simulated])} seeds."
    if not simulated.all():
        note += (
            f" Measured figures are medians of {_fewest(bounded[~simulated])} or more samples from"
            " one job, and jobs differ from each other by more than their intervals show."
        )
    if len(bounded):
        note += " A ratio with ~ is inconclusive: the medians' 95% intervals overlap."
    return f"{note} {_csv_note(choice)}".strip()


def _fewest(pairs: pd.DataFrame) -> int:
    return int(min(pairs["samples_cnw"].min(), pairs["samples_linux"].min()))


def _csv_note(choice: Choice | None) -> str:
    return "" if choice is None else "The report's CSV has every test and size."
