"""The `reframe` command: the real ReFrame, set up for this project, that also takes bare names."""

import os
import random
import re
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any
from unittest.mock import patch

from reframe.core import decorators, fields
from reframe.core.settings import site_configuration as builtin_configuration
from reframe.frontend import cli, dependencies

from cnw import paths
from cnw.checks import session, site
from cnw.checks.backends import few_at_a_time
from cnw.checks.choices import Choices, split_choices
from cnw.checks.draft import Draft
from cnw.checks.progress import effort
from cnw.checks.tally import Tally, case_name, counting
from cnw.errors import UsageError, reported
from cnw.machine import caching
from cnw.results import provenance
from cnw.results.folders import writable_runs_folder

CONFIGURATION = paths.SOURCE / "reframe_checks" / "config" / "settings.py"
SIZES = ("short", "full")
LONGEST_SHARE = 0.02
"""Of a session's effort. A case that begins late with more would leave the other cores idle."""

# A word that sets a variable, with the one before it.
SETS = re.compile(r"(-S|--setvar) |.* (-S.|--setvar=)")
# ReFrame's options that take no value, so that the next word can only be a name.
FLAG = re.compile(
    r"-[lLqrRv]+|--(run|dry-run|describe|list|list-detailed|list-tags|verbose|quiet|nocolor|failed"
    r"|keep-stage-files|dont-restage|save-log-files|performance-report|failure-stats"
    r"|skip-[a-z]+-check)"
)


@dataclass(frozen=True)
class Outcome:
    status: int
    run: Path | None
    tally: Tally
    absent: dict[str, str]
    """For each check that was skipped, how to provide its program."""


def main(arguments: Sequence[str] | None = None) -> int:
    with reported("reframe"):
        outcome = run(sys.argv[1:] if arguments is None else arguments)
    announce(outcome)
    if outcome.tally.skipped:  # ReFrame's own last word is PASSED, even if it skipped every case.
        print(outcome.tally)
    return outcome.status


def announce(outcome: Outcome) -> None:
    if outcome.run:
        print(f"Results saved in {outcome.run}")
    for check, advice in outcome.absent.items():
        print(f"Skipped {check}: {advice}")


def run(arguments: Sequence[str], draft: Draft | None = None) -> Outcome:
    """Run one session of ReFrame in this process. With a draft, go on from where that ends."""
    choices, others = split_choices(arguments)
    names, options = split_names(others)
    will_run = any(re.fullmatch(r"-[qRv]*r[qRv]*|--run", word) for word in options)
    site.current()  # refuses a file with a mistake, which ReFrame would bury in a traceback
    if will_run:
        choices = choices.attainable()
    command = ["reframe", _policy(choices, options), *options] if arguments else ["reframe"]
    with (
        _stage_folder(is_shared=choices.is_batch) as stage,
        patch.dict(os.environ, _environment(stage)),
        patch.object(sys, "argv", command),
        # Before it reads our configuration, ReFrame would leave an empty log in /tmp.
        patch.dict(builtin_configuration["logging"][0], handlers=[]),
        _arranged(names, will_run),
        # Its own log reads its deprecated fields, and walks the whole stack for each.
        patch.object(fields, "user_deprecation_warning", lambda *_, **__: None),
        few_at_a_time(),
        counting() as tally,
        session.opened(arguments, choices) as opened,
    ):
        if draft and will_run:
            opened.resume(draft, _settings(choices, options))
        status = _call_reframe()
    return Outcome(status, opened.folder, tally, opened.absent)


def split_names(arguments: Sequence[str]) -> tuple[list[str], list[str]]:
    """Take words such as `selfish/pallas` out from among ReFrame's options and their values."""
    names: list[str] = []
    options: list[str] = []
    previous = ""
    for word in arguments:
        awaited = previous.startswith("-") and "=" not in previous and not FLAG.fullmatch(previous)
        if word.startswith("-") or awaited or _is_optional_value(previous, word):
            options.append(word)
        else:
            names += word.strip("/").split("/")
        previous = word
    return names, options


def _settings(choices: Choices, options: Sequence[str]) -> str:
    """All that changes what a case does. Which cases are chosen does not."""
    machine = choices.spec("cnw", 1)
    kernel = choices.kernel and provenance.sha256(Path(choices.kernel))
    values = [word for before, word in pairwise(["", *options]) if SETS.match(f"{before} {word}")]
    return caching.key(choices.clock, choices.system, machine.hardware.text, kernel, values)


def _policy(choices: Choices, options: Sequence[str]) -> str:
    """The host's load cannot change a simulated result, so only those jobs share the host."""
    if choices.is_exact:
        return "--exec-policy=async"
    if not choices.is_batch and any(re.fullmatch(r"(--exec-p[a-z]*=)?async", w) for w in options):
        raise UsageError("by the wall clock jobs run one at a time, to have the host: no async")
    return "--exec-policy=serial"


def _is_optional_value(option: str, word: str) -> bool:
    if option == "--performance-report":
        return ":" in word
    return option in ("-l", "-L", "--list", "--list-detailed") and word in ("C", "T")


def _call_reframe() -> int:
    try:
        cli.main()
    except SystemExit as end:
        if isinstance(end.code, str):
            raise
        return end.code or 0
    return 0


def _environment(stage: Path) -> dict[str, str]:
    defaults = {
        "RFM_CONFIG_FILES": str(CONFIGURATION),
        "RFM_STAGE_DIR": str(stage),
        "RFM_COLORIZE": "yes" if sys.stdout.isatty() else "no",
    }
    return {name: value for name, value in defaults.items() if name not in os.environ}


@contextmanager
def _stage_folder(*, is_shared: bool) -> Iterator[Path]:
    """A folder for the jobs, outside the checkout, since ReFrame cannot run a path with spaces.

    What ReFrame leaves there, after a failure or on request, stays for the user to look at.
    """
    parent = "/tmp" if re.search(r"[\s'\"]", tempfile.gettempdir()) else None
    if is_shared:  # with a cluster's hosts, as the checkout must be
        parent = str(paths.PREFIX)
    stage = Path(tempfile.mkdtemp(prefix="cnw-stage-", dir=parent))
    try:
        yield stage
    finally:
        for folder, _, _ in os.walk(stage, topdown=False):
            with suppress(OSError):
                Path(folder).rmdir()


@contextmanager
def _arranged(names: Sequence[str], will_run: bool) -> Iterator[None]:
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
        raise UsageError("these options select no check; `reframe -l` lists them")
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
