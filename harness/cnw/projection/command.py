"""`cnw project`: its options, and the run in which it keeps its result."""

import argparse
import re
import shlex
import sys
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path

from cnw.analysis import labels, projected
from cnw.compare.sides import KERNELS
from cnw.errors import UsageError, reported
from cnw.projection import curves, inputs, layout, netgauge
from cnw.projection.curves import Curve
from cnw.projection.inputs import Measured
from cnw.projection.noise import SILENCE, Trace
from cnw.results import folders, provenance, schema
from cnw.results.catalogue import PROJECTED_PROXIES
from cnw.results.latest import read_latest
from cnw.results.reader import Run, read_run
from cnw.results.schema import Row
from cnw.wording import printable

MOST_NODES = 200_000
MOST_SAMPLED_RANKS = 1_200_000
LONGEST_ROW = 2000
"""Of a grid of ranks. A wavefront takes a stage for each rank in a row."""
USUAL_NODES = (2, 8, 32, 128, 512, 2048, 8192, 32_768, 100_000)
EQUAL_NOISES = ("10Hz:2.5ms", "100Hz:250us", "1kHz:25us", "10kHz:2.5us")
NUMBER = r"([0-9]{1,9}(?:\.[0-9]+)?)"
NOISE = re.compile(rf"{NUMBER}(k?)hz:{NUMBER}(n|u|m|)s", re.IGNORECASE)
FACTORS = {"k": 1e3, "n": 1, "u": 1e3, "m": 1e6}
COPIED_COLUMNS = ("machine", "os", "portals", "pages", "indicative")


def main(arguments: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if arguments is None else arguments)
    options = _parser().parse_args(words)
    with reported():
        _check(options)
        noises = {text: periodic(text) for text in options.noise}
        noises |= {f"trace {printable(str(file))}": netgauge.read(file) for file in options.trace}
        folders.writable_runs_folder()
        run, kernels = _measured(options)
        if options.export:
            _export(kernels, options.export)
        else:
            _project(_curves(options, kernels, noises), options, run, words)
    return 0


def periodic(text: str) -> Trace:
    if found := NOISE.fullmatch(text.strip().lower()):
        hertz = float(found[1]) * FACTORS.get(found[2], 1)
        length = float(found[3]) * FACTORS.get(found[4], 1e9)
        if hertz and (trace := Trace.periodic(hertz, length)).share <= netgauge.MOST_SHARE:
            return trace
    raise UsageError(
        f"--noise takes a frequency and a length, such as 1kHz:25us, that leave a tenth of the "
        f"time free; not {text!r}"
    )


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="cnw project",
        description="Predict the proxies' run time against the number of nodes, from measured "
        "noise, message costs and phases. It measures them first if no run has them.",
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("proxies", nargs="*", metavar="PROXY", help=f"of {', '.join(PROJECTED_PROXIES)} (all)")
    add("--kernel", action="append", choices=KERNELS, help="only this one; may be repeated")
    add("--nodes", type=_sizes, default=USUAL_NODES, metavar="N,...", help="(default: 2 to 100000)")
    add(
        "--noise",
        action="append",
        default=[],
        metavar="FREQUENCY:LENGTH",
        help="such as 1kHz:25us, in place of the kernel's own noise; may be repeated",
    )
    add(
        "--trace",
        action="append",
        default=[],
        type=Path,
        metavar="FILE",
        help="likewise, a trace in Netgauge's format",
    )
    add("--export", type=Path, metavar="FOLDER", help="only write each kernel's trace there")
    add("--from", dest="run", metavar="RUN", help="take the measurements from this run")
    add("--samples", type=int, metavar="N", help="at each size (default: fewer as it grows)")
    add("--seed", type=int, default=1, help="for each rank's place in the trace (default: 1)")
    return parser


def _sizes(text: str) -> list[int]:
    words = [word.strip() for word in text.split(",")]
    if not all(re.fullmatch("[1-9][0-9]{0,8}", word) and int(word) <= MOST_NODES for word in words):
        raise argparse.ArgumentTypeError(f"takes numbers from 1 to {MOST_NODES}, not {text!r}")
    return sorted(set(map(int, words)))


def _check(options: argparse.Namespace) -> None:
    for proxy in set(options.proxies) - set(PROJECTED_PROXIES):
        raise UsageError(f"{proxy!r} has no timeline; choose from {', '.join(PROJECTED_PROXIES)}")
    for nodes in options.nodes:
        length, width = layout.factorize(nodes, 2)
        if length > LONGEST_ROW:
            raise UsageError(
                f"{nodes} nodes make a grid of {length} x {width}, and a row has at most "
                f"{LONGEST_ROW}; choose a number whose factors are closer"
            )
    most = MOST_SAMPLED_RANKS // max(*options.nodes, 1000)
    if options.samples is not None and not 1 <= options.samples <= most:
        raise UsageError(f"--samples is 1 to {most} for {max(options.nodes)} nodes")
    if options.seed < 0:
        raise UsageError("--seed cannot be negative")


