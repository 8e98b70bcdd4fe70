"""The `reframe` command: the real ReFrame, set up for this project, that also takes bare names."""

import os
import re
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from unittest.mock import patch

from reframe.core import fields
from reframe.core.settings import site_configuration as builtin_configuration
from reframe.frontend import cli

from cnw import caching, paths
from cnw.checks import ordering, session, site
from cnw.checks.backends import few_at_a_time
from cnw.checks.choices import Choices, split_choices
from cnw.checks.draft import Draft
from cnw.checks.tally import Tally, counting
from cnw.errors import UsageError, reported
from cnw.files import sha256

CONFIGURATION = paths.SOURCE / "reframe_checks" / "config" / "settings.py"

SPLITS_A_PATH = re.compile(r"[\s'\"]")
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
    if will_run and choices.is_batch and SPLITS_A_PATH.search(str(paths.WORK)):
        raise UsageError(
            f"batch jobs are staged in {paths.WORK}, which must have no space or quote"
        )
    if will_run:
        choices = choices.attainable()
    command = ["reframe", _policy(choices, options), *options] if arguments else ["reframe"]
    with (
        _stage_folder(is_shared=choices.is_batch) as stage,
        patch.dict(os.environ, _environment(stage)),
        patch.object(sys, "argv", command),
        # Before it reads our configuration, ReFrame would leave an empty log in /tmp.
        patch.dict(builtin_configuration["logging"][0], handlers=[]),
        ordering.arranged(names, will_run),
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
    kernel = choices.kernel and sha256(Path(choices.kernel))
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
    parent = "/tmp" if SPLITS_A_PATH.search(tempfile.gettempdir()) else None
    if is_shared:  # with a cluster's hosts, as the checkout must be
        paths.WORK.mkdir(parents=True, exist_ok=True)
        parent = str(paths.WORK)
    stage = Path(tempfile.mkdtemp(prefix="cnw-stage-", dir=parent))
    try:
        yield stage
    finally:
        for folder, _, _ in os.walk(stage, topdown=False):
            with suppress(OSError):
                Path(folder).rmdir()
