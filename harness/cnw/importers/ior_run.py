"""What IOR's text and its JSON both tell, with the figures still as they were printed."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from cnw.importers.lines import Line
from cnw.importers.reading import whole

OPERATIONS = ("write", "read")
SIZE = re.compile(r"(\d{1,12}) (bytes|KiB|MiB|GiB)")
BYTES = {"bytes": 1, "KiB": 2**10, "MiB": 2**20, "GiB": 2**30}


class Result(NamedTuple):
    operation: str
    iteration: int | None
    cells: dict[str, tuple[Line, str]]
    """By metric."""


@dataclass
class Test:
    line: Line
    options: dict[str, str] = field(default_factory=dict)
    iterations: list[Result] = field(default_factory=list)
    summaries: list[Result] = field(default_factory=list)
    lists_iterations: bool = False
    summarised_transfer: str = ""

    @property
    def ranks(self) -> int | None:
        tasks = self.options.get("tasks") or self.options.get("clients", "")
        return whole(tasks.partition(" ")[0])

    @property
    def transfer_bytes(self) -> int | None:
        """The options round a size that is no whole number of their unit."""
        size = SIZE.fullmatch(self.options.get("xfersize", ""))
        return whole(self.summarised_transfer) or (int(size[1]) * BYTES[size[2]] if size else None)


@dataclass
class Run:
    version: str
    tests: list[Test] = field(default_factory=list)
    finished: bool = False

    def summarise(self, number: str, summary: Result, transfer: str) -> None:
        """A summary that names no test is the latest's."""
        index = whole(number)
        test = self.tests[index if index is not None and index < len(self.tests) else -1]
        test.summaries.append(summary)
        test.summarised_transfer = transfer
