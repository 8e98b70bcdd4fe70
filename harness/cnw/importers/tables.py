"""The rows of a table of numbers, among other programs' messages."""

import re
from dataclasses import dataclass

from cnw.importers.lines import Line
from cnw.importers.reading import Findings, quoted

NUMERIC = re.compile(r"[-+]?(?:[0-9][0-9.,]*(?:e[-+]?[0-9]+)?|nan|inf)", re.IGNORECASE)
FIXED_POINT = re.compile(r"[0-9]+(?:\.([0-9]*))?")
END_OF_ROW = re.compile(r"[0-9]\s{2,}[0-9]+\.[0-9]{2,}(?:\s+(?:Pass|Fail))?$")


def is_row(line: Line) -> bool:
    """Also true of a row that a message has run into. A sentence may begin with a number."""
    words = line.text.split()[:2]
    if not words or words[0].startswith("#"):
        return False
    begins = NUMERIC.fullmatch(words[0]) and NUMERIC.match(words[-1])
    return bool(begins or END_OF_ROW.search(line.text))


def product_fits(product: float, *factors: tuple[float, float]) -> bool:
    """Tell whether printed factors, each with the error of its rounding, can have this product."""
    least = most = 1.0
    for factor, error in factors:
        least *= max(factor - error, 0)
        most *= factor + error
    return least <= product <= most


@dataclass
class Table:
    findings: Findings
    width: int
    decimals: int = 0
    """Those of the last column. A cell with fewer has been cut."""
    last_cell: str = ""

    def cells(self, line: Line) -> list[str] | None:
        """Return the row's cells, or None with a report if they are not all there."""
        cells = line.text.split()
        if len(cells) != self.width and line.ended:
            counts = f"{len(cells)} cells in place of {self.width}"
            self.findings.report(line, f"a row has {counts}: {quoted(line.text)}")
            return None
        if len(cells) != self.width or self._is_cut(cells[-1], line.ended):
            self.findings.report(line, f"a row is truncated: {quoted(line.text)}")
            return None
        self.last_cell = cells[-1]
        return cells

    def _is_cut(self, cell: str, ended: bool) -> bool:
        """The line end cannot tell: editors drop the last, and appended output supplies one."""
        if not self.decimals or not (number := FIXED_POINT.fullmatch(cell)):
            return not ended and cell != self.last_cell
        decimals = len(number[1] or "")
        self.decimals = max(self.decimals, decimals)
        return decimals < self.decimals
