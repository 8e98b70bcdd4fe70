"""`cnw dashboard`: each metric's history by commit, as one page that needs nothing else."""

import argparse
import gc
import math
import sys
from collections import defaultdict
from collections.abc import Iterable, Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

import jinja2

from cnw import paths
from cnw.errors import reported
from cnw.files import write_whole
from cnw.history import changes
from cnw.history.series import Metric, Sample, changes_between, samples_of
from cnw.machine.spec import host_cores
from cnw.results import folders, schema
from cnw.results.reader import read_run
from cnw.results.schema import ResultsError

DEFAULT_PAGE = paths.WORK / "dashboard" / "index.html"
COMMIT_DIGITS = 10
RUNS_AT_A_TIME = 20
METRICS_AT_A_TIME = 50
OBJECTS_BETWEEN_COLLECTIONS = 200_000
"""Millions are kept, and at the usual pace the collector would go through them again and again."""
ENDLESS = 1e9
"""Stands for a loss from nothing, since JSON has no infinity."""


class Digest(NamedTuple):
    run: str
    started: str
    commit: str
    """With a + if the tree had changes or the kernel was another. Such a run stands alone."""
    samples: dict[Metric, Sample]


History = dict[int, list[Sample]]
"""By the commit's place."""


def main(arguments: Sequence[str] | None = None) -> int:
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    parser = argparse.ArgumentParser(
        prog="cnw dashboard",
        description="Write the history of every metric, with the worst regressions first.",
        allow_abbrev=False,
    )
    folders.add_runs_option(parser)
    parser.add_argument(
        "--output",
        type=Path,
        default=DEFAULT_PAGE,
        metavar="FILE",
        help="the page to write (default: dashboard/index.html, beside the report's folder)",
    )
    options = parser.parse_args(arguments)
    with reported():
        data = gather(folders.chosen_runs(options))
        for why in data["damaged"]:
            print(f"cnw: a run was left out: {why}", file=sys.stderr)
        print(f"The dashboard is {write(data, options.output)}")
    return 0


def gather(runs: Path) -> dict[str, Any]:
    with ProcessPoolExecutor(host_cores()) as pool:
        read = list(pool.map(_digest, folders.run_folders(runs), chunksize=RUNS_AT_A_TIME))
        digests = sorted((each for each in read if isinstance(each, Digest)), key=_time)
        commits, histories = _by_commit(digests)
        series = list(pool.map(_described, histories.items(), chunksize=METRICS_AT_A_TIME))
    return {
        "commits": commits,
        "series": sorted(series, key=lambda each: (-each["loss"], each["test"])),
        "damaged": [each for each in read if isinstance(each, str)],
    }


def write(data: dict[str, Any], page: Path) -> Path:
    page = page / "index.html" if page.is_dir() else page
    templates = jinja2.Environment(loader=jinja2.PackageLoader("cnw.history", "."), autoescape=True)
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    page.parent.mkdir(parents=True, exist_ok=True)
    write_whole(page, templates.get_template("dashboard.html").render(data=data))
    return page.absolute()


def _digest(folder: Path) -> Digest | str:
    """Or else what is wrong with the run."""
    try:
        run = read_run(folder)
    except ResultsError as error:
        return str(error)
    commit = str(run.manifest.get("commit") or "unknown")[:COMMIT_DIGITS]
    has_other_image = any(each.get("own_kernel") for each in run.manifest["machines"].values())
    commit += "" if run.manifest.get("clean") and not has_other_image else "+"
    return Digest(folder.name, run.manifest["started"], commit, _at_the_ends(samples_of(run)))


def _at_the_ends(samples: dict[Metric, Sample]) -> dict[Metric, Sample]:
    """Of a range of message sizes: the empty message, the smallest other and the largest."""
    sizes: dict[Metric, list[int]] = defaultdict(list)
    for metric in samples:
        if metric.message_bytes:
            sizes[metric._replace(message_bytes=None)].append(metric.message_bytes)
    inner = {
        metric._replace(message_bytes=size)
        for metric, own in sizes.items()
        for size in sorted(own)[1:-1]
    }
    return {metric: sample for metric, sample in samples.items() if metric not in inner}


def _time(digest: Digest) -> tuple[str, str]:
    return digest.started, digest.run


def _by_commit(digests: Iterable[Digest]) -> tuple[list[dict[str, Any]], dict[Metric, History]]:
    """Commits are in the order of their first runs."""
    places: dict[tuple[str, str], int] = {}
    commits: list[dict[str, Any]] = []
    histories: dict[Metric, History] = defaultdict(dict)
    for digest in digests:
        code = digest.commit, digest.run if digest.commit.endswith("+") else ""
        if (place := places.setdefault(code, len(places))) == len(commits):
            commits.append({"commit": digest.commit, "started": digest.started, "runs": []})
        commits[place]["runs"].append(digest.run)
        for metric, sample in digest.samples.items():
            histories[metric].setdefault(place, []).append(sample)
    return commits, histories


def _described(item: tuple[Metric, History]) -> dict[str, Any]:
    metric, history = item
    places = sorted(history)
    draws = [[value for sample in history[place] for value in sample.values] for place in places]
    values = list(map(median, draws))
    levels = changes.levels(values, metric.kind)
    loss = changes.standing_loss(levels, metric.better)
    tools = {
        at: changes_between(history[places[at - 1]][0], history[place][-1])
        for at, place in enumerate(places)
        if at
    }
    return {
        "test": metric.test,
        "benchmark": metric.benchmark,
        "kernel": metric.kernel,
        "layout": metric.layout,
        "machine": metric.machine,
        "command": metric.command,
        "kind": schema.kind_label(metric.kind, metric.indicative),
        "unit": metric.unit,
        "better": metric.better,
        "places": places,
        "values": [float(f"{value:.5g}") for value in values],
        "samples": list(map(len, draws)),
        "levels": levels,
        "loss": loss if math.isfinite(loss) else math.copysign(ENDLESS, loss),
        "tools": {at: names for at, names in tools.items() if names},
    }
