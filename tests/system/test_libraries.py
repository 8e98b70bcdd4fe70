"""OpenBLAS, and Python with NumPy and mpi4py, unmodified."""

import os
import sys
from pathlib import Path

import numpy as np
import pytest

from conftest import PROGRAMS, only, run

pytestmark = [pytest.mark.slow, only("cnw-gp", "cnl")]


@pytest.mark.parametrize("cores", [1, 3])
def test_openblas_has_a_thread_for_each_core(yod, program, cores):
    executable = program("blas_product", "-lopenblas")
    _, *expected = run([executable]).stdout.splitlines()
    result = yod("-d", cores, executable)
    assert (result.returncode, result.stderr) == (0, "")
    assert result.stdout.splitlines() == [f"{cores} threads", *expected]
    assert expected[-1] == "solved 1"


@pytest.mark.timeout(900)
@pytest.mark.parametrize("options", [["-sz", 2], ["-sz", 4, "-VN2", "-d", 2]], ids=["2", "4"])
def test_python_needs_nothing_but_yod(yod, tmp_path, options):
    ranks = range(options[1])
    search = {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    result = yod(*options, "python", PROGRAMS / "arrays.py", cwd=tmp_path, env=search, timeout=800)
    assert (result.returncode, result.stderr) == (0, "")
    rows = np.arange(64 * 64).reshape(64, 64) % 7
    total = int(sum(((rows + rank) @ (rows + rank).T).sum() for rank in ranks))
    reports = [{"rank": rank, "sum": total} for rank in ranks]
    assert result.stdout == f"{reports}\n[1. 2.] [2. 0.]\n"
    assert (tmp_path / "ranks.bin").read_bytes() == b"".join(bytes([rank] * 4) for rank in ranks)
