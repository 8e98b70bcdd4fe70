"""A program's output as numbered lines, without what launchers and terminals add to them."""

import re
from typing import NamedTuple

from cnw.results.sheets import decode

LINE_END = re.compile(r"\r{0,2}\n|\r")
COLOUR = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
# yod's and Hydra's label, or Open MPI's tag or time. One precedes each write, not each line.
WRITE_LABEL = re.compile(r"\[\d+\](?: |$)|[^<]{0,100}<std(?:out|err)>:")
SRUN_LABEL = re.compile(r"\s*\d+:(?: |$)")


class Line(NamedTuple):
    number: int
    text: str
    ended: bool
    """False for a last line with no line end, which may have been cut."""


def split(data: bytes) -> list[Line]:
    *ended, rest = LINE_END.split(COLOUR.sub("", decode(data)).replace("\N{NO-BREAK SPACE}", " "))
    lines = [Line(number, _bare(text), True) for number, text in enumerate(ended, 1)]
    return [*lines, Line(len(lines) + 1, _bare(rest), False)] if rest.strip() else lines


def _bare(text: str) -> str:
    text = text.lstrip("\ufeff")
    if label := WRITE_LABEL.match(text):
        return text.replace(label[0], "").strip()
    if label := SRUN_LABEL.match(text):
        return text[label.end() :].strip()
    return text.strip()
