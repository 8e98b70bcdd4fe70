"""The curves of `cnw project`, and the tables of its validation."""

import math
from collections.abc import Sequence
from statistics import fmean, stdev
from typing import Any

import pandas as pd
from matplotlib.axes import Axes

from cnw.analysis import cells, drawing, labels, papers
from cnw.analysis.exhibits import Plot, Remark, Table, not_run
from cnw.analysis.grids import as_gain, grid
from cnw.analysis.statistics import FEWEST_SAMPLES, summarize
from cnw.projection import validation
from cnw.projection.curves import BENCHMARK, NO_NOISE, OWN_NOISE
from cnw.projection.noise import Trace
from cnw.results.reader import Run
from cnw.units import NS_PER_SECOND, NS_PER_US

NOT_PROJECTED = Remark("Not projected yet: run `cnw project`, or `cnw matrix`.")
NORMAL_95 = 1.96
FIRST = "CNW GP"
PUBLISHED_STYLE: dict[str, Any] = {"color": "#000000", "marker": "*", "markersize": 11}
BARRIER_RANKS = (2, 16, 256, 4096)
BARRIER_HERTZ, BARRIER_LENGTH_NS, BARRIER_WORK_NS = 100, 250e3, 100e3
BARRIER_SAMPLED_RANKS = 1 << 18


def table(rows: pd.DataFrame) -> Table:
    summary = _summary(rows)
    stubs = {
        "Proxy": lambda row: labels.benchmark_name(row.proxy),
        "Kernel": labels.configuration,
        "Noise": lambda row: row.noise,
    }
    order = [f"{nodes:,}" for nodes in sorted(set(summary["ranks"]))]
    title = "Mean milliseconds of a proxy's timed steps, by the number of nodes"
    return grid(BENCHMARK, title, summary, stubs, lambda row: f"{row.ranks:,}", order)


def kernels(rows: pd.DataFrame) -> list[Plot | Table | Remark]:
    """Run times, and below them CNW's lead on each Linux, with the published points."""
    summary = _summary(rows).query("noise == @OWN_NOISE") if len(rows) else rows
    if summary.empty:
        return [NOT_PROJECTED]
    title = "Run time against machine size, in weak scaling and SN"
    proxies = list(dict.fromkeys(summary["proxy"]))
    figure, panels = drawing.panels(2, len(proxies), f"{title} {labels.basis(summary)}", False, 2.6)
    for above, below, proxy in zip(*panels, proxies, strict=True):
        own = summary[summary["proxy"] == proxy]
        lines = dict(list(own.groupby(labels.configurations(own))))
        above.set_title(f"{labels.benchmark_name(proxy)} proxy", loc="left", size="medium")
        for kernel, points in lines.items():
            drawing.curve(above, points, drawing.style_of(str(kernel)), "ranks")
            if FIRST in lines and str(kernel).startswith("cnl"):
                drawing.curve(
                    below, _excess(points, lines[FIRST]), drawing.style_of(str(kernel)), "ranks"
                )
        above.set_ylim(0, 1.1 * own["value"].max())
        _mark_published(below, proxy)
        _node_axis(below)
    panels[0][0].set_ylabel("time, ms")
    panels[1][0].set_ylabel(f"{FIRST}'s lead, %")
    drawing.legend(figure, labels.in_usual_order(labels.configurations(summary)))
    return [Plot("projection-curves", title, figure, labels.runs_of(summary)), table(rows)]


def noises(rows: pd.DataFrame) -> Plot | Remark:
    """On the first kernel that was given other noise than its own."""
    summary = _summary(rows) if len(rows) else rows.assign(noise="")
    if (others := summary[~summary["noise"].isin([OWN_NOISE, NO_NOISE])]).empty:
        return NOT_PROJECTED
    kernel = labels.configuration(next(others.itertuples()))
    summary = summary[labels.configurations(summary) == kernel]
    title = f"What noise adds to a silent {kernel}"
    proxies, names = (list(dict.fromkeys(others[each])) for each in ("proxy", "noise"))
    figure, (row,) = drawing.panels(1, len(proxies), f"{title} {labels.basis(summary)}", False, 2.8)
    for axes, proxy in zip(row, proxies, strict=True):
        lines = dict(list(summary[summary["proxy"] == proxy].groupby("noise")))
        for name in names:
            drawing.curve(
                axes, _excess(lines[name], lines[NO_NOISE]), drawing.style_of(name, names), "ranks"
            )
        axes.set_title(f"{labels.benchmark_name(proxy)} proxy", loc="left", size="medium")
        axes.set_ylim(bottom=0)
        _node_axis(axes)
    row[0].set_ylabel("time added, %")
    drawing.legend(figure, names)
    return Plot("projection-noises", title, figure, labels.runs_of(summary))


