"""Benchmark output and runs with round, invented figures, for tests of what reads them."""

import json
from dataclasses import replace
from pathlib import Path

from cnw.checks.choices import Choices
from cnw.checks.session import Job, Session
from cnw.results.catalogue import LOGGP_COSTS, NETPIPE_TESTS
from cnw.results.output import read_output
from cnw.results.parsers import measurements
from cnw.results.schema import CLOCK_CASE, MODELLED_BANDWIDTH, NODE_MODEL, Measurement
from cnw.results.simulation import Simulation


def output(name, *lines):
    return "\n".join([f"benchmark name={name} format=1 ranks=4", *lines, "end check=passed\n"])


def parse(text):
    return measurements(read_output(text if isinstance(text, bytes) else text.encode()))


def pallas(microseconds):
    """Six samples around the given median, which is a hundred times more at 64 KB."""

    def timing(size, median):
        samples = ",".join(f"{median * scale:g}" for scale in (0.9, 1, 1, 1, 1, 1.1))
        return f"timing test=pingpong ranks=2 path=within bytes={size} samples_us={samples}"

    sizes = timing(0, microseconds), timing(4, microseconds), timing(65536, 100 * microseconds)
    return output("pallas", *sizes, f"timing test=barrier ranks=4 samples_us={microseconds}")


def netpipe(latency_us, mb_per_s, sizes=(1, 1000, 2000, 4000, 998_000)):
    """Every test takes the latency, and then its bytes at the given rate in each direction."""
    timings = (
        f"timing test={test} path=between bytes={size} samples_us={latency_us + size / mb_per_s}"
        for test in NETPIPE_TESTS
        for size in sizes
    )
    return output("netpipe", *timings)


def loggp(us, sizes=(8, 1008)):
    """Sending and receiving take `us` each at the first size, and all else ten times as long."""
    costs = (
        f"cost name={name} path=between bytes={size} samples_us="
        f"{us * (place + 1) * (1 if name in ('send', 'sent', 'receive') else 10)}"
        for name in LOGGP_COSTS
        for place, size in enumerate(sizes)
    )
    return output("loggp", *costs)


def timeline(*events):
    """A proxy's output. Each event is as it prints them, without the first word."""
    return output("pop", f"timeline events={len(events)}", *(f"event {each}" for each in events))


def streams(rate):
    return output("streams", f"bandwidth kernel=triad samples_mb_per_s={rate},{rate}")


def selfish(detours, messages=0):
    """A tenth of a second on one rank, with detours of 2 us."""
    summary = (
        f"noise rank=0 core=3 elapsed_ns=100000000 loop_ns=9.5 detours={detours}"
        f" lost_ns={2000 * detours} longest_ns={2000 * bool(detours)} full=0 interrupts={detours}"
    )
    trace = (f"detour rank=0 start_ns={4_000_000 * at} length_ns=2000" for at in range(detours))
    return output(f"selfish messages={messages}", summary, *trace)


def job(text, os="cnw", ranks_per_node=1, portals="gp", **machine):
    parsed = read_output(text.encode())
    return Job(
        name=f"{parsed.benchmark}-{os}",
        program=parsed.benchmark,
        sha256="0" * 64,
        command=parsed.benchmark,
        partition=os,
        machine={"os": os, "clock": "wall", "accelerator": "tcg", "oversubscribed": True} | machine,
        portals=portals,
        pages="2m",
        ranks=4,
        ranks_per_node=ranks_per_node,
        files=(Path(), Path()),
        measurements=measurements(parsed),
        streams=(text.encode(), b""),
    )


def simulated(text, os="cnw", seed=1, paused_ms=0.5, unrepeatable=None, **settings):
    """A job of 100 ms by the exact clock."""
    exact = job(text, os, clock="exact", model="<mine>.toml", quantum=200, **settings)
    return replace(exact, seed=seed, simulation=Simulation(seed, 100, paused_ms, unrepeatable))


def with_node_model(exact):
    mark = Measurement(CLOCK_CASE, NODE_MODEL, "1", "higher", 1)
    return replace(exact, measurements=[*exact.measurements, mark])


def modelled(exact, mb_per_s):
    """The job, with the machine file's bandwidth as netpipe's check records it."""
    bandwidth = Measurement(CLOCK_CASE, MODELLED_BANDWIDTH, "MB/s", "higher", mb_per_s)
    return replace(exact, measurements=[*exact.measurements, bandwidth])


def saved(*jobs):
    """Store the jobs as a run in $CNW_RUNS_DIR, and return its folder."""
    session = Session(["-r"], Choices())
    for each in jobs:
        session.add(each)
    session.save()
    return session.folder


def timed(check, seconds, os="cnw", case="", seed=1, **changes):
    """A job of any check whose one figure is a time."""
    time = Measurement(case, "time", "s", "lower", seconds)
    named = {"name": f"{check}-{os}", "program": check, "command": check, "measurements": [time]}
    return replace(simulated(streams(1), os, seed), **named | changes)


def at_commit(folder, commit, **manifest):
    """Say that a saved run was of that commit, with a clean tree."""
    file = folder / "manifest.json"
    stated = json.loads(file.read_text()) | {"commit": commit, "clean": True} | manifest
    file.write_text(json.dumps(stated))
    return folder
