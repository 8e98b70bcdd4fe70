"""The Pallas curves and the noise plot. Each carries the kind of its figures in its title."""

from collections.abc import Sequence
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from cnw.analysis import labels
from cnw.analysis.exhibits import Plot, Remark, not_run
from cnw.analysis.statistics import summarize
from cnw.analysis.views import NS_PER_US

NS_PER_MS = 1e6
MS_PER_SECOND = 1e3
WIDTH_INCHES = 10.5
ROW_INCHES = 2.1
HEADING_INCHES = 1.0
SIZE_TICK_STEP = 16
NARROW_SPAN = 30
CROWDED_TRACE = 500

# Okabe and Ito's colours, which readers with any common colour blindness can tell apart.
STYLES: dict[str, dict[str, Any]] = {
    "CNW GP": {"color": "#0072b2", "marker": "o"},
    "CNW AP": {"color": "#009e73", "marker": "s"},
    "cnl": {"color": "#d55e00", "marker": "^"},
    "cnl-tuned": {"color": "#cc79a7", "marker": "D"},
}
OTHER_STYLE: dict[str, Any] = {"color": "#555555", "marker": "x"}


def pallas_curves(rows: pd.DataFrame, tests: Sequence[str], name: str, title: str) -> Plot | Remark:
    """Medians by message size, with their 95% intervals: a row a test, and a column a mode."""
    sized = rows[(rows["benchmark"] == "pallas") & (rows["message_bytes"] > 0)]
    summary = summarize(sized[sized["case"].isin(tests)])
    if summary.empty:
        return not_run("pallas")
    present = [test for test in tests if test in set(summary["case"])]
    modes = sorted(set(summary["ranks_per_node"]))

    figure, grid = _grid(len(present), len(modes), f"{title} [{labels.kinds(summary)}]", "row")
    for axes_row, test in zip(grid, present, strict=True):
        of_test = summary[summary["case"] == test]
        for axes, mode in zip(axes_row, modes, strict=True):
            _draw_curves(axes, of_test[of_test["ranks_per_node"] == mode])
        _log_values(axes_row[0], of_test["value"])
        axes_row[0].set_ylabel(_plain(f"{of_test['metric'].iloc[0]}, {of_test['unit'].iloc[0]}"))
    _size_ticks(grid[-1], int(summary["message_bytes"].max()))
    _legend(figure, labels.in_usual_order(labels.configurations(summary)))
    return Plot(name, title, figure)


def noise_plot(rows: pd.DataFrame, cases: Sequence[str], name: str, title: str) -> Plot | Remark:
    """Every detour of every rank, by when it came and how long it took. One seed stands for all."""
    selfish = rows[(rows["benchmark"] == "selfish") & rows["case"].isin(cases)]
    seeds = selfish["seed"].fillna(0)
    selfish = selfish[seeds == seeds.min()]
    if selfish.empty:
        return not_run("selfish")
    kernels = labels.configurations(selfish)
    columns = labels.in_usual_order(kernels)
    modes = sorted(set(selfish["ranks_per_node"]))

    figure, grid = _grid(len(modes), len(columns), f"{title} [{labels.kinds(selfish)}]", "all")
    for axes_row, mode in zip(grid, modes, strict=True):
        for axes, kernel in zip(axes_row, columns, strict=True):
            axes.set_title(_plain(f"{kernel}, {labels.mode_name(mode)}"), loc="left", size="medium")
            job = selfish[(kernels == kernel) & (selfish["ranks_per_node"] == mode)]
            _draw_detours(axes, job, STYLES.get(kernel, OTHER_STYLE)["color"])
        axes_row[0].set_ylabel("detour, us")

    lengths = selfish.loc[selfish["metric"] == "detour_length", "value"] / NS_PER_US
    grid[0][0].set_ylim(min([1, *lengths]) * 0.7, max([10, *lengths]) * 1.5)
    _log_values(grid[0][0], pd.Series(grid[0][0].get_ylim()))
    seconds = selfish.loc[selfish["metric"] == "duration", "value"].max()
    for axes in grid[-1]:
        axes.set(xlabel="time, ms", xlim=(0, seconds * MS_PER_SECOND))
    return Plot(name, title, figure)


def _grid(rows: int, columns: int, title: str, share_y: Any) -> tuple[Figure, Any]:
    figure = Figure((WIDTH_INCHES, HEADING_INCHES + ROW_INCHES * rows), layout="constrained")
    figure.suptitle(_plain(title), x=0.005, horizontalalignment="left", weight="bold")
    grid = figure.subplots(rows, columns, sharex=True, sharey=share_y, squeeze=False)
    for axes in grid.flat:
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(color="#e6e6e6", linewidth=0.6)
        axes.set_axisbelow(True)
        axes.tick_params(labelsize="small")
    return figure, grid


def _draw_curves(axes: Axes, summary: pd.DataFrame) -> None:
    if summary.empty:
        _say(axes, "not run")
        return
    first = next(summary.assign(message_bytes=None).itertuples())
    heading = f"{labels.mode_name(first.ranks_per_node)}: {labels.quantity_name(first)}"
    axes.set_title(_plain(heading), loc="left", size="medium")
    for kernel, unordered in summary.groupby(labels.configurations(summary)):
        curve = unordered.sort_values("message_bytes")
        sizes = curve["message_bytes"].astype(float)
        style = STYLES.get(str(kernel), OTHER_STYLE)
        axes.plot(sizes, curve["value"], linewidth=1.3, markersize=3, **style)
        axes.fill_between(
            sizes, curve["low"], curve["high"], color=style["color"], alpha=0.12, linewidth=0
        )


def _draw_detours(axes: Axes, job: pd.DataFrame, colour: str) -> None:
    trace = job[job["metric"] == "detour_length"]
    if trace.empty:
        _say(axes, "not run" if job.empty else "no detours")
        return
    starts = trace["start_ns"].astype(float) / NS_PER_MS
    area = 14 if len(trace) < CROWDED_TRACE else 3
    axes.scatter(starts, trace["value"] / NS_PER_US, area, colour, linewidths=0, rasterized=True)
    full = ", trace full" if job["note"].str.contains("trace full").any() else ""
    axes.set_title(f"{len(trace):,} detours{full}", loc="right", size="x-small", color="#555555")


def _log_values(axes: Axes, values: "pd.Series[float]") -> None:
    axes.set_yscale("log")
    narrow = values.max() < NARROW_SPAN * values.min()
    axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if narrow else (1,), numticks=12))
    axes.yaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,.10g}"))
    axes.yaxis.set_minor_formatter(NullFormatter())


def _size_ticks(bottom_row: Sequence[Axes], largest: int) -> None:
    powers = (SIZE_TICK_STEP**power for power in range(largest.bit_length()))
    ticks = [size for size in powers if size <= largest]
    for axes in bottom_row:
        axes.set_xscale("log", base=2)
        axes.set_xticks(ticks, [labels.size_name(size) for size in ticks])
        axes.set_xlabel("message size")


def _legend(figure: Figure, kernels: Sequence[str]) -> None:
    handles = [Line2D([], [], markersize=4, **STYLES.get(name, OTHER_STYLE)) for name in kernels]
    names = [_plain(name) for name in kernels]
    figure.legend(handles, names, loc="outside lower center", ncols=len(names), frameon=False)


def _say(axes: Axes, words: str) -> None:
    axes.text(0.5, 0.5, words, transform=axes.transAxes, ha="center", va="center", color="#555555")


def _plain(text: str) -> str:
    """Matplotlib would read what lies between dollar signs as mathematics."""
    return text.replace("$", r"\$")
