"""The four plots of the 2005 paper, with a panel for each transport and a curve for each kernel."""

import math

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import StrMethodFormatter

from cnw.analysis import drawing, labels, netpipe
from cnw.analysis.exhibits import Plot, Remark, not_run
from cnw.analysis.labels import KIBIBYTE
from cnw.results.catalogue import NETPIPE_DIRECTIONS

ROW_INCHES = 2.8
HEADROOM = 1.12
LATENCY_BYTES = KIBIBYTE
LATENCY_TICK_STEP = 4
BANDWIDTH_TICK_STEP = 32
MARKER_SPACING = 0.16
"""Of a panel's diagonal. The kernels' markers take turns, so that no curve hides another."""
GREY = "#555555"

BANDWIDTH_PLOTS = {
    "pingpong": ("netpipe-one-way", "One-way bandwidth"),
    "streaming": ("netpipe-streaming", "Streaming bandwidth"),
    "bidirectional": ("netpipe-two-way", "Two-way bandwidth"),
}


def plots(rows: pd.DataFrame) -> list[Plot | Remark]:
    """Latency, and then each pattern's bandwidth, from the rows of one run."""
    curves = netpipe.curves(rows)
    if curves.empty:
        return [not_run("netpipe")]
    small = curves.query("pattern == 'pingpong' and message_bytes <= @LATENCY_BYTES")
    times = small[small["metric"] == "time"]
    found = [_plot(times, "netpipe-latency", "Latency", LATENCY_TICK_STEP)]
    for pattern, (name, title) in BANDWIDTH_PLOTS.items():
        rates = curves[(curves["pattern"] == pattern) & (curves["metric"] == "bandwidth")]
        limit = netpipe.modelled_bandwidth(rows) * NETPIPE_DIRECTIONS[pattern]
        found.append(_plot(rates, name, title, BANDWIDTH_TICK_STEP, limit))
    return found


def _plot(
    curves: pd.DataFrame, name: str, title: str, tick_step: int, limit: float = math.nan
) -> Plot | Remark:
    if curves.empty:
        return Remark(f"{title}: the run has none of the tests or sizes for this plot.")
    heading = f"{title} between two nodes {labels.basis(curves)}"
    figure, (row,) = drawing.panels(1, len(netpipe.TRANSPORT_NAMES), heading, "all", ROW_INCHES)
    kernels = labels.in_usual_order(labels.configurations(curves))
    for axes, (transport, words) in zip(row, netpipe.TRANSPORT_NAMES.items(), strict=True):
        axes.set_title(words, loc="left", size="medium")
        _draw_kernels(axes, curves[curves["transport"] == transport], kernels)
        if not math.isnan(limit):
            _draw_limit(axes, limit)

    row[0].set_ylim(0, HEADROOM * pd.Series([limit, *curves["value"]]).max())
    row[0].set_ylabel(drawing.plain(f"{curves['metric'].iloc[0]}, {curves['unit'].iloc[0]}"))
    row[0].yaxis.set_major_formatter(StrMethodFormatter("{x:,g}"))
    drawing.size_ticks(row, int(curves["message_bytes"].max()), tick_step)
    drawing.legend(figure, kernels)
    return Plot(name, title, figure, labels.runs_of(curves))


def _draw_kernels(axes: Axes, curves: pd.DataFrame, kernels: list[str]) -> None:
    if curves.empty:
        drawing.say(axes, "not run")
    for turn, kernel in enumerate(kernels):
        markers = (MARKER_SPACING * turn / len(kernels), MARKER_SPACING)
        curve = curves[labels.configurations(curves) == kernel]
        if len(curve):
            marks = {"markevery": markers if len(curve) > 1 else None}
            drawing.curve(axes, curve, drawing.style_of(kernel) | marks)


def _draw_limit(axes: Axes, limit: float) -> None:
    axes.axhline(limit, color=GREY, linewidth=0.8, linestyle="--")
    axes.annotate(
        f"machine file: {limit:,.0f}",
        (0, limit),
        xycoords=("axes fraction", "data"),
        xytext=(4, 3),
        textcoords="offset points",
        size="small",
        color=GREY,
    )
