"""One check's figures, with a column for each kernel."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Literal

import pandas as pd

from cnw.analysis import labels, overview
from cnw.analysis.exhibits import Remark, Table, not_run
from cnw.analysis.grids import Label, grid
from cnw.analysis.statistics import summarize
from cnw.results.catalogue import MIXED_NOTE, PALLAS_COLLECTIVES
from cnw.results.latest import read_latest
from cnw.results.raw import check_of
from cnw.results.reader import Run
from cnw.results.schema import CLOCK_CASE
from cnw.wording import counted

Sizes = Literal["smallest", "largest", "ends", "all"]


def exhibits(
    check: str, title: str, shown: Mapping[str, Sizes], cases: str = ".*"
) -> list[Table | Remark]:
    """From the check's latest run: what to know of that run, and its table.

    `shown` has the metrics, each with its sizes of message, and `cases` is a regular expression.
    """
    latest = read_latest([check])
    setbacks = next(filter(None, (_setbacks(run, check) for run in latest.passed_over)), [])
    warnings = [*setbacks, *(Remark(f"Left out: {why}", True) for why in latest.unreadable)]
    if latest.rows.empty:
        return [*warnings] if setbacks else [*warnings, not_run(check)]
    table = lineup(latest.rows, check, title, shown, cases)
    return [*warnings, *_about(latest.runs[-1], check), table]


def lineup(
    rows: pd.DataFrame, name: str, title: str, shown: Mapping[str, Sizes], cases: str = ".*"
) -> Table | Remark:
    """The CSV holds every case, metric and size, whatever is shown."""
    data = _summary(rows[(rows["case"] != CLOCK_CASE) & rows["start_ns"].isna()])
    chosen = pd.concat(
        _of_sizes(data[(data["metric"] == metric) & data["case"].str.fullmatch(cases)], sizes)
        for metric, sizes in shown.items()
    )
    if chosen.empty:
        return Remark(f"The latest run of {name} has none of the figures for this table.")
    has_choice_of_pages = chosen.groupby("os")["pages"].nunique().max() > 1
    chosen = chosen.assign(page_column=chosen["pages"].str.upper() if has_choice_of_pages else "")
    order = ["ranks", "ranks_per_node", "case", "metric", "message_bytes", "page_column"]
    stubs: dict[str, Label] = {
        "Mode": lambda row: f"{row.mode}, {counted(row.ranks, 'rank')}",
        "Case": lambda row: row.case,
        "Size": lambda row: _size_name(row.message_bytes),
        "Pages": lambda row: row.page_column,
        "Figure": lambda row: f"{row.metric.replace('_', ' ')}, {row.unit}",
    }
    stubs = {name: label for name, label in stubs.items() if any(map(label, chosen.itertuples()))}
    kernels = labels.in_usual_order(labels.configurations(chosen))
    note = "Medians. The report's CSV has every case, figure and size."
    lines = chosen.sort_values(order)
    table = grid(name, title, lines, stubs, labels.configuration, kernels, note=note)
    return replace(table, data=data)


def of_host(rows: pd.DataFrame) -> Table | Remark:
    """Every check's figures in one table, at the smallest and largest size."""
    if rows.empty:
        return Remark("Not run yet: run `cnw reframe -r selfish/pallas/streams --system host`.")
    named = rows.assign(case=(rows["benchmark"] + " " + rows["case"]).str.strip())
    shown: dict[str, Sizes] = dict.fromkeys(rows.loc[rows["start_ns"].isna(), "metric"], "ends")
    return lineup(named, "host", "The host's own Linux", shown)


def _summary(rows: pd.DataFrame) -> pd.DataFrame:
    """A mix of nodes is a mode of its own here."""
    modes = rows["ranks_per_node"].map(labels.mode_name).mask(rows["note"] == MIXED_NOTE, "mixed")
    parts = [summarize(part).assign(mode=str(mode)) for mode, part in rows.groupby(modes)]
    return pd.concat(parts, ignore_index=True)


def _of_sizes(data: pd.DataFrame, sizes: Sizes) -> pd.DataFrame:
    if sizes == "all":
        return data
    sends_nothing = data["case"].str.startswith(PALLAS_COLLECTIVES) & data["message_bytes"].isin(
        [0]
    )
    data = data[~sends_nothing]
    size = data["message_bytes"]
    is_smallest = (size == size.groupby(data["case"]).transform("min")) & (sizes != "largest")
    is_largest = (size == size.groupby(data["case"]).transform("max")) & (sizes != "smallest")
    return data[size.isna() | is_smallest | is_largest]


def _size_name(size: float) -> str:
    return "" if pd.isna(size) else labels.size_name(size)


def _setbacks(run: Run, check: str) -> list[Remark]:
    """Why a run that was asked for the check has no figures of it."""
    if why := run.manifest.get("skipped", {}).get(check):
        return [Remark(f"Its latest run skipped {check}: {why}.", True)]
    if _jobs(run, check):
        words = f"Every job of {check} failed in its latest run. See {run.folder / 'raw'}."
        return [Remark(words, True)]
    return []


def _jobs(run: Run, check: str) -> list[dict[str, Any]]:
    return [job for job in run.manifest["jobs"] if check_of(str(job.get("name"))) == check]


def _about(run: Run, check: str) -> list[Remark]:
    """The run and the program's version, and the check's own jobs that failed."""
    jobs = _jobs(run, check)
    programs = {str(job.get("command")).partition(" ")[0] for job in jobs}
    versions = {
        str(each.get("version"))
        for each in run.manifest.get("outside_programs", {}).values()
        if str(each.get("path")).rpartition("/")[2] in programs
    }
    remarks = overview.describe(Run(run.folder, run.manifest | {"jobs": jobs}, run.rows))
    if versions:
        remarks[0] = Remark(f"Version {', '.join(sorted(versions))}. {remarks[0].words}")
    return remarks
