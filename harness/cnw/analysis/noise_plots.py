"""Noise as a scatter plot, as a distribution and as a spectrum."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from cnw.analysis import labels
from cnw.analysis.drawing import (
    OTHER_STYLE,
    STYLES,
    legend,
    log_values,
    panels,
    plain,
    say,
)
from cnw.analysis.exhibits import Plot, Remark, not_run
from cnw.analysis.spectrum import fundamental, spectra
from cnw.results.catalogue import QUIET_CASES
from cnw.units import MS_PER_SECOND, NS_PER_MS, NS_PER_US

FAINTEST_POWER = 1e-14
RAREST = 0.1
CROWDED_TRACE = 500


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

    figure, grid = panels(
        len(modes), len(columns), f"{title} [{labels.kinds(selfish)}] n = 1", "all"
    )
    for axes_row, mode in zip(grid, modes, strict=True):
        for axes, kernel in zip(axes_row, columns, strict=True):
            axes.set_title(plain(f"{kernel}, {labels.mode_name(mode)}"), loc="left", size="medium")
            job = selfish[(kernels == kernel) & (selfish["ranks_per_node"] == mode)]
            _draw_detours(axes, job, STYLES.get(kernel, OTHER_STYLE)["color"])
        axes_row[0].set_ylabel("detour, us")

    lengths = selfish.loc[selfish["metric"] == "detour_length", "value"] / NS_PER_US
    grid[0][0].set_ylim(min([1, *lengths]) * 0.7, max([10, *lengths]) * 1.5)
    log_values(grid[0][0], pd.Series(grid[0][0].get_ylim()))
    seconds = selfish.loc[selfish["metric"] == "duration", "value"].max()
    for axes in grid[-1]:
        axes.set(xlabel="time, ms", xlim=(0, seconds * MS_PER_SECOND))
    return Plot(name, title, figure, labels.runs_of(selfish))


def distribution_plot(rows: pd.DataFrame, name: str, title: str) -> Plot | Remark:
    """How often a core has a detour of at least each length, over all ranks and seeds."""
    quiet = rows[(rows["benchmark"] == "selfish") & rows["case"].isin(QUIET_CASES)]
    if quiet.empty:
        return not_run("selfish")
    modes = sorted(set(quiet["ranks_per_node"]))
    jobs = quiet.groupby(["os", "portals", "ranks_per_node"])["job"].nunique().min()
    lengths = quiet.loc[quiet["metric"] == "detour_length", "value"] / NS_PER_US
    shortest, longest = 0.7 * min([1, *lengths]), 1.5 * max([10, *lengths])
    commonest = 2 * max([100, *quiet.loc[quiet["metric"] == "detour_rate", "value"]])
    figure, grid = panels(1, len(modes), f"{title} [{labels.kinds(quiet)}] n = {jobs}", "all", 3)
    for axes, mode in zip(grid[0], modes, strict=True):
        _draw_distributions(axes, labels.by_kernel(quiet[quiet["ranks_per_node"] == mode]))
        axes.set_title(labels.mode_name(mode), loc="left", size="medium")
        axes.set(xlabel="length, us", xlim=(shortest, longest), ylim=(RAREST, commonest))
        axes.set(xscale="log", yscale="log")
        axes.xaxis.set_major_formatter("{x:g}")
        axes.yaxis.set_major_formatter("{x:g}")
    grid[0][0].set_ylabel("detours so long or longer,\na second on a core")
    legend(figure, labels.in_usual_order(labels.configurations(quiet)))
    return Plot(name, title, figure, labels.runs_of(quiet))


def spectrum_plot(rows: pd.DataFrame, name: str, title: str) -> Plot | Remark:
    """Of each core of ftq's fullest mode. One seed stands for all."""
    ftq = rows[rows["benchmark"] == "ftq"]
    seeds, modes = ftq["seed"].fillna(0), ftq["ranks_per_node"]
    data = spectra(ftq[(seeds == seeds.min()) & (modes == modes.max())])
    if data.empty:
        return not_run("ftq")
    silent = ftq.query("metric == 'disturbance_rate' and value == 0")[["source", "job", "rank"]]
    kernels = labels.configurations(data)
    columns, ranks = labels.in_usual_order(kernels), sorted(set(data["rank"]))
    figure, grid = panels(
        len(ranks), len(columns), f"{title} [{labels.kinds(data)}] n = 1", "all", 1.4
    )
    for axes_row, rank in zip(grid, ranks, strict=True):
        for axes, kernel in zip(axes_row, columns, strict=True):
            own = data[(kernels == kernel) & (data["rank"] == rank)]
            _draw_spectrum(axes, own, kernel, own.merge(silent).size > 0)
        axes_row[0].set_ylabel("power")
    for axes in grid[-1]:
        axes.set(xlabel="frequency, Hz", yscale="log")
    return Plot(name, title, figure, labels.runs_of(data))


def _draw_spectrum(axes: Axes, spectrum: pd.DataFrame, kernel: str, is_silent: bool) -> None:
    if spectrum.empty:
        say(axes, "not run")
        return
    axes.set_title(plain(f"{kernel}, core {spectrum['core'].iloc[0]}"), loc="left", size="medium")
    colour = STYLES.get(kernel, OTHER_STYLE)["color"]
    power = spectrum["power"].clip(lower=FAINTEST_POWER)
    axes.plot(spectrum["frequency_hz"], power, color="#bbbbbb" if is_silent else colour, lw=0.7)
    if is_silent:
        axes.set_title("only rounding", loc="right", size="x-small", color="#555555")
    elif (line := fundamental(spectrum)) and line > spectrum["frequency_hz"].min():
        axes.set_title(f"lowest line {line:,.0f} Hz", loc="right", size="x-small", color="#555555")


def _draw_distributions(axes: Axes, rows: pd.DataFrame) -> None:
    silent = []
    for kernel, own in rows.groupby(labels.configurations(rows), sort=False):
        lengths = np.sort(own.loc[own["metric"] == "detour_length", "value"] / NS_PER_US)
        seconds = own.loc[own["metric"] == "duration", "value"].sum()
        colour = STYLES.get(str(kernel), OTHER_STYLE)["color"]
        axes.step(lengths, np.arange(len(lengths), 0, -1) / seconds, color=colour, where="pre")
        silent += [] if len(lengths) else [str(kernel)]
    if silent:
        words = plain(f"no detours: {', '.join(silent)}")
        axes.set_title(words, loc="right", size="x-small", color="#555555")


def _draw_detours(axes: Axes, job: pd.DataFrame, colour: str) -> None:
    trace = job[job["metric"] == "detour_length"]
    if trace.empty:
        say(axes, "not run" if job.empty else "no detours")
        return
    starts = trace["start_ns"].astype(float) / NS_PER_MS
    area = 14 if len(trace) < CROWDED_TRACE else 3
    axes.scatter(starts, trace["value"] / NS_PER_US, area, colour, linewidths=0, rasterized=True)
    full = ", trace full" if job["note"].str.contains("trace full").any() else ""
    axes.set_title(f"{len(trace):,} detours{full}", loc="right", size="x-small", color="#555555")
