"""The job as a Portals program sees it: ranks, barriers, signals and clocks."""

import signal
import subprocess

import pytest

from conftest import only, slow

pytestmark = only("cnw-gp", slow("cnl"))


@pytest.fixture
def job(program):
    return program("portals_job")


def test_the_map_has_each_ranks_id_whatever_yod_inherits(yod, job, tmp_path):
    stale = {"PTL_MY_RID": "7", "PTL_NIDMAP": "9", "PTL_PIDMAP": "9"}
    result = yod("-sz", 5, "-VN3", job, "identity", cwd=tmp_path, env=stale)
    assert (result.returncode, result.stderr) == (0, "")
    assert sorted(result.stdout.splitlines()) == [f"{rank} of 5" for rank in range(5)]


def test_a_barrier_that_cannot_open_ends_the_job(yod, job):
    result = yod("-sz", 3, "-VN", job, "desert")
    assert (result.returncode, result.stdout) == (1, "")
    assert result.stderr == "yod: rank 1 exited while others wait in a barrier\n"


def test_the_barrier_works_before_beside_and_after_mpi(yod, program, tmp_path):
    result = yod("-sz", 3, "-VN", program("portals_job", "-DWITH_MPI"), "mpi", cwd=tmp_path)
    assert (result.returncode, result.stdout, result.stderr) == (0, "3, then 0\n" * 3, "")


def test_killrank_reaches_the_caller_or_the_job(yod, job):
    result = yod("-sz", 4, "-VN", job, "signals")
    assert (result.returncode, result.stdout) == (128 + signal.SIGKILL, "caught\n" * 4)


def test_dclock_and_the_cycle_rate_agree(yod, job):
    result = yod(job, "clocks", stderr=subprocess.STDOUT)
    assert (result.returncode, result.stdout) == (0, "agree\n")
