"""Finds each check's latest figures: in the user's runs, or failing that in the shipped one."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, lru_cache
from pathlib import Path

import pandas as pd

from cnw.results import catalogue, schema, shipped
from cnw.results.folders import run_folders
from cnw.results.raw import case_of, check_of
from cnw.results.reader import Run, no_rows, read_manifest, read_run
from cnw.results.schema import ResultsError

RUNS_KEPT = 32
Stamp = tuple[tuple[int, int], ...]


@dataclass(frozen=True)
class Latest:
    """Each check's rows from the last run in which it passed, and what stood in the way."""

    rows: pd.DataFrame
    runs: list[Run]
    unreadable: list[str]
    passed_over: list[Run]
    """Later runs that had none of the rows still wanted, the latest first."""
    fuller: dict[str, list[str]] = field(default_factory=dict)
    """When every benchmark is sought: older runs, and the checks that they have more cases of."""


def read_latest(
    benchmarks: Sequence[str] | None = catalogue.BENCHMARKS, on_host: bool = False
) -> Latest:
    """Go back through the runs until each benchmark is found. None stands for every benchmark.

    Runs of the system `host` are apart from the others. A damaged run hides no other.
    """
    found: set[str] = set()
    most_cases: dict[str, int] = {}
    frames, latest = [no_rows()], Latest(no_rows(), [], [], [])
    for folder in _latest_first():
        if benchmarks is not None and found == set(benchmarks):
            break
        try:
            is_of_host, checks = _contents(folder, _stamp(folder))
            if is_of_host != on_host:
                continue
            more = sorted(name for name in found if checks.get(name, 0) > most_cases[name])
            if more and benchmarks is None and not folder.name.startswith(schema.SHIPPED_PREFIX):
                latest.fuller[folder.name] = more
            most_cases |= {name: checks[name] for name in more}
            wanted = set(checks if benchmarks is None else benchmarks) - found
            if not checks.keys() & wanted:
                continue
            run = _read(folder, _stamp(folder))
        except ResultsError as error:
            latest.unreadable.append(str(error))
            continue
        rows = run.rows[run.rows["benchmark"].isin(wanted)]
        if rows.empty:
            latest.passed_over.append(run)
        if len(rows) or not latest.runs:
            latest.runs.append(run)
            frames.append(rows)
            most_cases |= {name: checks.get(name, 0) for name in rows["benchmark"].unique()}
            found = set(most_cases)
    return replace(latest, rows=pd.concat(frames, ignore_index=True))


def _latest_first() -> Iterator[Path]:
    yield from reversed(run_folders())
    yield from shipped.folders()


def _stamp(folder: Path) -> Stamp:
    """The report's sections ask for the same few runs, so those that are unchanged are kept."""
    files = (folder / name for name in (schema.MANIFEST, schema.MEASUREMENTS))
    return tuple((file.stat().st_mtime_ns, file.stat().st_size) for file in files if file.exists())


@cache
def _contents(folder: Path, _: Stamp) -> tuple[bool, dict[str, int]]:
    """Whether the run is of the host, and how many cases it has of each check asked of it."""
    manifest = read_manifest(folder)
    systems = [each.get("os") for each in manifest["machines"].values()]
    cases = {case_of(str(job.get("name"))) for job in manifest["jobs"]}
    checks = Counter(map(check_of, cases))
    return schema.HOST in systems, {**dict.fromkeys(manifest.get("skipped", ()), 0), **checks}


@lru_cache(RUNS_KEPT)
def _read(folder: Path, _: Stamp) -> Run:
    return read_run(folder)
