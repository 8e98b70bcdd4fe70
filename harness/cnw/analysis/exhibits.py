"""Tables, plots and remarks, as Jupyter, the report and the terminal show them."""

import html
import io
import textwrap
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import pandas as pd

from cnw.analysis.labels import kinds
from cnw.results.schema import BENCHMARKS
from cnw.results.sheets import to_csv

if TYPE_CHECKING:
    from matplotlib.figure import Figure

TERMINAL_COLUMNS = 100
COLUMN_GAP = "  "
RASTER_DPI = 150

# What Jupyter asks of an object that shows itself: content by media type, and metadata.
Bundle = tuple[dict[str, str], dict[str, Any]]


@dataclass(frozen=True)
class Table:
    name: str
    """Of its CSV file."""
    title: str
    cells: pd.DataFrame
    """Text, for the eye."""
    data: pd.DataFrame
    """Tidy and unrounded, with the columns `kind` and `indicative`."""
    note: str = ""
    stubs: int = 1
    """How many columns at the left name a row. The others hold figures."""

    def text(self) -> str:
        rows = [list(self.cells.columns), *self._rows()]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        rows.insert(1, ["-" * width for width in widths])
        lines = (
            COLUMN_GAP.join(
                cell.ljust(width) if column < self.stubs else cell.rjust(width)
                for column, (cell, width) in enumerate(zip(row, widths, strict=True))
            ).rstrip()
            for row in rows
        )
        heading = f"{self.title} [{kinds(self.data)}]"
        return "\n".join([heading, *lines, *textwrap.wrap(self.note, TERMINAL_COLUMNS)])

    def html(self) -> str:
        def row(cells: Iterable[str], tag: str) -> str:
            return "".join(
                f'<{tag} class="{"stub" if column < self.stubs else "figure"}">'
                f"{html.escape(cell)}</{tag}>"
                for column, cell in enumerate(cells)
            )

        body = "".join(
            f'<tr class="{"first" if cells[0] else "further"}">{row(cells, "td")}</tr>'
            for cells in self._rows()
        )
        return (
            f"<table><caption>{html.escape(self.title)} "
            f'<span class="kind">{html.escape(kinds(self.data))}</span></caption>'
            f"<thead><tr>{row(self.cells.columns, 'th')}</tr></thead><tbody>{body}</tbody></table>"
            f'<p class="note">{html.escape(self.note)}</p>'
        )

    def csv(self) -> str:
        rows = self.data.astype(object).itertuples(index=False)
        cells = ([None if pd.isna(cell) else cell for cell in row] for row in rows)
        return to_csv(list(self.data.columns), cells)

    def _rows(self) -> list[list[str]]:
        """The cells, with a first column that does not repeat itself."""
        rows = self.cells.assign(**{self.cells.columns[0]: _without_repeats(self.cells.iloc[:, 0])})
        return [list(row) for row in rows.itertuples(index=False)]

    def _repr_mimebundle_(self, **_: object) -> Bundle:
        content = {"text/plain": self.text(), "text/html": self.html(), "text/csv": self.csv()}
        return content, {"name": self.name}


@dataclass(frozen=True)
class Plot:
    name: str
    """Of its SVG file."""
    title: str
    figure: "Figure"

    def svg(self) -> str:
        text = io.StringIO()
        self.figure.savefig(text, format="svg", dpi=RASTER_DPI, metadata={"Date": None})
        return text.getvalue()

    def _repr_mimebundle_(self, **_: object) -> Bundle:
        return {"text/plain": self.title, "image/svg+xml": self.svg()}, {"name": self.name}


@dataclass(frozen=True)
class Remark:
    words: str
    warning: bool = False

    def text(self) -> str:
        return textwrap.fill(
            self.words, TERMINAL_COLUMNS, break_on_hyphens=False, break_long_words=False
        )

    def _repr_mimebundle_(self, **_: object) -> Bundle:
        style = "warning" if self.warning else "remark"
        page = f'<p class="{style}">{html.escape(self.words)}</p>'
        return {"text/plain": self.text(), "text/html": page}, {}


def not_run(check: str) -> Remark:
    compare = "`make compare` or " if set(check.split("/")) <= set(BENCHMARKS) else ""
    return Remark(f"No run of ours has this yet: run {compare}`reframe -r {check}`.")


def _without_repeats(column: "pd.Series[str]") -> "pd.Series[str]":
    return column.where(column != column.shift(), "")
