"""A reading and the user's labels as rows, with the columns of a run's measurements."""

import re
from collections.abc import Iterable
from dataclasses import fields

from cnw.errors import UsageError
from cnw.importers.reading import Reading, whole
from cnw.results import schema
from cnw.results.schema import Measurement, Row

FORMAT = 1
COLUMNS = (*schema.COLUMNS, "version", "import_format")
LABEL_NAME = re.compile(r"[a-z][a-z0-9_-]*")
FROM_THE_OUTPUT = {
    "table",
    "import_format",
    *(field.name for field in fields(Measurement) if field.name not in ("path", "note")),
}
DEFAULTS: Row = {"kind": "measured", "indicative": "no"}
DOUBT = "the output has problems"


def parse_labels(words: Iterable[str]) -> Row:
    labels: Row = {}
    for word in words:
        name, _, text = (part.strip() for part in word.partition("="))
        name = name.lower()
        if not LABEL_NAME.fullmatch(name) or not text or not text.isprintable():
            raise UsageError(f"a label is a word, = and a line of text, as os=linux; not {word!r}")
        if name in FROM_THE_OUTPUT:
            raise UsageError(f"no label can set {name}, which comes from the output")
        if name in labels:
            raise UsageError(f"the label {name} is given twice")
        if name in schema.CHOICES and text not in schema.CHOICES[name]:
            raise UsageError(f"{name} is {' or '.join(schema.CHOICES[name])}, not {text!r}")
        if name in schema.WHOLE_NUMBERS and whole(text) is None:
            raise UsageError(f"{name} is a whole number, not {text!r}")
        labels[name] = text
    return labels


def columns(labels: Row) -> list[str]:
    return list(dict.fromkeys([*COLUMNS, *labels]))


def of_reading(reading: Reading, file: str, labels: Row) -> list[Row]:
    """What the output tells prevails over a label, but for the benchmark's name."""
    benchmark = labels.get("benchmark", reading.benchmark)
    shared: Row = {**DEFAULTS, "source": file, "job": file, "import_format": FORMAT, **labels}
    shared |= _told({"ranks": reading.ranks, "version": reading.version})
    shared |= {"benchmark": benchmark, "table": benchmark}
    remarks = labels.get("note"), DOUBT if reading.problems else ""
    table = []
    for figure in reading.measurements:
        row = shared | _told(vars(figure))
        row["note"] = "; ".join(str(note) for note in (figure.note, *remarks) if note)
        table.append(row)
    return table


def _told(cells: Row) -> Row:
    return {column: cell for column, cell in cells.items() if cell not in (None, "")}
