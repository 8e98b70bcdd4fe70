"""The first things that a reader sees: which runs these are, what to beware of, and the result."""

import pandas as pd

from cnw.analysis import noise, tables, views
from cnw.analysis.exhibits import Remark, Table
from cnw.analysis.statistics import FEWEST_SAMPLES
from cnw.results.latest import Latest
from cnw.results.reader import Run
from cnw.results.schema import SHIPPED_PREFIX
from cnw.wording import counted

CLOCKS = {"simulated": "exact", "measured": "wall"}
SHORT_COMMIT = 12


def describe(run: Run) -> list[Remark]:
    """Where and when the run was made, and each of its jobs that gave no result."""
    manifest, host = run.manifest, run.manifest["host"]
    commit = str(manifest.get("commit") or "unknown")[:SHORT_COMMIT]
    changed = " with changes" if manifest.get("clean") is False else ""
    is_shipped = run.folder.name.startswith(SHIPPED_PREFIX)
    origin = "It came with CNW, and fills gaps in your runs. " if is_shipped else ""
    unpassed = [job for job in manifest["jobs"] if not job.get("passed")]
    failed = [str(job.get("name")) for job in unpassed if not job.get("passed_later")]
    remarks = [
        Remark(
            f"Run {run.folder.name}: {len(manifest['jobs'])} jobs at commit {commit}{changed}, on "
            f"{host.get('name')} ({host.get('processor')}, cores: {host.get('cores')}, load "
            f"{host.get('load_average')} at the start).{_machine_file(run)} {origin}".strip(),
            warning=is_shipped,
        )
    ]
    if failed:
        words = f"These jobs did not pass, and give no figures: {', '.join(failed)}."
        remarks.append(Remark(f"{words} Their output is in {run.folder / 'raw'}.", warning=True))
    if mended := [str(job.get("name")) for job in unpassed if job.get("passed_later")]:
        words = f"These jobs failed, and their cases passed when tried again: {', '.join(mended)}."
        remarks.append(Remark(words, warning=True))
    for job in manifest["jobs"]:
        if why := job.get("unrepeatable"):
            remarks.append(Remark(f"Job {job.get('name')} is unrepeatable: {why}.", warning=True))
    return remarks


def sources(latest: Latest) -> list[Remark]:
    """The runs that the rows are from, and those that could not be read."""
    damaged = [Remark(f"A run was left out: {why}", warning=True) for why in latest.unreadable]
    fuller = [
        Remark(
            f"The older run {name} has more cases of {', '.join(checks)} than those shown. To see"
            " it, move the later ones out of the folder of runs.",
            warning=True,
        )
        for name, checks in latest.fuller.items()
    ]
    return [*damaged, *fuller, *(remark for run in latest.runs for remark in describe(run))]


def cautions(rows: pd.DataFrame) -> list[Remark]:
    return [*_about_simulation(rows), *_about_wall_clock(rows)]


def headlines(rows: pd.DataFrame) -> list[Table | Remark]:
    """The tables that `cnw survey` prints, for each clock that there are results by."""
    exhibits = []
    for kind, clock in CLOCKS.items():
        own, by = rows[rows["kind"] == kind], f"by the {clock} clock"
        exhibits += [
            noise.by_mode(own, kind, f"noise-{clock}", f"Noise, {by}"),
            noise.by_core(own, f"cores-{clock}", f"Detours a second on a full node, {by}"),
            views.side_by_side(
                own, f"side-by-side-{clock}", f"Four ranks on each kernel, {by}", views.HEADLINES
            ),
        ]
    exhibits.append(noise.pause_loss(rows, "pause-rule", "Time lost to the pause rule"))
    tables: list[Table | Remark] = [exhibit for exhibit in exhibits if isinstance(exhibit, Table)]
    return tables or [Remark("The overview has no results of ours yet: `cnw survey` makes some.")]


def _machine_file(run: Run) -> str:
    for _, machine in sorted(run.manifest["machines"].items()):
        if isinstance(machine, dict) and machine.get("model"):
            return (
                f" It simulates the machine file {machine['model']}, with a quantum of "
                f"{machine.get('quantum')} instructions."
            )
    return ""


def _about_simulation(rows: pd.DataFrame) -> list[Remark]:
    simulated = rows[rows["kind"] == "simulated"]
    if simulated.empty:
        return []
    words = "Simulated figures describe the machine file's model, and no hardware."
    if tables.unmodelled_runs(simulated):
        words += (
            " These are without the node model, and so leave out caches, TLBs, the memory bus and "
            "the hardware's cost of a trap or an interrupt."
        )
    cases = simulated.groupby(["benchmark", "case", "os", "portals", "ranks_per_node"])
    seeds = max(1, int(cases["seed"].nunique().min()))
    if seeds < FEWEST_SAMPLES:
        words += (
            f" With {counted(seeds, 'seed')} there are no intervals, so a small difference may be "
            f"chance. An interval needs {FEWEST_SAMPLES}: add `-S seeds={FEWEST_SAMPLES}` to "
            "`cnw reframe -r`."
        )
    return [Remark(words, warning=seeds < FEWEST_SAMPLES)]


def _about_wall_clock(rows: pd.DataFrame) -> list[Remark]:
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
