"""The Pallas curves and the noise plot. Each carries the kind of its figures in its title."""

from collections.abc import Sequence

import pandas as pd
from matplotlib.axes import Axes

from cnw.analysis import labels
from cnw.analysis.drawing import (
    OTHER_STYLE,
    STYLES,
    curve,
    legend,
    log_values,
    panels,
    plain,
    say,
    size_ticks,
)
from cnw.analysis.exhibits import Plot, Remark, not_run
from cnw.analysis.spectrum import fundamental, spectra
from cnw.analysis.statistics import summarize
from cnw.analysis.views import NS_PER_US

NS_PER_MS = 1e6
MS_PER_SECOND = 1e3
FAINTEST_POWER = 1e-14
CROWDED_TRACE = 500


def pallas_curves(rows: pd.DataFrame, tests: Sequence[str], name: str, title: str) -> Plot | Remark:
    """Medians by message size, with their 95% intervals: a row a test, and a column a mode."""
    sized = rows[(rows["benchmark"] == "pallas") & (rows["message_bytes"] > 0)]
    summary = summarize(sized[sized["case"].isin(tests)])
    if summary.empty:
        return not_run("pallas")
    present = [test for test in tests if test in set(summary["case"])]
    modes = sorted(set(summary["ranks_per_node"]))

    figure, grid = panels(len(present), len(modes), f"{title} [{labels.kinds(summary)}]", "row")
    for axes_row, test in zip(grid, present, strict=True):
        of_test = summary[summary["case"] == test]
        for axes, mode in zip(axes_row, modes, strict=True):
            _draw_curves(axes, of_test[of_test["ranks_per_node"] == mode])
        log_values(axes_row[0], of_test["value"])
        axes_row[0].set_ylabel(plain(f"{of_test['metric'].iloc[0]}, {of_test['unit'].iloc[0]}"))
    size_ticks(grid[-1], int(summary["message_bytes"].max()))
    legend(figure, labels.in_usual_order(labels.configurations(summary)))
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

    figure, grid = panels(len(modes), len(columns), f"{title} [{labels.kinds(selfish)}]", "all")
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
    return Plot(name, title, figure)


def spectrum_plot(rows: pd.DataFrame, name: str, title: str) -> Plot | Remark:
    """Of each core of ftq's fullest mode. One seed stands for all."""
    ftq = rows[rows["benchmark"] == "ftq"]
    seeds, modes = ftq["seed"].fillna(0), ftq["ranks_per_node"]
    data = spectra(ftq[(seeds == seeds.min()) & (modes == modes.max())])
    if data.empty:
        return not_run("ftq")
    kernels = labels.configurations(data)
    columns, ranks = labels.in_usual_order(kernels), sorted(set(data["rank"]))
    figure, grid = panels(len(ranks), len(columns), f"{title} [{labels.kinds(data)}]", "all", 1.4)
    for axes_row, rank in zip(grid, ranks, strict=True):
        for axes, kernel in zip(axes_row, columns, strict=True):
            _draw_spectrum(axes, data[(kernels == kernel) & (data["rank"] == rank)], kernel)
        axes_row[0].set_ylabel("power")
    for axes in grid[-1]:
        axes.set(xlabel="frequency, Hz", yscale="log")
    return Plot(name, title, figure)


def _draw_spectrum(axes: Axes, spectrum: pd.DataFrame, kernel: str) -> None:
    if spectrum.empty:
        say(axes, "not run")
        return
    axes.set_title(plain(f"{kernel}, core {spectrum['core'].iloc[0]}"), loc="left", size="medium")
    colour = STYLES.get(kernel, OTHER_STYLE)["color"]
    power = spectrum["power"].clip(lower=FAINTEST_POWER)
    axes.plot(spectrum["frequency_hz"], power, color=colour, linewidth=0.7)
    if line := fundamental(spectrum):
        axes.set_title(f"lowest line {line:,.0f} Hz", loc="right", size="x-small", color="#555555")


def _draw_curves(axes: Axes, summary: pd.DataFrame) -> None:
    if summary.empty:
        say(axes, "not run")
        return
    first = next(summary.assign(message_bytes=None).itertuples())
    heading = f"{labels.mode_name(first.ranks_per_node)}: {labels.quantity_name(first)}"
    axes.set_title(plain(heading), loc="left", size="medium")
    for kernel, unordered in summary.groupby(labels.configurations(summary)):
        curve(axes, unordered.sort_values("message_bytes"), str(kernel))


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