def _measured(options: argparse.Namespace) -> tuple[Run, dict[str, Measured]]:
    """Unless kernels are named, those that the run has measured in full."""
    if options.run:
        run = read_run(folders.find_run(options.run, folders.runs_folder()))
    else:
        latest = read_latest([inputs.CHECK])
        run = latest.runs[-1] if len(latest.rows) else _measure()
    parts, found = (
        ("selfish", "loggp", *(options.proxies or PROJECTED_PROXIES)),
        inputs.by_kernel(run),
    )
    whole = {n: found[key] for n, key in KERNELS.items() if key in found and found[key].has(*parts)}
    wanted = options.kernel or list(whole) or list(KERNELS)
    if lacking := [name for name in wanted if name not in whole]:
        raise UsageError(
            f"run {run.folder.name} lacks measurements of {', '.join(lacking)}; "
            f"`cnw reframe -r {inputs.CHECK}` makes them"
        )
    return run, {name: whole[name] for name in wanted}


def _measure() -> Run:
    from cnw import reframe_front  # which is slow to import

    print(
        "No run has the measurements, so they are made now. That takes a few minutes.", flush=True
    )
    outcome = reframe_front.run(["-r", inputs.CHECK])
    if outcome.status or not outcome.run:
        raise UsageError("the measurements failed, as ReFrame says above")
    return read_run(outcome.run)


def _export(kernels: dict[str, Measured], folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, measured in kernels.items():
        file = folder / f"{name}.trace"
        about = f"Detours of one rank on {name} [{labels.kinds(measured.rows)}]"
        file.write_text(netgauge.write(measured.trace(), about))
        print(file)


def _curves(
    options: argparse.Namespace, kernels: dict[str, Measured], noises: dict[str, Trace]
) -> list[Curve]:
    """Other noise goes on the first kernel alone, unless kernels are named."""
    lines = [(name, {curves.OWN_NOISE: each.trace()}) for name, each in kernels.items()]
    if not noises and not options.kernel:
        noises = {text: periodic(text) for text in EQUAL_NOISES}
    others = {curves.NO_NOISE: SILENCE, **noises} if noises else {}
    lines += [(name, others) for name in (kernels if options.kernel else list(kernels)[:1])]
    found = []
    for proxy in dict.fromkeys(options.proxies or PROJECTED_PROXIES):
        for name, traces in lines:
            own = kernels[name]
            about: Row = {column: getattr(own.first, column) for column in COPIED_COLUMNS}
            timeline, costs = own.timeline(proxy), own.costs()
            found += [Curve(proxy, n, about, timeline, costs, each) for n, each in traces.items()]
    return [
        curve._replace(job=f"{number:02}-{curves.BENCHMARK}-{curve.proxy}-curve{number}")
        for number, curve in enumerate(found, 1)
    ]


def _project(
    chosen: list[Curve], options: argparse.Namespace, source: Run, words: Sequence[str]
) -> None:
    started, rows = datetime.now(UTC), []
    name = folders.run_name(started)
    print(f"From run {source.folder.name} [{labels.kinds(source.rows)}], with seed {options.seed}")
    made = curves.rows(chosen, options.nodes, options.samples, options.seed)
    for count, own in enumerate(made, 1):
        rows += [row | {"source": name} for row in own]
        print(f"{count} of {len(chosen)} curves", end="\r", file=sys.stderr, flush=True)
    command = shlex.join(["cnw", "project", *words])
    jobs = [{"name": curve.job, "passed": True, "seed": options.seed} for curve in chosen]
    about = {schema.PROJECTED_FROM: source.folder.name, "machines": source.manifest["machines"]}
    manifest = provenance.about(started, command) | about | {"jobs": jobs}
    raw = {f"{curve.job}.out": _inputs_in_words(curve, source) for curve in chosen}
    folder = folders.write_run(name, manifest, rows, raw)
    print(f"\n{projected.table(read_run(folder).rows).text()}\nResults saved in {folder}")


def _inputs_in_words(curve: Curve, source: Run) -> bytes:
    trace = curve.trace
    return (
        f"{curve.proxy} on {curve.about['os']} {curve.about['portals']}, with {curve.noise}\n"
        f"{len(curve.timeline)} events, and message costs, from run {source.folder.name}\n"
        f"{len(trace.starts)} detours in {trace.period:.0f} ns, which take {trace.share:.4%}\n"
    ).encode(errors="replace")
