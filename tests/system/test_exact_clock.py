"""The exact clock's own mechanism: cores that rest, time that skips, and every way to end a job."""

import re
import signal
import subprocess

import pytest

from cnw import paths
from cnw.machine import Spec, booted
from conftest import HANG_SECONDS, Child, run, slow

YOD = [paths.YOD, "-clock", "exact"]
HINT_SHARE = 0.02
"""The hint is a few instructions of a poll, which a job without rests does not run."""

pytestmark = pytest.mark.usefixtures("runtime")


def simulated_ms(errors):
    return float(re.search(r"yod: simulated (\S+) ms", errors)[1])


@pytest.mark.parametrize(
    "options",
    [
        ("-portals", "ap", "-machine", "jaguar"),
        slow(("-target", "cnl-tuned", "-VN2")),
        slow(("-portals", "gp", "-machine", "ideal")),
    ],
    ids=" ".join,
)
def test_resting_changes_no_loops_time(program, options):
    def times(environment):
        job = run([*YOD, *options, "-sz", 2, program("mpi_polls")], env=environment)
        assert job.returncode == 0, job.stderr
        return {name: float(ns) for name, ns in map(str.split, job.stdout.splitlines())}

    polling, resting = times({"CNW_REST": "0"}), times({})
    one_turn = polling["counted"]
    assert resting.pop("watching") == pytest.approx(polling.pop("watching"), abs=one_turn)
    assert resting == pytest.approx(polling, rel=HINT_SHARE)


def test_a_wide_exchange_leaves_the_flags_of_a_real_processor(program):
    job = run([*YOD, program("exchange_flags")])
    assert job.returncode == 0, job.stderr
    assert job.stdout == run([program("exchange_flags")]).stdout != ""


def test_an_hours_sleep_is_skipped():
    job = run([*YOD, "-machine", "xt3", "/bin/sleep", "1h"])
    assert job.returncode == 0, job.stderr
    assert simulated_ms(job.stderr) == pytest.approx(3600e3, abs=100)


@pytest.mark.parametrize(
    ("how", "status", "message"),
    [
        ("fault", 128 + signal.SIGSEGV, "rank 1 was killed by signal 11"),
        pytest.param("MPI_Abort", 17, "rank 1 aborted the job", marks=pytest.mark.slow),
    ],
)
def test_a_rank_that_fails_ends_one_that_rests(program, how, status, message):
    ending = program("ending", "-DWITH_MPI")
    job = run([*YOD, "-portals", "ap", "-sz", 2, ending, "finish", how])
    assert job.returncode == status
    assert message in job.stderr
    assert "unrepeatable" not in job.stderr


@pytest.mark.parametrize(
    ("flags", "ranks"),
    [((), ("wait", "wait")), (("-DWITH_MPI",), ("finish", "wait"))],
    ids=["asleep", "resting"],
)
def test_an_interrupt_ends_a_job_that_never_would(program, flags, ranks):
    command = ["env", "--default-signal", *YOD, "-sz", "2", program("ending", *flags), *ranks]
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with Child(command, text=True, **pipes) as job:
        try:
            assert sorted(job.stdout.readline().strip() for _ in ranks) == sorted(ranks)
            job.send_signal(signal.SIGINT)
            _, errors = job.communicate(timeout=HANG_SECONDS)
        finally:
            job.kill()
    assert job.returncode == 128 + signal.SIGINT
    assert "the job was ended by signal 2" in errors
    assert "unrepeatable" in errors


@pytest.mark.slow
def test_a_panic_ends_the_job():
    spec = Spec("cnl", clock="exact", cores=1, memory=256 << 20, append="sysctl.vm.panic_on_oom=1")
    with booted(spec):
        job = run([*YOD, "-target", "cnl", "dd", "if=/dev/zero", "of=/dev/null", "bs=200M"])
    assert job.returncode == 1
    assert "the kernel of node 0 has panicked" in job.stderr
