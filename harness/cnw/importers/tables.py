"""The rows of a table of numbers, among other programs' messages."""

import re
from dataclasses import dataclass

from cnw.importers.lines import Line
from cnw.importers.reading import Findings, quoted

NUMERIC = re.compile(r"[-+]?(?:[0-9][0-9.,]*(?:e[-+]?[0-9]+)?|nan|inf)", re.IGNORECASE)


def is_row(line: Line) -> bool:
    """A sentence may begin with a number too, but does not go on with one."""
    words = line.text.split()[:2]
    return bool(words and NUMERIC.fullmatch(words[0]) and NUMERIC.match(words[-1]))


@dataclass
class Table:
    findings: Findings
    width: int
    rows: int = 0
    last_cell: str = ""

    def cells(self, line: Line) -> list[str] | None:
        """Return the row's cells, or None with a report if they are not all there."""
        cells = line.text.split()
        self.rows += 1
        if not line.ended and (len(cells) < self.width or not self._is_whole(cells[-1])):
            self.findings.report(line, "the output is truncated within this row")
            return None
        if len(cells) != self.width:
            counts = f"{len(cells)} cells in place of {self.width}"
            self.findings.report(line, f"a row has {counts}: {quoted(line.text)}")
            return None
        self.last_cell = cells[-1]
        return cells

    def _is_whole(self, cell: str) -> bool:
        """Editors drop a last line end. A cut leaves fewer decimals than the row above has."""
        decimals = len(self.last_cell.partition(".")[2])
        if not decimals:
            return cell == self.last_cell
        return len(cell.partition(".")[2]) == decimals
