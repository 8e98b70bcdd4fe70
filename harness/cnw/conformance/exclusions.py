"""The one list of cases that need not pass, and why."""

import tomllib
from enum import StrEnum
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path
from typing import NamedTuple

from cnw.conformance.cases import Case

LIST = Path(__file__).with_name("exclusions.toml")


class Ground(StrEnum):
    """What a run must see before it lets the exclusion stand."""

    DOES_NOT_COMPILE = "does not compile"
    FAILS_ON_THE_HOST = "fails on the host"
    FAILS_CLEANLY = "fails cleanly"


class Exclusion(NamedTuple):
    ground: Ground
    reason: str
    patterns: tuple[str, ...]
    shows: str = ""
    """What a case that fails cleanly prints."""
    host_variables: tuple[str, ...] = ()
    """As NAME=value, to make the host's MPICH act as it does on several nodes."""


@cache
def exclusions() -> list[Exclusion]:
    return [
        Exclusion(
            Ground(entry["ground"]),
            entry["reason"],
            tuple(entry["cases"]),
            entry.get("shows", ""),
            tuple(entry.get("host_variables", ())),
        )
        for entry in tomllib.loads(LIST.read_text()).get("exclusion", [])
    ]


def matches(case: Case, pattern: str) -> bool:
    """A pattern is a shell's, for a folder, a program, or a case's whole name."""
    return any(fnmatchcase(case.name, pattern + rest) for rest in ("", " *", "/*"))


def exclusion_of(case: Case) -> Exclusion | None:
    fitting = (one for one in exclusions() if any(matches(case, each) for each in one.patterns))
    return next(fitting, None)
