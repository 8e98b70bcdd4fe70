"""What to run: the lines of the suite's own lists."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

SUITES = (
    *("attr", "basic", "coll", "comm", "datatype", "errhan", "errors", "group", "info", "init"),
    *("io", "pt2pt", "rma", "spawn", "topo", "cxx", "f77", "f90"),
)
WRITTEN_LIST = "testlist"
GENERATED_LISTS = {"datatypes": "testlist.dtp", "algorithms": "testlist.cvar"}
USUAL_SECONDS = 180
"""The suite's own limit."""

# What these need in all, which their lines do not say.
UNSTATED_GIGABYTES = {"pt2pt/manylmt": 0.7, "pt2pt/huge_anysrc": 0.7}
GENERATED_RMA_GIGABYTES_A_RANK = 1
"""Such a case maps a window of this size, whatever its datatype needs of it."""

# The suite has no list for these, and they do not print "No Errors". `shows` is what they do print.
# The last two are benchmarks, of which we run only the start.
BASIC = (
    "self 1",
    "simple 2",
    "sendrecv 2 shows=received",
    "srtest 4 shows=received",
    "wtime 1 shows=duration",
    "patterns 2 shows=SUCCESS",
    "netpipe 2 arg=-reps arg=1 shows=Latency",
    "adapt 3 arg=-reps arg=0 shows=Latency",
)


@dataclass(frozen=True)
class Case:
    program: str
    """Such as errors/coll/rerr."""
    ranks: int
    words: tuple[str, ...] = ()
    """The rest of its line, each as key=value."""

    @property
    def suite(self) -> str:
        return self.program.partition("/")[0]

    @property
    def name(self) -> str:
        given = (word.partition("=")[2] for word in self.words if word.startswith(("arg=", "env=")))
        return " ".join([self.program, str(self.ranks), *given])

    @property
    def environment(self) -> dict[str, str]:
        return {name: value for name, _, value in (s.partition("=") for s in self.values("env"))}

    @property
    def seconds(self) -> int:
        return int(self.value("timeLimit") or USUAL_SECONDS)

    @property
    def gigabytes(self) -> float:
        """What all of its ranks need together, if that is much."""
        stated = float(self.value("mem") or UNSTATED_GIGABYTES.get(self.program, 0))
        is_generated = any(word.startswith("-testsize=") for word in self.values("arg"))
        windows = self.ranks if self.suite == "rma" and is_generated else 0
        return max(stated, windows * GENERATED_RMA_GIGABYTES_A_RANK)

    def values(self, key: str) -> list[str]:
        return [word.partition("=")[2] for word in self.words if word.startswith(f"{key}=")]

    def value(self, key: str) -> str:
        return next(iter(self.values(key)), "")


def read_cases(tests: Path, list_name: str) -> list[Case]:
    """Suite by suite. A line that is repeated counts once."""
    found: dict[str, Case] = {}
    for suite in SUITES:
        for case in _listed(tests, suite, list_name):
            found.setdefault(case.name, case)
    return list(found.values())


def _listed(tests: Path, folder: str, list_name: str) -> Iterator[Case]:
    """Only the written lists name the subfolders."""
    for words in _lines(tests, folder, list_name):
        if not (tests / folder / words[0]).is_dir():
            yield Case(f"{folder}/{words[0]}", int(words[1]), tuple(words[2:]))
    for name, *_ in _lines(tests, folder, WRITTEN_LIST):
        if (tests / folder / name).is_dir():
            yield from _listed(tests, f"{folder}/{name}", list_name)


def _lines(tests: Path, folder: str, list_name: str) -> list[list[str]]:
    file = tests / folder / list_name
    lines: Sequence[str] = file.read_text().splitlines() if file.exists() else ()
    if (folder, list_name) == ("basic", WRITTEN_LIST):
        lines = BASIC
    return [words for line in lines if (words := line.partition("#")[0].split())]
