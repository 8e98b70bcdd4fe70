"""A Fortran MPI and OpenMP program, with a namelist, large automatic arrays and restart files."""

import signal

import numpy as np
import pytest

RANKS, THREADS = 2, 2
CELLS = 200_000  # which makes an automatic array of 24 MB
WEIGHTS = (3, 5, 7)
MODULUS = 1000003

pytestmark = pytest.mark.parametrize(
    "yod",
    [
        "cnw-gp",
        *(pytest.param(name, marks=pytest.mark.slow) for name in ("cnw-ap", "cnl", "cnl-tuned")),
    ],
    indirect=True,
)


@pytest.fixture
def model(yod, program, tmp_path):
    executable = program("hybrid_model", "-fopenmp", "-fstack-arrays")

    def job(stack, settings):
        (tmp_path / "model.nml").write_text(
            f"&model ! a comment\n CELLS = {CELLS}, weights = {WEIGHTS[0]}, {WEIGHTS[1]},\n"
            f" weights(1) = {WEIGHTS[2]}, restart = 'my state', {settings} /\n"
        )
        return yod("-sz", RANKS, "-d", THREADS, "-stack", stack, executable, cwd=tmp_path)

    return job


def field_after(steps):
    field = np.arange(1, RANKS * CELLS + 1) ** 2 % MODULUS
    for _ in range(steps):
        field = np.dot(WEIGHTS, [np.roll(field, 1), field, np.roll(field, -1)]) % MODULUS
    return field


def test_it_runs_and_resumes(model, tmp_path):
    for done, settings in ((2, "steps = 2"), (5, "steps = 3, resumes = .true.")):
        result = model("32M", settings)
        assert (result.returncode, result.stderr) == (0, "")
        assert result.stdout.split() == [str(n) for n in (done, THREADS, field_after(done).sum())]
    saved = [
        np.fromfile(tmp_path / f"my state.{rank:04}", np.int64, CELLS, offset=16)
        for rank in range(RANKS)
    ]
    assert np.array_equal(np.concatenate(saved), field_after(5))


@pytest.mark.slow
def test_an_array_too_large_for_the_stack_is_a_fault(model):
    assert model("16M", "steps = 1").returncode == 128 + signal.SIGSEGV
