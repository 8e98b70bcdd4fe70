"""The first things that a reader sees: which runs these are, what to beware of, and the result."""

import pandas as pd

from cnw.analysis import views
from cnw.analysis.exhibits import Remark, Table
from cnw.results.reader import Run

SHORT_COMMIT = 12


def describe(run: Run) -> list[Remark]:
    """Where and when the run was made, and each of its jobs that gave no result."""
    manifest, host = run.manifest, run.manifest["host"]
    commit = str(manifest.get("commit") or "unknown")[:SHORT_COMMIT]
    changed = " with changes" if manifest.get("clean") is False else ""
    failed = [str(job.get("name")) for job in manifest["jobs"] if not job.get("passed")]
    remarks = [
        Remark(
            f"Run {run.folder.name}: {len(manifest['jobs'])} jobs at commit {commit}{changed}, on "
            f"{host.get('name')} ({host.get('processor')}, {host.get('cores')} cores, load "
            f"{host.get('load_average')} at the start)."
        )
    ]
    if failed:
        words = f"These jobs did not pass, and give no figures: {', '.join(failed)}."
        remarks.append(Remark(f"{words} Their output is in {run.folder / 'raw'}.", warning=True))
    return remarks


def cautions(rows: pd.DataFrame) -> list[Remark]:
    if not (rows["indicative"] == "yes").any():
        return []
    words = (
        "Figures marked indicative come from the wall clock on an emulated or oversubscribed "
        "machine. They measure the emulator and the host's scheduler as much as the kernel, and "
        "do not predict hardware."
    )
    if (rows["os"] == "cnl-tuned").any():
        words += (
            " With too few host cores cnl-tuned also suffers within a node, where its ranks spin"
            " on shared memory and wait for the host to run their partners."
        )
    return [Remark(words, warning=True)]


def headlines(rows: pd.DataFrame) -> list[Table | Remark]:
    """The side-by-side tables that `make compare` prints."""
    exhibits = [
        views.noise(rows, "simulated", "noise-exact", "Noise on one core, by the exact clock"),
        views.noise(rows, "measured", "noise-wall", "Noise on four ranks, by the wall clock"),
        views.side_by_side(
            rows, "side-by-side", "Four ranks on each kernel, by the wall clock", views.HEADLINES
        ),
    ]
    tables: list[Table | Remark] = [exhibit for exhibit in exhibits if isinstance(exhibit, Table)]
    return tables or [Remark("There are no results of ours yet: `make compare` makes some.")]
