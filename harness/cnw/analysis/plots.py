"""Curves of medians. Each plot carries the kind of its figures in its title."""

import math
from collections.abc import Sequence
from itertools import zip_longest

import pandas as pd
from matplotlib.axes import Axes

from cnw.analysis import labels
from cnw.analysis.drawing import (
    curve,
    legend,
    log_values,
    panels,
    plain,
    say,
    size_ticks,
    style_of,
)
from cnw.analysis.exhibits import Plot, Remark, not_run
from cnw.analysis.statistics import summarize

MOST_COLUMNS = 4


def line_plot(
    summary: pd.DataFrame, name: str, title: str, x: str, y: str, is_logarithmic: bool = False
) -> Plot:
    """From rows of `summarize` that also have `x`, and the names of their `panel` and `line`."""
    names, lines = list(dict.fromkeys(summary["panel"])), list(dict.fromkeys(summary["line"]))
    columns = min(len(names), MOST_COLUMNS)
    heading = f"{title} {labels.basis(summary)}"
    figure, grid = panels(math.ceil(len(names) / columns), columns, heading, "all", 2.4)
    for axes, panel in zip_longest(grid.flat, names):
        axes.set_title(plain(panel or ""), loc="left", size="medium")
        axes.set_visible(panel is not None)
        for line, points in summary[summary["panel"] == panel].groupby("line"):
            at = lines.index(line)  # Earlier markers are larger, so that no line hides another.
            layer = {"markersize": max(3, 2 + 1.3 * (len(lines) - at)), "zorder": 2 + at}
            curve(axes, points.sort_values("x"), style_of(str(line), lines) | layer, "x")
    if is_logarithmic:
        log_values(grid[0][0], summary["value"])
    else:
        grid[0][0].set_ylim(bottom=0, top=1.1 * summary["value"].max())
    if x == "message size":
        size_ticks(grid[-1], int(summary["x"].max()), 32)
    else:
        ticks = sorted(set(summary["x"]))
        for axes in grid[-1]:
            axes.set(xscale="log", xlabel=x)
            axes.set_xticks(ticks, map(str, ticks))
            axes.set_xticks([], minor=True)
    for row in grid:
        row[0].set_ylabel(y)
    legend(figure, lines)
    return Plot(name, title, figure, labels.runs_of(summary))


def pallas_curves(
    rows: pd.DataFrame, tests: Sequence[str], name: str, title: str, check: str = "pallas"
) -> Plot | Remark:
    """Medians by message size, with their 95% intervals: a row a test, and a column a mode."""
    sized = rows[rows["benchmark"].str.startswith("pallas") & (rows["message_bytes"] > 0)]
    summary = summarize(sized[sized["case"].isin(tests)].assign(benchmark="pallas"))
    if summary.empty:
        return not_run(check)
    present = [test for test in tests if test in set(summary["case"])]
    modes = sorted(set(summary["ranks_per_node"]))

    figure, grid = panels(len(present), len(modes), f"{title} {labels.basis(summary)}", "row")
    for axes_row, test in zip(grid, present, strict=True):
        of_test = summary[summary["case"] == test]
        for axes, mode in zip(axes_row, modes, strict=True):
            _draw_curves(axes, of_test[of_test["ranks_per_node"] == mode])
        log_values(axes_row[0], of_test["value"])
        axes_row[0].set_ylabel(plain(f"{of_test['metric'].iloc[0]}, {of_test['unit'].iloc[0]}"))
    size_ticks(grid[-1], int(summary["message_bytes"].max()))
    legend(figure, labels.in_usual_order(labels.configurations(summary)))
    return Plot(name, title, figure, labels.runs_of(summary))


def _draw_curves(axes: Axes, summary: pd.DataFrame) -> None:
    if summary.empty:
        say(axes, "not run")
        return
    first = next(summary.assign(message_bytes=None).itertuples())
    heading = f"{labels.mode_name(first.ranks_per_node)}: {labels.quantity_name(first)}"
    axes.set_title(plain(heading), loc="left", size="medium")
    for kernel, unordered in summary.groupby(labels.configurations(summary)):
        curve(axes, unordered.sort_values("message_bytes"), style_of(str(kernel)))
