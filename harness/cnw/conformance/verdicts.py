"""Tries one case, and holds its exclusion, if it has one, to what that claims."""

import time
from dataclasses import replace
from pathlib import Path

from cnw.conformance import host
from cnw.conformance.ending import VERDICT, Ending, complaint
from cnw.conformance.exclusions import Ground, exclusion_of
from cnw.conformance.nodes import Nodes
from cnw.conformance.plan import Trial
from cnw.results.journal import Outcome, Verdict

KEPT_LINES = 30
KEPT_COLUMNS = 300


def judge(trial: Trial, tests: Path, nodes: Nodes, patience: float) -> Outcome:
    started = time.monotonic()
    verdict, reason, output = _try(trial, tests, nodes, patience)
    lines = [line[:KEPT_COLUMNS] for line in output.splitlines()[-KEPT_LINES:]]
    seconds = round(time.monotonic() - started, 1)
    return Outcome(*trial.key, verdict, reason, "\n".join(lines), seconds)


def _try(trial: Trial, tests: Path, nodes: Nodes, patience: float) -> tuple[Verdict, str, str]:
    case = trial.case
    ground, excuse, _, shows, host_variables = exclusion_of(case) or (None, "", (), "", ())
    if not (tests / case.program).exists():
        if ground == Ground.DOES_NOT_COMPILE:
            return Verdict.EXCLUDED, excuse, ""
        return Verdict.FAILED, f"it does not compile; try make in {tests / case.suite}", ""

    def on_host() -> str:
        there = replace(case, words=(*case.words, *(f"env={each}" for each in host_variables)))
        return complaint(case, host.run(there, tests, case.seconds * min(1, patience)))

    if ground == Ground.FAILS_ON_THE_HOST and (seen := on_host()):
        return Verdict.EXCLUDED, excuse, f"on the host, {seen}"

    ending = nodes.run(trial, tests, patience)
    if ground == Ground.FAILS_CLEANLY and _is_clean(ending, shows):
        return Verdict.EXCLUDED, excuse, ending.output
    if not (failure := complaint(case, ending)):
        return Verdict.PASSED, "", ""
    if ending.broken:
        return Verdict.FAILED, failure, ending.output
    return Verdict.FAILED, f"{failure}; on the host, {on_host() or 'it passes'}", ending.output


def _is_clean(ending: Ending, shows: str) -> bool:
    """A case that sees that it cannot go on prints a pass, having tested nothing."""
    if ending.timed_out or ending.broken:
        return False
    if ending.status:
        return ending.status == 1 and shows in ending.output
    return all(map(VERDICT.fullmatch, ending.output.splitlines() or [""]))
