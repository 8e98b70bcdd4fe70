"""Spreads the cases over SN, VN2 and VN4, and over GP and AP."""

import math
from collections import Counter
from collections.abc import Sequence
from itertools import product
from pathlib import Path
from typing import NamedTuple

from cnw.conformance.cases import GENERATED_LISTS, WRITTEN_LIST, Case, read_cases
from cnw.results.catalogue import RANKS_PER_NODE

NODES = 8
"""Of the machine that most cases share."""
PORTALS = ("gp", "ap")
SETTINGS = tuple((mode, portals) for portals, mode in product(PORTALS, RANKS_PER_NODE))
FULLEST_MODE = max(RANKS_PER_NODE, key=RANKS_PER_NODE.__getitem__)
SMALL_SUITE = 2 * len(SETTINGS)


class Trial(NamedTuple):
    case: Case
    mode: str
    portals: str

    @property
    def nodes(self) -> int:
        return math.ceil(self.case.ranks / RANKS_PER_NODE[self.mode])

    @property
    def key(self) -> tuple[str, str, str]:
        return self.case.name, self.mode, self.portals


def usual_trials(tests: Path, every_mode: bool = False) -> list[Trial]:
    """The written lists, and the first line of each program that only a generated list names."""
    written = spread(read_cases(tests, WRITTEN_LIST), every_mode)
    generated = spread(read_cases(tests, GENERATED_LISTS["datatypes"]), every_mode)
    first = {trial.case.program: trial.case for trial in reversed([*written, *generated])}
    return written + [trial for trial in generated if first[trial.case.program] == trial.case]


def spread(cases: Sequence[Case], every_mode: bool = False) -> list[Trial]:
    """A case takes the setting that its suite has used least. Those of a small suite take all."""
    sizes = Counter(case.suite for case in cases)
    used: Counter[tuple[str, str, str]] = Counter()
    trials = []
    for case in cases:
        possible = [trial for setting in SETTINGS if _fits(trial := Trial(case, *setting))]
        if every_mode or sizes[case.suite] <= SMALL_SUITE:
            trials += possible
        else:
            trials.append(min(possible, key=lambda trial: used[_cell(trial)]))
            used[_cell(trials[-1])] += 1
    return trials


def _fits(trial: Trial) -> bool:
    return trial.nodes <= NODES or trial.mode == FULLEST_MODE


def _cell(trial: Trial) -> tuple[str, str, str]:
    return trial.case.suite, trial.mode, trial.portals
