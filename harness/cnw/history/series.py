"""A run as one sample of each of its metrics, named so that only like is ever set against like."""

from collections import defaultdict
from collections.abc import Mapping
from statistics import fmean, median
from typing import Any, NamedTuple

from cnw import caching
from cnw.analysis import labels
from cnw.results.reader import Run
from cnw.results.schema import CLOCK_CASE, HOST

# These say how a benchmark was run, and not how well.
NOT_RESULTS = ("duration", "sizes_checked")
DIGITS = 8


class Metric(NamedTuple):
    benchmark: str
    case: str
    message_bytes: int | None
    metric: str
    unit: str
    better: str
    os: str
    portals: str
    pages: str
    ranks: int | None
    ranks_per_node: int | None
    kind: str
    indicative: str
    command: str
    """The program's options make another problem of it."""
    machine: str
    """By the exact clock the machine file, and by the wall clock the host."""

    @property
    def test(self) -> str:
        size = "" if self.message_bytes is None else labels.size_name(self.message_bytes)
        return " ".join(filter(None, (self.benchmark, self.case, size, self.metric)))

    @property
    def kernel(self) -> str:
        return labels.configuration_of(self.os, self.portals)

    @property
    def layout(self) -> str:
        return f"{self.ranks} in {labels.mode_name(self.ranks_per_node)}, {self.pages.upper()}"

    @property
    def name(self) -> str:
        return f"{self.test} ({self.kernel}, {self.layout})"


class Sample(NamedTuple):
    values: list[float]
    tools: Mapping[str, str]
    """Those that can change a figure with no commit of ours."""

    @property
    def median(self) -> float:
        return median(self.values)


def samples_of(run: Run) -> dict[Metric, Sample]:
    """A job gives one value, since its measurements are bound to each other.

    That is their median, or the mean of those for each rank, which keeps one noisy core in view.
    """
    rows = run.rows
    rows = rows[(rows["case"] != CLOCK_CASE) & rows["start_ns"].isna()]
    rows = rows[~rows["metric"].isin(NOT_RESULTS) & (rows["kind"] != "projected")]
    keys = [_plain(rows[each]) for each in Metric._fields[:-2]]
    is_by_rank = (rows["rank"].notna() & rows["sample"].isna()).tolist()
    of_jobs: dict[tuple[Any, ...], list[float]] = defaultdict(list)
    for value, *key in zip(
        rows["value"].tolist(), rows["job"].tolist(), is_by_rank, *keys, strict=True
    ):
        of_jobs[tuple(key)].append(value)

    machines = {name: _machine(run, each) for name, each in run.manifest["machines"].items()}
    jobs = {str(job.get("name")): job for job in run.manifest["jobs"]}
    found: dict[Metric, Sample] = {}
    for (name, by_rank, *key), values in of_jobs.items():
        job = jobs.get(name, {})
        machine, tools = machines.get(str(job.get("machine")), ("unknown", {}))
        metric = Metric._make([*key, str(job.get("command")), machine])
        value = fmean(values) if by_rank else median(values)
        found.setdefault(metric, Sample([], tools)).values.append(value)
    return found


def changes_between(before: Sample, after: Sample) -> list[str]:
    return [name for name, version in after.tools.items() if before.tools.get(name) != version]


def _plain(column: Any) -> list[Any]:
    return list(column.to_numpy(object, na_value=None).tolist())


def _machine(run: Run, status: Mapping[str, Any]) -> tuple[str, dict[str, str]]:
    host = run.manifest["host"]
    if status.get("clock") == "exact":
        text = caching.key(status.get("model_text"))[:DIGITS]
        name = f"exact clock, {status.get('model')} ({text})"
    else:
        how = "native" if status.get("os") == HOST else status.get("accelerator")
        name = f"wall clock, {host.get('name')} ({host.get('processor')}; {how})"
    tools = {
        "QEMU": caching.key(status.get("qemu_version"), status.get("emulator")),
        "the compiler": caching.key(run.manifest.get("compiler")),
    }
    if str(run.manifest.get("command")).startswith("cnw compare"):
        tools["the program"] = caching.key(run.manifest.get("binaries"))
    if status.get("os") == "cnw":
        image = status.get("own_kernel") and _dug(status, "images", "kernel", "sha256")
        tools["the image of CNW"] = caching.key(image or None)
    else:
        tools["Linux"] = caching.key(
            _dug(status, "images", "kernel", "sha256"), status.get("kernel")
        )
    return name, tools


def _dug(tree: Any, *keys: str) -> Any:
    for key in keys:
        tree = tree.get(key) if isinstance(tree, dict) else None
    return tree
