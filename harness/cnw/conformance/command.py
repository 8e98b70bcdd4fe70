"""`cnw conformance`: runs what this build has not yet run of MPICH's suite, and sums it up."""

import argparse
import os
import signal
import sys
import textwrap
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime

from cnw import caching, mpi_tree, paths
from cnw.conformance import host, suite
from cnw.conformance.cases import GENERATED_LISTS, read_cases
from cnw.conformance.exclusions import exclusion_of, matches
from cnw.conformance.nodes import Nodes
from cnw.conformance.plan import Trial, spread, usual_trials
from cnw.conformance.verdicts import judge
from cnw.errors import UsageError, reported
from cnw.files import sha256
from cnw.results import folders, journal, provenance
from cnw.results.journal import Outcome, Record, Verdict

PATIENCE = 5
MOST_PATIENCE = 1000
UNDER_TEST = (
    *("bin/yod", "lib/libportals.so", "mpi/lib/libfabric.so.1"),
    *("libexec/cnw/cnw-fabric", "share/cnw/qk.elf"),
)


def main(arguments: Sequence[str] | None = None) -> int:
    options = _parser().parse_args(arguments)
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))  # ends the job too
    with reported():
        if not 0 < options.patience <= MOST_PATIENCE:
            raise UsageError(f"--patience is above 0 and at most {MOST_PATIENCE}")
        folders.writable_runs_folder()
        build = caching.key(*(sha256(paths.built(paths.PREFIX / f)) for f in UNDER_TEST))
        record = journal.read().get(build) or Record(build)
        source = suite.ensure()
        usual = {trial.key for trial in usual_trials(source.tests)}
        trials = _chosen(source, options)
        to_do = [trial for trial in trials if is_due(trial, record, options.retry)]
        journal.note_start(build, _about(source, len(usual)))
        source.build([host.KNOWN_GOOD.program, *(trial.case.program for trial in to_do)])
        print(f"{len(to_do)} of {len(trials)} jobs are still to run with this build", flush=True)
        for count, found in enumerate(_run(to_do, source, options.patience), 1):
            outcome = replace(found, is_usual=found.key in usual)
            journal.note_outcome(build, outcome)
            record.add(outcome)
            print(f"[{count}/{len(to_do)}] {_line(outcome)}", flush=True)
        return _sum_up([record.outcomes[trial.key] for trial in trials], record)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="cnw conformance",
        description="Run MPICH's test suite on CNW. Run it again to go on after an interruption.",
        allow_abbrev=False,
    )
    parser.add_argument(
        "patterns",
        nargs="*",
        metavar="PATTERN",
        help="only these folders or programs, such as rma or 'coll/allred*'",
    )
    parser.add_argument(
        "--with",
        dest="generated",
        action="append",
        default=[],
        choices=GENERATED_LISTS,
        help="add the variants that the suite generates, of datatypes or of MPICH's algorithms",
    )
    parser.add_argument("--every-mode", action="store_true", help="run each case in all six modes")
    parser.add_argument("--retry", action="store_true", help="run the failed cases again")
    parser.add_argument(
        "--patience",
        type=float,
        default=PATIENCE,
        metavar="FACTOR",
        help=f"stretch the suite's time limits, which are for real cores (default: {PATIENCE})",
    )
    return parser


def _chosen(source: suite.Suite, options: argparse.Namespace) -> list[Trial]:
    """A case has the same mode whatever else is chosen, so that partial runs add up."""
    trials = usual_trials(source.tests, options.every_mode)
    for name in options.generated:
        trials += spread(read_cases(source.tests, GENERATED_LISTS[name]), options.every_mode)
    trials = list({trial.key: trial for trial in trials}.values())
    for pattern in options.patterns:
        if not any(matches(trial.case, pattern) for trial in trials):
            raise UsageError(f"the suite has no folder or program {pattern!r}")
    patterns = options.patterns or ["*"]
    return [trial for trial in trials if any(matches(trial.case, each) for each in patterns)]


def is_due(trial: Trial, record: Record, retry: bool) -> bool:
    """An outcome of `excluded` lasts only as long as its entry in the list."""
    earlier = record.outcomes.get(trial.key)
    if earlier and earlier.verdict == Verdict.EXCLUDED:
        exclusion = exclusion_of(trial.case)
        return not exclusion or exclusion.reason != earlier.reason
    return not earlier or (retry and earlier.verdict == Verdict.FAILED)


def _about(source: suite.Suite, jobs: int) -> dict[str, object]:
    return {
        "started": datetime.now(UTC).isoformat(timespec="seconds"),
        **provenance.checkout(),
        "host": provenance.host(),
        "suite": source.version,
        "mpich": mpi_tree.VERSION,
        "usual_jobs": jobs,
    }


def _run(trials: Sequence[Trial], source: suite.Suite, patience: float) -> Iterator[Outcome]:
    with closing(Nodes(f"conformance-{os.getpid()}")) as nodes:
        for trial in trials:
            yield judge(trial, source.tests, nodes, patience)


def _line(outcome: Outcome) -> str:
    verdict = outcome.verdict.upper() if outcome.verdict == Verdict.FAILED else outcome.verdict
    where = f"{outcome.mode} {outcome.portals.upper()}, {outcome.seconds} s"
    return f"{verdict}: {outcome.case} ({where}){': ' if outcome.reason else ''}{outcome.reason}"


def _sum_up(outcomes: Sequence[Outcome], record: Record) -> int:
    for outcome in outcomes:
        if outcome.verdict == Verdict.FAILED:
            print(f"\n{_line(outcome)}\n{textwrap.indent(outcome.output, '    ')}")
        elif outcome.key in record.failed_once:
            print(f"\nOnly when tried again, {_line(outcome)}")
    counts = Counter(outcome.verdict for outcome in outcomes)
    print("\n" + ", ".join(f"{counts[verdict]} {verdict}" for verdict in Verdict))
    print(f"The outcomes are in {journal.path()}, and `cnw report` shows them by suite and mode.")
    return 1 if counts[Verdict.FAILED] else 0
