"""MPICH's suite by mode, as in the 2008 report's table of unit tests."""

from collections import Counter
from collections.abc import Sequence

import pandas as pd

from cnw.analysis.cells import NOT_RUN
from cnw.analysis.exhibits import Remark, Table
from cnw.conformance.cases import SUITES
from cnw.conformance.plan import SETTINGS
from cnw.results import journal
from cnw.results.journal import Outcome, Record, Verdict
from cnw.results.schema import ResultsError

COMMIT_DIGITS = 7
MOST_NAMED = 12


def exhibits() -> list[Table | Remark]:
    """For the build that ran last."""
    try:
        records = [record for record in journal.read().values() if record.outcomes]
    except ResultsError as error:
        return [Remark(f"The suite's outcomes were left out: {error}", warning=True)]
    if not records:
        return [Remark("The suite has not been run yet: run `cnw conformance`.")]
    record = records[-1]
    outcomes = list(record.outcomes.values())
    return [*_remarks(record), by_mode(outcomes), *_reasons(outcomes)]


def by_mode(outcomes: Sequence[Outcome]) -> Table:
    counts = Counter((each.suite, each.mode, each.portals, each.verdict) for each in outcomes)
    rows = [
        {"suite": suite, "mode": mode, "portals": portals}
        | {verdict.value: counts[suite, mode, portals, verdict] for verdict in Verdict}
        for suite in SUITES
        for mode, portals in SETTINGS
    ]
    data = _labelled(pd.DataFrame(rows))
    texts = data.assign(
        text=[_cell(*row) for row in data[[*Verdict]].itertuples(index=False)],
        column=data["mode"] + " " + data["portals"].str.upper(),
    )
    cells = texts.pivot(index="suite", columns="column", values="text")
    cells = cells.reindex(index=list(SUITES), columns=texts["column"].unique())
    note = "Jobs that passed, with those that are excluded in brackets."
    title = "MPICH's test suite on CNW"
    return Table("suites", title, cells.rename_axis("Suite").reset_index(), data, note)


def _cell(passed: int, failed: int, excluded: int) -> str:
    if not passed + failed + excluded:
        return NOT_RUN
    return f"{passed}{f' ({excluded})' * bool(excluded)}{f', {failed} FAILED' * bool(failed)}"


def _reasons(outcomes: Sequence[Outcome]) -> list[Table]:
    groups: dict[tuple[Verdict, str], list[str]] = {}
    for outcome in outcomes:
        if outcome.verdict != Verdict.PASSED:
            groups.setdefault((outcome.verdict, outcome.reason), []).append(outcome.case)
    if not groups:
        return []
    rows = [(*group, len(cases), _programs(cases)) for group, cases in sorted(groups.items())]
    data = pd.DataFrame(rows, columns=["verdict", "reason", "jobs", "programs"])
    cells = data[["verdict", "reason", "programs", "jobs"]].astype(str).rename(columns=str.title)
    return [Table("suites-not-passed", "Jobs that did not pass", cells, _labelled(data), stubs=3)]


def _programs(cases: Sequence[str]) -> str:
    names = list(dict.fromkeys(case.split()[0] for case in cases))
    others = len(names) - MOST_NAMED
    return ", ".join(names[:MOST_NAMED]) + (f" and {others} more" if others > 0 else "")


def _remarks(record: Record) -> list[Remark]:
    about, jobs = record.about, len(record.outcomes)
    commit = str(about.get("commit") or "unknown")[:COMMIT_DIGITS]
    remarks = [
        Remark(
            f"{jobs} jobs of the suite of MPICH {about.get('suite')}, on MPICH "
            f"{about.get('mpich')}, at commit {commit}{'' if about.get('clean') else ' (changed)'}."
        )
    ]
    if sum(each.is_usual for each in record.outcomes.values()) < about.get("usual_jobs", 0):
        unfinished = f"A whole run has {about['usual_jobs']} jobs: `cnw conformance` does the rest."
        remarks.append(Remark(unfinished, warning=True))
    retried = [key[0] for key in record.failed_once if record.outcomes[key].verdict != "failed"]
    if retried:
        failed_first = f"These failed before they were tried again: {_programs(sorted(retried))}."
        remarks.append(Remark(failed_first, warning=True))
    return remarks


def _labelled(data: pd.DataFrame) -> pd.DataFrame:
    return data.assign(kind="measured", indicative="no")
