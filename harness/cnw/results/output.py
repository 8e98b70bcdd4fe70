"""The benchmarks' output: one record a line, as `kind key=value ...`."""

import math
from collections.abc import Collection
from dataclasses import dataclass

from cnw.results.schema import ResultsError

FORMAT = 1
SHOWN_CHARACTERS = 60


@dataclass(frozen=True)
class Record:
    line: int
    kind: str
    fields: dict[str, str]

    def text(self, key: str) -> str:
        if key not in self.fields:
            raise ResultsError(f"line {self.line} of the output has no {key}")
        return self.fields[key]

    def choice(self, key: str, known: Collection[str]) -> str:
        if (text := self.text(key)) not in known:
            raise ResultsError(f"line {self.line} of the output: there is no {key} {text!r}")
        return text

    def numbers(self, key: str) -> list[float]:
        text = self.text(key)
        try:
            values = [float(word) for word in text.split(",")]
        except ValueError:
            values = [math.nan]
        if not all(math.isfinite(value) for value in values):
            shown = text if len(text) <= SHOWN_CHARACTERS else f"{text[:SHOWN_CHARACTERS]}..."
            raise ResultsError(f"line {self.line} of the output: {key}={shown!r} is not a number")
        return values

    def positive(self, key: str) -> list[float]:
        values = self.numbers(key)
        if min(values) <= 0:
            raise ResultsError(f"line {self.line} of the output: {key} is not positive")
        return values

    def number(self, key: str) -> float:
        return self.numbers(key)[0]

    def whole(self, key: str) -> int:
        return round(self.number(key))

    def core(self) -> int | None:
        """None where the benchmark could not tell."""
        return core if (core := self.whole("core")) >= 0 else None


@dataclass(frozen=True)
class Output:
    """What a benchmark printed, from its header to a verdict that its data were right."""

    header: Record
    records: list[Record]

    @property
    def benchmark(self) -> str:
        return self.header.text("name")

    def all(self, kind: str) -> list[Record]:
        return [record for record in self.records if record.kind == kind]

    def sweep(self, first: str, last: str, factor: int) -> list[int]:
        """The sizes that two of the header's options call for."""
        sizes = [self.header.whole(first)]
        while sizes[-1] < sizes[-1] * factor <= self.header.whole(last):
            sizes.append(sizes[-1] * factor)
        return sizes


def read_output(data: bytes) -> Output:
    """Read one benchmark's standard output. Lines that are not its records are passed over."""
    lines = data.decode("utf-8-sig", errors="replace").splitlines()
    records = [record for number, line in enumerate(lines, 1) if (record := _record(number, line))]
    headers = [record for record in records if record.kind == "benchmark"]
    if len(headers) != 1:
        raise ResultsError(f"the output has {len(headers)} 'benchmark' lines, and should have one")

    output = Output(headers[0], records)
    if (found := output.header.whole("format")) != FORMAT:
        raise ResultsError(f"the output has format {found}, and this version reads {FORMAT}")
    verdicts = [record.text("check") for record in output.all("end")]
    if not verdicts:
        raise ResultsError(f"the output of {output.benchmark} stops before its 'end' line")
    if verdicts != ["passed"]:
        raise ResultsError(f"{output.benchmark} found its own data wrong")
    return output


def _record(number: int, line: str) -> Record | None:
    words = line.split()
    if len(words) < 2 or not all("=" in word for word in words[1:]):
        return None
    pairs = (word.partition("=") for word in words[1:])
    return Record(number, words[0], {key: value for key, _, value in pairs})
