"""Which of ReFrame's cases run, and in what order."""

import random
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any
from unittest.mock import patch

from reframe.core import decorators
from reframe.frontend import dependencies

from cnw.checks import session
from cnw.checks.progress import effort
from cnw.checks.tally import case_name
from cnw.errors import UsageError, reported
from cnw.results.folders import writable_runs_folder

SIZES = ("short", "full")
LONGEST_SHARE = 0.02
"""Of a session's effort. A case that begins late with more would leave the other cores idle."""


@contextmanager
def arranged(names: Sequence[str], will_run: bool) -> Iterator[None]:
    """Have the last word on ReFrame's list of cases, for which it offers no hook of its own."""
    sort, register = dependencies.toposort, decorators._register_test
    offered: set[str] = set()

    def register_if_named(check: type, **variant: Any) -> None:
        """Making every case of every check would take many seconds."""
        offered.update(_names_of(check))
        if not names or _names_of(check) & set(names):
            register(check, **variant)

    def arrange(*arguments: Any, **keywords: Any) -> list[Any]:
        with reported("reframe"):
            cases = _select(sort(*arguments, **keywords), names, offered)
            if will_run:
                writable_runs_folder()
        passed = session.current().passed_earlier
        cases = [case for case in cases if case_name(*case) not in passed]
        if any(case.deps for case in cases):
            return cases
        return _mixed(cases) if session.current().choices.is_exact else _by_machine(cases)

    with (
        patch.object(dependencies, "toposort", arrange),
        patch.object(decorators, "_register_test", register_if_named),
    ):
        yield


def _select(cases: list[Any], names: Sequence[str], offered: set[str]) -> list[Any]:
    selected = {name for case in cases for name in _names_of(type(case.check))}
    for name in names:
        if name not in offered:
            raise UsageError(f"{name!r} selects no check; choose from {', '.join(sorted(offered))}")
        if name not in selected:
            raise UsageError(f"{name!r} selects no check on this system, with these options")
    if not cases:
        raise UsageError("these options select no check; `cnw reframe -l` lists them")
    for case in cases:
        if (size := getattr(case.check, "size", "full")) not in SIZES:
            raise UsageError(f"size is {' or '.join(SIZES)}, not {size!r}")
    return cases


def _names_of(check: type) -> set[str]:
    return {check.__name__, getattr(check, "family", "")} - {""}


def _mixed(cases: list[Any]) -> list[Any]:
    """Shuffled, so that those done are a fair sample for the time left. The longest come first."""
    order = random.Random(0).sample(cases, len(cases))
    longest = LONGEST_SHARE * sum(map(effort, cases))
    return sorted(order, key=lambda case: effort(case) < longest)


def _by_machine(cases: list[Any]) -> list[Any]:
    """Bring each machine's cases together, so that it boots once."""
    order = list(dict.fromkeys(case.partition.fullname for case in cases))
    return sorted(cases, key=lambda case: order.index(case.partition.fullname))
