"""The largest machine, on real nodes."""

import time

import pytest

from cnw import paths
from cnw.machine import Spec, booted
from cnw.machine.rack import MOST_NODES
from conftest import run
from mpi_cases import CASES
from watching import states

HANG_SECONDS = 1800


@pytest.mark.slow
@pytest.mark.timeout(2 * HANG_SECONDS)
def test_one_mpi_job_on_64_nodes(runtime, program):
    command = [paths.YOD, "-sz", MOST_NODES, program("mpi_collectives")]
    began = time.monotonic()
    with booted(Spec(nodes=MOST_NODES, cores=1, memory=192 << 20)):
        up = time.monotonic()
        job = run(command, timeout=HANG_SECONDS)
        print(f"The boot took {up - began:.1f} s, and the job {time.monotonic() - up:.1f} s.")
        assert job.returncode == 0, job.stderr
        assert [line.split()[0] for line in job.stdout.splitlines()] == ["ok"] * len(
            CASES["mpi_collectives"]
        )
        assert states() == ["ready"] * MOST_NODES
