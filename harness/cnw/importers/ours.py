"""The records of this project's own benchmarks."""

import re

from cnw.importers.lines import Line
from cnw.importers.reading import Findings, Format, Reading, quoted, whole
from cnw.results.output import read_output
from cnw.results.parsers import measurements
from cnw.results.schema import ResultsError

HEADER = re.compile(r"benchmark name=\S+.*")
NEGATIVE = re.compile(r"(?<!core)[=,]-\d")
PLACE = re.compile(r"line (\d+) of the output:? ")


def read(lines: list[Line], findings: Findings) -> Reading:
    first = HEADER.search(lines[0].text)
    assert first
    header = dict(word.partition("=")[::2] for word in first[0].split())
    records = [first[0], *(" ".join(line.text.split()) for line in lines[1:])]
    text = "\n" * (lines[0].number - 1) + "\n".join(records)
    try:
        found = measurements(read_output(text.encode()))
    except ResultsError as error:
        place = PLACE.match(str(error))
        line = lines[int(place[1]) - lines[0].number] if place else lines[-1]
        findings.report(line, PLACE.sub("", str(error)))
    else:
        if all(figure.value >= 0 for figure in found):
            findings.measurements += found
        else:
            line = next((line for line in lines if NEGATIVE.search(line.text)), lines[-1])
            findings.report(line, f"a figure is negative, so none is read: {quoted(line.text)}")
    version, ranks = header.get("format", ""), whole(header.get("ranks", ""))
    return findings.reading(lines[0], header["name"], version, ranks)


FORMAT = Format("CNW's benchmarks", HEADER, read)
