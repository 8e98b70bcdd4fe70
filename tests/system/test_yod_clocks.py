"""yod's part in both clocks: a job that repeats or says why not, and a wrong clock found out."""

import os
import pty
import re
import subprocess
import time
from contextlib import contextmanager

import pytest

from cnw import paths
from cnw.compare.jobs import TIMES
from cnw.machine import Spec, booted
from cnw.results.simulation import read_simulation
from cnw.results.witness import read_witnesses
from conftest import HANG_SECONDS, Child, only, run, slow
from simulated import BENCHMARKS, Job

CLOSING_LINE = re.compile(
    r"yod: simulated (?P<ms>\d+\.\d{6}) ms on (?P<model>.+) with seed (?P<seed>\d+); "
    r"\d+\.\d{6} ms lost to the pause rule(; unrepeatable: (?P<why>.+))?\n\Z"
)
PAUSE_SECONDS = 0.3
on_both_kernels = pytest.mark.parametrize("target", ["cnw", slow("cnl")])


@pytest.fixture
def exact(program, runtime):
    """`exact(target, action, *options)` is a command that runs outside_world.c."""

    def command(target, action, *options):
        where = ["-clock", "exact", "-target", target, *options]
        return [paths.YOD, *where, program("outside_world", "-static"), action]

    return command


def closing(errors):
    """The last line. Before it, the first job of its kind tells of making a snapshot."""
    match = CLOSING_LINE.search(errors)
    assert match, errors
    return match


@contextmanager
def started(command, stdin=subprocess.PIPE):
    """A job that has said that it is running."""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with Child(command, stdin=stdin, text=True, **pipes) as job:
        try:
            assert os.read(job.stdout.fileno(), len("running\n")) == b"running\n"
            yield job
        finally:
            job.kill()


def finish(job, last_input=None):
    output, errors = job.communicate(last_input, timeout=HANG_SECONDS)
    assert job.returncode == 0, errors
    return output, closing(errors).groupdict()


@on_both_kernels
def test_a_job_repeats_whatever_input_it_leaves_unread(exact, target):
    first = run(exact(target, "look"))
    assert first.stdout.startswith("running\n1199145600.")
    assert closing(first.stderr).group("model", "seed", "why") == ("xt4", "1", None)
    reading, writing = os.pipe()
    with os.fdopen(reading) as silent_pipe, os.fdopen(writing, "w"):
        second = run(exact(target, "look"), stdin=silent_pipe)
    assert (second.stdout, closing(second.stderr)[0]) == (first.stdout, closing(first.stderr)[0])


@pytest.mark.slow
@on_both_kernels
def test_an_mpi_job_repeats_to_the_nanosecond(runtime, target):
    hello = paths.PREFIX / "libexec/cnw/benchmarks/hello"
    command = [paths.YOD, "-clock", "exact", "-target", target, "-sz", 4, "-VN2", hello]
    first, second = (closing(run(command).stderr) for _ in range(2))
    assert first[0] == second[0]
    assert first["why"] is None


def test_the_seed_and_the_machine_file_take_effect(exact, tmp_path):
    slow = tmp_path / "slow cores.toml"
    slow.write_text('base = "xt4"\ninstruction_ps = 1820')
    usual = run(exact("cnw", "look"))
    other = run(exact("cnw", "look", "-seed", "7", "-machine", slow))
    assert closing(other.stderr).group("model", "seed") == (slow.name, "7")
    assert float(closing(other.stderr)["ms"]) > float(closing(usual.stderr)["ms"])
    assert not set(other.stdout.split()[-2:]) & set(usual.stdout.split()[-2:])


@pytest.mark.parametrize("target", ["cnw", slow("cnl")])
def test_a_slow_writer_and_a_slow_reader_take_no_time(exact, target):
    line = "a line of input\n"
    with started(exact(target, "repeat")) as job:
        brisk = finish(job, 3 * line)
    with started(exact(target, "repeat")) as job:
        for _ in range(3):
            time.sleep(PAUSE_SECONDS)
            print(line, end="", file=job.stdin, flush=True)
        job.stdin.close()
        job.stdin = None
        time.sleep(5 * PAUSE_SECONDS)
        assert finish(job) == brisk
    assert brisk[0].count(line) == 3 << 15
    assert brisk[1]["why"] is None


@on_both_kernels
@pytest.mark.parametrize(("action", "why"), [("look", None), ("echo", "the job read a terminal")])
def test_only_reading_a_terminal_makes_a_job_unrepeatable(exact, target, action, why):
    keyboard, terminal = pty.openpty()
    with (
        os.fdopen(keyboard, "wb", 0) as keys,
        os.fdopen(terminal) as stdin,
        started(exact(target, action), stdin) as job,
    ):
        keys.write(b"typed\n")
        output, line = finish(job)
    assert line["why"] == why
    assert (output == "typed\n") == (action == "echo")


def test_a_job_that_awaits_its_terminal_does_not_use_up_all_time(exact):
    keyboard, terminal = pty.openpty()
    with (
        os.fdopen(keyboard, "wb", 0) as keys,
        os.fdopen(terminal) as stdin,
        started(exact("cnw", "echo"), stdin) as job,
    ):
        time.sleep(1)
        keys.write(b"typed\n")
        _, line = finish(job)
    assert float(line["ms"]) < 10 * 24 * 3600 * 1000


def test_a_writer_that_waits_for_the_job_does_not_hang_it(exact):
    with started(exact("cnw", "echo")) as job:
        print("question", file=job.stdin, flush=True)
        assert job.stdout.readline() == "question\n"
        assert finish(job)[1]["why"].startswith("the job waited more than 5 s")


def test_a_linux_rank_that_polls_gets_its_input(exact):
    result = run(exact("cnl", "poll"), input="polled\n")
    assert result.stdout == "running\npolled\n"
    assert closing(result.stderr)["why"] is None


@only("cnw-gp", "cnl")
def test_a_true_wall_clock_passes_its_check(yod):
    result = yod("-sz", 2, "/bin/sleep", 1)
    assert (result.returncode, result.stderr) == (0, "")


@pytest.mark.slow
def test_a_wrong_wall_clock_fails_the_job(runtime):
    with booted(Spec("cnl", cores=1, append="tsc_early_khz=500000"), "hasty"):
        result = run([paths.YOD, "-machine", "hasty", "-target", "cnl", "/bin/sleep", 1])
    assert result.returncode == 1
    assert result.stderr.startswith("yod: the clock of node 0 runs fast, so this job's timings")


def test_the_parts_of_a_jobs_time_add_up_and_each_rank_says_what_it_had():
    done = Job("cnw-gp", "-sz 2 -VN2 -times -witness -small_pages", (BENCHMARKS / "hello",)).result
    load, start_up, run, exit_ = map(float, TIMES.search(done.stderr.encode()).groups())
    assert min(load, start_up) > max(run, exit_) and min(run, exit_) > 0
    simulated = read_simulation(done.stderr.encode()).simulated_ms
    assert start_up + run + exit_ == pytest.approx(simulated, abs=1e-5)
    assert read_witnesses(done.stderr.encode()) == [
        (rank, "cnw", "nid00000", 2 + rank, 1, "4k") for rank in (0, 1)
    ]
