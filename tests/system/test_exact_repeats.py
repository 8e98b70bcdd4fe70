"""A simulated result depends on the seed, and not on the host or on how it is simulated."""

import subprocess
import sys
from contextlib import ExitStack, contextmanager

import pytest

from cnw.machine import model
from cnw.machine.spec import host_cores
from cnw.results.output import read_output
from conftest import slow
from simulated import Job, largest_change, latencies, on, pallas, patient, pingpong

pytestmark = patient

TWO_NODES = "-sz 4 -VN2"
BRIEF = "--max-bytes=4K --step=64 --samples=1 --repetitions=3"
THOROUGH = "--max-bytes=256K --step=4 --samples=2 --repetitions=5"
HALF_QUANTUM = f"quantum = {model.load('xt4').quantum // 2}"
RACE_ERROR = 0.05
"""Within a node GP answers so soon that, at some sizes, the answer races its receive's posting."""
HOGS_A_CORE = 2
HOG = "import os\nparent = os.getppid()\nwhile os.getppid() == parent: pass"


@contextmanager
def heavy_load():
    with ExitStack() as hogs:
        for _ in range(HOGS_A_CORE * host_cores()):
            hog = hogs.enter_context(subprocess.Popen([sys.executable, "-c", HOG]))
            hogs.callback(hog.kill)
        yield


@on(slow=["cnw-gp", "cnw-ap", "cnl", "cnl-tuned"])
def test_one_seed_repeats_in_every_digit_on_a_loaded_host(kernel):
    words = BRIEF if kernel in ("cnw-gp", "cnl") else THOROUGH
    job = pallas(kernel, TWO_NODES, words, base="xt4")
    unloaded = latencies(job.output)
    with heavy_load():
        again = job.run()
    assert largest_change(unloaded, latencies(read_output(again.stdout.encode()))) <= 0.005
    assert again.stdout == job.result.stdout
    assert again.stderr.splitlines()[-1] == job.result.stderr.splitlines()[-1]


@on("cnw-gp", slow=["cnl"])
def test_one_seed_repeats_and_another_is_another_sample(kernel):
    first, second = (
        pallas(kernel, TWO_NODES + seed, f"PingPong Allreduce {BRIEF}", base="xt4")
        for seed in ("", " -seed 2")
    )
    assert first.run().stdout == first.result.stdout
    assert largest_change(latencies(first.output), latencies(second.output)) > 0


@on("cnw-gp", slow=["cnw-ap", "cnl", "cnl-tuned"])
@pytest.mark.parametrize("mode", ["-SN", slow("-VN2")])
def test_halving_the_quantum_moves_no_latency(kernel, mode):
    is_copied = mode == "-VN2" and kernel in ("cnw-gp", "cnl")
    change = largest_change(pingpong(kernel, mode), pingpong(kernel, mode, changes=HALF_QUANTUM))
    assert change <= (RACE_ERROR if is_copied else 0.02)


@pytest.mark.slow
@on("cnw-gp", slow=["cnw-ap", "cnl"])
def test_a_core_that_rests_is_as_quick_as_one_that_polls(program, kernel):
    """Rank 1 is on rank 0's node, and rank 2 on the next."""
    trials = (word for partner in (1, 2) for size in (0, 64, 4096) for word in (partner, size, 0))
    command = program("exact_probe"), "pingpong", *trials
    resting, polling = (
        Job(kernel, "-sz 3 -VN2", command, rest=rest).times_ns for rest in (None, "0")
    )
    print(f"{resting} ns at rest, and {polling} polling")
    assert len(resting) == 6
    assert resting == pytest.approx(polling, rel=0.02)


@on(slow=["cnl-tuned"])
def test_so_is_one_that_rests_on_shared_memory(kernel):
    assert largest_change(pingpong(kernel, "-VN2", rest="0"), pingpong(kernel, "-VN2")) <= 0.02
