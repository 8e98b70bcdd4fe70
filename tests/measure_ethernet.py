"""`make ethernet-benchmark`: MPI between two PCs that QEMU emulates, for each card and kernel.

Every kernel's nodes are up at once, on one switch, and take turns.
"""

import os
import statistics
import sys
import tempfile
from collections import defaultdict
from contextlib import ExitStack

from cnw import paths
from cnw.machine import Spec, booted
from cnw.results.output import read_output
from conftest import CONFIGURATIONS, run
from lab import CARDS, direct, opened_lab

ROUNDS = 7
LONG = 1 << 20
OPTIONS = f"PingPong --max-bytes {LONG} --step {LONG} --samples 5 --budget-ms 200"


def boot(lab, card, cleanup):
    for place, system in enumerate(dict.fromkeys(each for each, _ in CONFIGURATIONS.values())):
        file = lab.describe(2, first=2 * place, static=True, heartbeat_seconds=30)
        for nid in range(2):
            lab.switch_on(2 * place + nid, *direct(file, nid, system), card=card)
        cleanup.enter_context(booted(Spec(system, nodes=2, model=str(file)), system))


def ping_pong(system, portals):
    """The median microseconds for each size."""
    where = ["-machine", system, "-target", system, "-portals", portals, "-sz", 2, "-SN"]
    program = paths.LIBEXEC / "benchmarks" / "pallas"
    job = run([paths.YOD, *where, program, *OPTIONS.split()], text=False, check=True)
    timings = read_output(job.stdout).all("timing")
    return {each.whole("bytes"): statistics.median(each.numbers("samples_us")) for each in timings}


def spread(values):
    return f"{statistics.median(values):.0f} ({min(values):.0f} to {max(values):.0f})"


def measure(card):
    rounds = defaultdict(list)
    with tempfile.TemporaryDirectory() as folder, opened_lab(folder) as lab, ExitStack() as cleanup:
        os.environ["CNW_RUNTIME_DIR"] = folder
        boot(lab, card, cleanup)
        for _ in range(ROUNDS):
            for name, configuration in CONFIGURATIONS.items():
                rounds[name].append(ping_pong(*configuration))
    for name, times in rounds.items():
        latency, rate = [each[0] for each in times], [LONG / each[LONG] for each in times]
        print(f"{card:8}{name:11}{spread(latency):24}{spread(rate)}", flush=True)


if __name__ == "__main__":
    if os.geteuid():
        sys.exit("This needs root, to make a network namespace.")
    print(f"By the wall clock, under software emulation. The median and range of {ROUNDS} jobs.")
    print(f"{'Card':8}{'Kernel':11}{'0 bytes, us':24}1 MB, MB/s")
    for each in CARDS:
        measure(each)
