"""Jobs that end in every way, one after another, leave a machine exactly as they found it."""

import random
import signal
import subprocess
import time
from collections import Counter
from pathlib import Path

import pytest

from cnw.machine import Spec, booted, counters, describe
from conftest import HANG_SECONDS, Child, Yod
from watching import eventually

NODES = 2
ONE_ON_A_NODE = [("-sz", 1), ("-sz", 2)]
SHAPES = [*ONE_ON_A_NODE, ("-sz", 3, "-VN2"), ("-sz", 4, "-VN2", "-d", 2)]
REFUSED, TIMED_OUT = 2, 124


class Jobs:
    """Each public method runs one job, and checks how it ends."""

    def __init__(self, machine, program, folder):
        self._machine, self._program, self._folder = machine, program, folder
        self._random = random.Random(2008)

    def _command(self, words, shapes):
        yod = Yod("cnw", self._random.choice(["gp", "ap"]), self._machine)
        pages = self._random.choice([(), (), ("-small_pages",)])
        return yod.command(*self._random.choice(shapes), *pages, "-stack", "1M", *words)

    def _run(self, status, *words, shapes=SHAPES, meddle=lambda job: None):
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        with Child(self._command(words, shapes), cwd=self._folder, **pipes) as job:
            try:
                meddle(job)
                errors = job.communicate(timeout=HANG_SECONDS)[1].decode()
            finally:
                job.kill()
        assert job.returncode == status, (job.args, errors)
        return errors

    def _signal(self, number, status, *words):
        def meddle(job):
            assert job.stdout.readline()
            job.send_signal(number)

        self._run(status, *words, meddle=meddle)

    def _waiters(self):
        return self._program("ending"), *["wait"] * 4

    def _threads(self, deed):
        return self._program("thread_deeds", "-fopenmp"), deed

    def success(self):
        assert "vanished" in self._run(0, "/bin/touch", "/tmp/left by a job")

    def exit_of_a_thread(self):
        self._run(7, "-noise", "1kHz:10us", *self._threads("exit"))

    def crash(self):
        self._run(128 + signal.SIGSEGV, self._program("ending"), "fault", "wait", "wait", "wait")

    def core_file(self):
        assert "it left core." in self._run(128 + signal.SIGSEGV, "-core", *self._threads("crash"))

    def interrupt(self):
        self._signal(signal.SIGINT, 128 + signal.SIGINT, *self._waiters())

    def time_out(self):
        assert "time limit" in self._run(TIMED_OUT, "-tlimit", 1, *self._waiters())

    def refusal_by_the_node(self):
        hoard = self._program("hoard", "-DMEGABYTES=1015")
        assert "on node" in self._run(REFUSED, hoard, shapes=ONE_ON_A_NODE)

    def yod_killed_in_a_flood_of_messages(self):
        self._signal(signal.SIGKILL, -signal.SIGKILL, self._program("endless_puts"))

    def yod_killed_at_any_moment(self):
        def meddle(job):
            time.sleep(self._random.uniform(0, 0.4))
            job.kill()

        self._run(-signal.SIGKILL, *self._waiters(), meddle=meddle)


KINDS = [name for name in vars(Jobs) if not name.startswith("_")]


def free_memory(machine, program):
    """Of each rank of a job that fills the machine."""
    ranks = 4 * len(describe(machine)["nodes"])
    result = Yod("cnw", "gp", machine)("-sz", ranks, "-VN4", program("kernel_node"), "memory")
    assert (result.returncode, len(result.stdout.splitlines())) == (0, ranks), result.stderr
    return result.stdout


def holdings(machine):
    """What the NICs and the fabric hold. The sources that are left are those for other nodes."""
    description = describe(machine)
    nodes, nics = len(description["nodes"]), counters.read(description)["nics"]
    used = [{name: pool["used"] for name, pool in nic["pools"].items()} for nic in nics]
    return (
        [
            (u["pendings"], u["held_packets"], u["transmit_fifo"], u["sources"] <= nodes)
            for u in used
        ],
        len(list(Path(f"/proc/{description['fabric_pid']}/fd").iterdir())),
    )


def endure(machine, program, folder, kinds):
    idle = [(0, 0, 0, True)] * len(describe(machine)["nodes"])
    eventually(lambda: holdings(machine)[0] == idle)
    descriptors, memory = holdings(machine)[1], free_memory(machine, program)
    jobs = Jobs(machine, program, folder)
    for kind in kinds:
        getattr(jobs, kind)()
    assert free_memory(machine, program) == memory
    eventually(lambda: holdings(machine) == (idle, descriptors))
    print(dict(Counter(kinds)), memory.split()[:2], holdings(machine))


@pytest.mark.slow
def test_one_job_of_each_kind(runtime, program, tmp_path):
    with booted(Spec(nodes=NODES), "patient"):
        endure("patient", program, tmp_path, KINDS)


@pytest.mark.slow
@pytest.mark.timeout(3 * 3600)
def test_a_thousand_jobs(runtime, program, tmp_path):
    with booted(Spec(nodes=NODES), "patient"):
        endure("patient", program, tmp_path, random.Random(1000).choices(KINDS, k=1000))
