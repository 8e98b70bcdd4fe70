"""Tables, plots and remarks, as Jupyter, the report and the terminal show them."""

import html
import io
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import pandas as pd

from cnw.analysis import markup
from cnw.analysis.cells import Cell
from cnw.analysis.labels import kinds, runs_of, sample_counts
from cnw.results.catalogue import BENCHMARKS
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
    """Of its files."""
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
        return "\n".join([heading, *lines, *textwrap.wrap(self._whole_note(), TERMINAL_COLUMNS)])

    def html(self) -> str:
        return markup.as_html(*self._parts())

    def markdown(self) -> str:
        return markup.as_markdown(*self._parts())

    def latex(self) -> str:
        return markup.as_latex(*self._parts())

    def csv(self) -> str:
        data = self.data.loc[:, ~self.data.columns.str.startswith("draws")]
        rows = data.astype(object).itertuples(index=False)
        cells = ([None if pd.isna(cell) else cell for cell in row] for row in rows)
        return to_csv(list(data.columns), cells)

    def _parts(self) -> tuple[str, str, list[list[str]], int, str]:
        rows = [list(self.cells.columns), *self._rows()]
        return self.title, kinds(self.data), rows, self.stubs, self._whole_note()

    def _whole_note(self) -> str:
        figures = (cell for row in self._rows() for cell in row if isinstance(cell, Cell))
        counts = sample_counts([cell.samples for cell in figures if cell.samples])
        return f"{counts}. {self.note}".removeprefix(". ").strip()

    def _rows(self) -> list[list[str]]:
        """The cells, with a first column that does not repeat itself."""
        rows = self.cells.to_numpy(dtype=object).tolist()
        names = [row[0] for row in rows]
        return [
            ["" if name == above else name, *row[1:]]
            for above, name, row in zip([None, *names], names, rows, strict=False)
        ]

    def _repr_mimebundle_(self, **_: object) -> Bundle:
        content = {"text/plain": self.text(), "text/html": self.html()}
        files = {"csv": self.csv(), "md": self.markdown(), "tex": self.latex()}
        return content, {"name": self.name, "files": files, "runs": runs_of(self.data)}


@dataclass(frozen=True)
class Plot:
    name: str
    """Of its SVG file."""
    title: str
    figure: "Figure"
    runs: Sequence[str] = ()
    """Whose raw output it shows."""

    def svg(self) -> str:
        text = io.StringIO()
        self.figure.savefig(text, format="svg", dpi=RASTER_DPI, metadata={"Date": None})
        return text.getvalue()

    def _repr_mimebundle_(self, **_: object) -> Bundle:
        about = {"name": self.name, "runs": list(self.runs)}
        return {"text/plain": self.title, "image/svg+xml": self.svg()}, about


@dataclass(frozen=True)
class Remark:
    words: str
    warning: bool = False
    lead: str = ""
    """The question that it answers."""

    def text(self) -> str:
        return textwrap.fill(
            f"{self.lead} {self.words}".strip(),
            TERMINAL_COLUMNS,
            break_on_hyphens=False,
            break_long_words=False,
        )

    def _repr_mimebundle_(self, **_: object) -> Bundle:
        style = "warning" if self.warning else "answer" if self.lead else "remark"
        lead = f"<strong>{html.escape(self.lead)}</strong> " if self.lead else ""
        page = f'<p class="{style}">{lead}{html.escape(self.words)}</p>'
        return {"text/plain": self.text(), "text/html": page}, {}


def not_run(check: str) -> Remark:
    whole = "survey" if set(check.split("/")) <= set(BENCHMARKS) else "matrix"
    return Remark(f"Not run yet: run `cnw {whole}` or `cnw reframe -r {check}`.")
