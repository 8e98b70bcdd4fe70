"""What all the plots share: their grid, scales, colours and legend."""

from collections.abc import Sequence
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from cnw.analysis import labels

WIDTH_INCHES = 10.5
ROW_INCHES = 2.1
HEADING_INCHES = 1.0
SIZE_TICK_STEP = 16
NARROW_SPAN = 30

# Okabe and Ito's colours, which readers with any common colour blindness can tell apart.
STYLES: dict[str, dict[str, Any]] = {
    "CNW GP": {"color": "#0072b2", "marker": "o"},
    "CNW AP": {"color": "#009e73", "marker": "s"},
    "cnl": {"color": "#d55e00", "marker": "^"},
    "cnl-tuned": {"color": "#cc79a7", "marker": "D"},
}
COLOURS = ("#000000", "#e69f00", "#56b4e9", "#009e73", "#cc79a7", "#d55e00", "#0072b2")
MARKERS = "os^DvPX*"
OTHER_STYLE: dict[str, Any] = {"color": "#555555", "marker": "x"}


def panels(
    rows: int, columns: int, title: str, share_y: Any, row_inches: float = ROW_INCHES
) -> tuple[Figure, Any]:
    figure = Figure((WIDTH_INCHES, HEADING_INCHES + row_inches * rows), layout="constrained")
    figure.suptitle(plain(title), x=0.005, horizontalalignment="left", weight="bold", wrap=True)
    grid = figure.subplots(rows, columns, sharex=True, sharey=share_y, squeeze=False)
    for axes in grid.flat:
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(color="#e6e6e6", linewidth=0.6)
        axes.set_axisbelow(True)
        axes.tick_params(labelsize="small")
    return figure, grid


def style_of(line: str, lines: Sequence[str] = ()) -> dict[str, Any]:
    """A kernel always has its own. Other lines take one each, by their place among `lines`."""
    if line in STYLES or line not in lines:
        return STYLES.get(line, OTHER_STYLE)
    at = lines.index(line)
    return {
        "color": COLOURS[at % len(COLOURS)],
        "marker": MARKERS[at % len(MARKERS)],
        "linestyle": "--" if at % 2 else "-",
    }


def curve(
    axes: Axes, summary: pd.DataFrame, style: dict[str, Any], x: str = "message_bytes"
) -> None:
    """Medians that are in order of `x`, over a band for their intervals."""
    sizes = summary[x].astype(float)
    axes.plot(sizes, summary["value"], **{"linewidth": 1.3, "markersize": 3, **style})
    axes.fill_between(
        sizes, summary["low"], summary["high"], color=style["color"], alpha=0.12, linewidth=0
    )


def log_values(axes: Axes, values: "pd.Series[float]") -> None:
    axes.set_yscale("log")
    narrow = values.max() < NARROW_SPAN * values.min()
    axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if narrow else (1,), numticks=12))
    axes.yaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,.10g}"))
    axes.yaxis.set_minor_formatter(NullFormatter())


def size_ticks(bottom_row: Sequence[Axes], largest: int, step: int = SIZE_TICK_STEP) -> None:
    powers = (step**power for power in range(largest.bit_length()))
    ticks = [size for size in powers if size <= largest]
    for axes in bottom_row:
        axes.set_xscale("log", base=2)
        axes.set_xticks(ticks, [labels.size_name(size) for size in ticks])
        axes.set_xlabel("message size")


def legend(figure: Figure, kernels: Sequence[str]) -> None:
    handles = [Line2D([], [], markersize=4, **style_of(name, kernels)) for name in kernels]
    names = [plain(name) for name in kernels]
    figure.legend(
        handles, names, loc="outside lower center", ncols=min(len(names), 6), frameon=False
    )


def say(axes: Axes, words: str) -> None:
    axes.text(0.5, 0.5, words, transform=axes.transAxes, ha="center", va="center", color="#555555")


def plain(text: str) -> str:
    """Matplotlib would read what lies between dollar signs as mathematics."""
    return text.replace("$", r"\$")
