"""The outcomes of MPICH's suite: a file of JSON lines, to which each case adds one as it ends."""

import json
from dataclasses import asdict, dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import Any

from cnw.results.folders import runs_folder
from cnw.results.schema import ResultsError

FORMAT = 1
NAME = "conformance.jsonl"


class Verdict(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    EXCLUDED = "excluded"


@dataclass(frozen=True)
class Outcome:
    case: str
    mode: str
    portals: str
    verdict: Verdict
    reason: str
    output: str
    seconds: float
    is_usual: bool = True
    """A plain `make conformance` has this job."""

    @property
    def suite(self) -> str:
        return self.case.partition("/")[0]

    @property
    def key(self) -> tuple[str, str, str]:
        return self.case, self.mode, self.portals


@dataclass
class Record:
    """All that is known of one build of CNW."""

    build: str
    about: dict[str, Any] = field(default_factory=dict)
    """From its latest start."""
    outcomes: dict[tuple[str, str, str], Outcome] = field(default_factory=dict)
    """The latest of each."""
    failed_once: set[tuple[str, str, str]] = field(default_factory=set)

    def add(self, outcome: Outcome) -> None:
        self.outcomes[outcome.key] = outcome
        if outcome.verdict == Verdict.EXCLUDED:
            self.failed_once.discard(outcome.key)
        elif outcome.verdict == Verdict.FAILED:
            self.failed_once.add(outcome.key)


def path() -> Path:
    return runs_folder() / NAME


def note_start(build: str, about: dict[str, Any]) -> None:
    _append(build, about=about)


def note_outcome(build: str, outcome: Outcome) -> None:
    _append(build, outcome=asdict(outcome))


def read() -> dict[str, Record]:
    """By build, the latest last. A line that was cut short is left out, so its case runs again."""
    records: dict[str, Record] = {}
    text = path().read_text("utf-8-sig", errors="replace") if path().exists() else ""
    for number, line in enumerate(text.split("\n"), 1):
        try:
            entry = json.loads(line)
        except ValueError:
            continue
        try:
            _take(entry, records)
        except (KeyError, TypeError, ValueError) as error:
            raise ResultsError(f"{path()}, line {number}, cannot be read: {error}") from None
    return records


def _take(entry: dict[str, Any], records: dict[str, Record]) -> None:
    if entry["format"] != FORMAT:
        raise ValueError(f"it has format {entry['format']}, and this version reads {FORMAT}")
    record = records.pop(entry["build"], None) or Record(entry["build"])
    records[record.build] = record
    if "about" in entry:
        record.about = dict(entry["about"])
    else:
        record.add(Outcome(**entry["outcome"] | {"verdict": Verdict(entry["outcome"]["verdict"])}))


def _append(build: str, **content: object) -> None:
    """The line break comes first, so that a line which was cut short cannot spoil this one."""
    with path().open("ab", buffering=0) as file:
        file.write(f"\n{json.dumps({'format': FORMAT, 'build': build, **content})}".encode())