def barrier() -> Table:
    trace = Trace.periodic(BARRIER_HERTZ, BARRIER_LENGTH_NS)
    period = NS_PER_SECOND / BARRIER_HERTZ
    data = pd.DataFrame(
        {
            "ranks": ranks,
            "samples": (samples := BARRIER_SAMPLED_RANKS // ranks),
            "closed_form_us": validation.expected_barrier_delay(
                ranks, BARRIER_WORK_NS, period, BARRIER_LENGTH_NS
            )
            / NS_PER_US,
            "projected_us": validation.projected_barrier_delay(
                ranks, BARRIER_WORK_NS, trace, samples
            )
            / NS_PER_US,
        }
        for ranks in BARRIER_RANKS
    )
    shown = {
        "Ranks": data["ranks"].map("{:,}".format),
        "Samples": data["samples"].map("{:,}".format),
        "Closed form": data["closed_form_us"].map(labels.number),
        "Projected": data["projected_us"].map(labels.number),
        "Difference": (data["projected_us"] / data["closed_form_us"]).map(as_gain),
    }
    note = (
        f"The work is {BARRIER_WORK_NS / NS_PER_US:g} us, messages are free, and each rank loses "
        f"{BARRIER_LENGTH_NS / NS_PER_US:g} us {BARRIER_HERTZ} times a second."
    )
    title = "Mean microseconds that periodic noise adds before a barrier"
    data = data.assign(kind="projected", indicative="no")
    return Table("projection-barrier", title, pd.DataFrame(shown), data, note)


def trials(run: Run | None) -> Table | Remark:
    if run is None or (data := validation.trials(run)).empty:
        return not_run(validation.CHECK)
    lines: list[Any] = list(data.itertuples())
    shown = {
        "Proxy": cells.column(labels.benchmark_name(line.proxy) for line in lines),
        "Nodes": cells.column(str(line.nodes) for line in lines),
        "Noise": cells.column(line.noise for line in lines),
    }
    tallies = []
    for column, name, aim in (
        ("quiet", "run time", validation.TIME_AIM),
        ("added", "time added", validation.ADDED_AIM),
    ):
        errors = data[f"{column}_error"] = data[f"projected_{column}"] / data[column] - 1
        shown[name.capitalize()] = cells.column(_simulated(line, column) for line in lines)
        shown[f"Projected {name}"] = cells.column(map(labels.number, data[f"projected_{column}"]))
        shown[f"Error in {name}"] = cells.column(
            cells.Cell(as_gain(1 + each)).having(style="behind" * (abs(each) > aim))
            for each in errors
        )
        tallies.append(f"the {name} is within {aim:.0%} in {(errors.abs() <= aim).sum()}")
    note = (
        f"Of {len(lines)} cases, {', and '.join(tallies)}. Noise adds at most "
        f"{(data['added'] / data['quiet']).max():.0%}. The run time is that without noise. Times "
        f"with noise are means, of the jobs and of {validation.SAMPLES} projected samples."
    )
    title = "Exact-clock jobs on CNW, in ms, against their projections"
    return Table("projection-trials", title, pd.DataFrame(shown), data, note, stubs=3)


def _simulated(line: Any, column: str) -> cells.Cell:
    samples = line.samples if column == "added" else 1
    return cells.Cell(labels.number(getattr(line, column))).having(
        samples=samples, raw=(line.source, line.job)
    )


def _summary(rows: pd.DataFrame) -> pd.DataFrame:
    """With means and their intervals, since a median would hide noise that is rare."""
    summary = summarize(rows[rows["benchmark"] == BENCHMARK])
    means = summary["draws"].map(fmean)
    margins = summary["draws"].map(_margin)
    summary = summary.assign(value=means, low=means - margins, high=means + margins)
    parts = summary["case"].str.partition("/")
    return summary.assign(proxy=parts[0], noise=parts[2])


def _margin(draws: Sequence[float]) -> float:
    if len(draws) < FEWEST_SAMPLES:
        return math.nan
    return NORMAL_95 * stdev(draws) / math.sqrt(len(draws))


def _excess(points: pd.DataFrame, base: pd.DataFrame) -> pd.DataFrame:
    """In per cent of the base's mean at each size."""
    means = points["ranks"].map(base.set_index("ranks")["value"]).astype(float)
    return points.assign(
        **{each: 100 * (points[each] / means - 1) for each in ("value", "low", "high")}
    )


def _mark_published(axes: Axes, proxy: str) -> None:
    derived = papers.derived()
    points = derived.query(
        "table == 'text-4.B' and quantity == 'improvement' and benchmark == @proxy"
    )
    for nodes, lead in zip(points["ranks"].astype(int), points["printed"], strict=True):
        axes.plot(nodes, float(lead), **PUBLISHED_STYLE)
        words = f"Red Storm, {lead}% [published]"
        axes.annotate(
            words,
            (nodes, float(lead)),
            (-6, -10),
            textcoords="offset points",
            ha="right",
            va="center",
            size="small",
        )
    axes.axhline(0, color="#999999", linewidth=0.6)
    axes.margins(y=0.1)


def _node_axis(axes: Axes) -> None:
    axes.set(xscale="log", xlabel="nodes")
    axes.xaxis.set_major_formatter(lambda nodes, _: f"{nodes:,.0f}")
