"""Writes docs/man/*.1: the prose of each NAME.1.in, around the options that the command prints."""

import contextlib
import io
import os
import re
import subprocess
from collections.abc import Iterator
from unittest.mock import patch

from cnw import cli, compilers, paths

FOLDER = paths.SOURCE / "docs" / "man"
PLACE = "@OPTIONS@\n"
# Their options are those of the programs that they run.
PASSERS = {
    **{name: f"Options are {each.program}'s." for name, each in compilers.COMPILERS.items()},
    "reframe": "Options are ReFrame's. A bare word such as selfish/pallas selects those checks.",
}


def pages() -> dict[str, str]:
    options = {"yod.1": _yod_options(), "cnw.1": _cnw_commands()}
    return {
        name: (FOLDER / f"{name}.in").read_text().replace(PLACE, "".join(lines))
        for name, lines in options.items()
    }


def _yod_options() -> Iterator[str]:
    usage = subprocess.check_output([paths.YOD, "-help"], text=True)
    for name, value, words in re.findall(r"^  (-\S+) +([A-Z=]+ )? *(.*)", usage, re.MULTILINE):
        yield _entry(f"{name} {value}", words)


def _cnw_commands() -> Iterator[str]:
    for name, summary in re.findall(r"^    (\S+)\s+(.*)", _help(), re.MULTILINE):
        yield f".SS cnw {_roff(name)}\n{_roff(summary[0].upper() + summary[1:])}.\n"
        if name in PASSERS:
            yield f"{_roff(PASSERS[name])}\n"
            continue
        usage, _, rest = _help(name).removeprefix("usage: ").partition("\n\n")
        for line in usage.splitlines():
            yield f".PP\n.B {_roff(line.strip())}\n"
        for option, words in re.findall(r"^  (\S.*?)(?: {2,}(\S.*))?$", rest, re.MULTILINE):
            if "--help" not in option:
                yield _entry(re.sub(r" \S+, ", ", ", option), words)  # as from Python 3.13


def _help(*command: str) -> str:
    """With no line wrapped."""
    with (
        patch.dict(os.environ, COLUMNS="10000"),
        contextlib.redirect_stdout(io.StringIO()) as text,
        contextlib.suppress(SystemExit),
    ):
        cli.main([*command, "--help"])
    return re.sub(r"\n {6,}(?=[^ c])|\n {10,}", "  ", text.getvalue())


def _entry(option: str, words: str) -> str:
    return f".TP\n.B {_roff(option.strip())}\n\\&{_roff(words)}\n"


def _roff(text: str) -> str:
    return text.replace("\\", "\\e").replace("-", "\\-").replace('"', "\\(dq")


if __name__ == "__main__":
    for file, page in pages().items():
        (FOLDER / file).write_text(page)
