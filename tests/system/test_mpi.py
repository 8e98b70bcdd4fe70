"""Unmodified MPICH over our provider, on real nodes. The programs check their own data."""

import json

import pytest

from conftest import only, slow
from mpi_cases import CASES, assert_passes

# `make test` runs each program in one placement, and `make test-all` in all three.
RANKS = {"-SN": 2, "-VN2": 3, "-VN4": 4}
USUAL_MODE = {
    "mpi_messages": "-SN",
    "mpi_floods": "-VN2",
    "mpi_collectives": "-VN4",
    "mpi_windows": "-VN2",
    "mpi_files": "-SN",
}
USUAL_PROGRAMS = {
    "cnw-gp": CASES,
    "cnw-ap": ["mpi_messages", "mpi_floods", "mpi_windows"],
    "cnl": ["mpi_messages", "mpi_files"],
    "cnl-tuned": ["mpi_windows"],
}
PLACEMENTS = [
    (pytest.param if mode == usual and name in names else slow)(kernel, name, mode)
    for kernel, names in USUAL_PROGRAMS.items()
    for name, usual in USUAL_MODE.items()
    for mode in RANKS
]

SUMS = 500
"""More than all the other messages of a job."""
RENDEZVOUS = {"MPIR_CVAR_CH4_OFI_EAGER_THRESHOLD": "8192"}


def assert_greets(result, ranks):
    assert (result.returncode, result.stderr) == (0, "")
    expected = [f"rank {rank} of {ranks}, sum {sum(range(ranks))}" for rank in range(ranks)]
    assert sorted(result.stdout.splitlines()) == sorted(expected)


@only("cnw-gp", slow("cnl"))
@pytest.mark.parametrize("language", ["c", "cxx", "fortran"])
def test_hello(yod, program, language):
    assert_greets(yod("-sz", 2, "-VN2", program(f"mpi_hello_{language}")), 2)


@only("cnw-ap")
def test_one_rank_alone(yod, program):
    assert_greets(yod("-sz", 1, program("mpi_hello_c")), 1)


@pytest.mark.parametrize(("yod", "name", "mode"), PLACEMENTS, indirect=["yod"])
def test_program(yod, program, tmp_path, name, mode):
    assert_passes(yod("-sz", RANKS[mode], mode, program(name), cwd=tmp_path), name)


@only(slow("cnw-gp"), "cnw-ap", slow("cnl"))
@pytest.mark.parametrize("name", ["mpi_messages", "mpi_floods"])
def test_long_messages_with_mpichs_rendezvous(yod, program, tmp_path, name):
    assert_passes(yod("-sz", 2, program(name), env=RENDEZVOUS, cwd=tmp_path), name)


@only("cnw-gp", "cnw-ap", slow("cnl"))
@pytest.mark.parametrize("mode", ["-SN", slow("-VN2")])
def test_long_messages_arrive_while_both_ranks_compute(yod, program, mode):
    assert_passes(yod("-sz", 2, mode, program("mpi_overlap")), "mpi_overlap")


@only("cnw-gp", slow("cnw-ap"), slow("cnl"), slow("cnl-tuned"))
@pytest.mark.parametrize(("ranks", "mode", "order"), [(5, "-VN4", "wrap"), slow(4, "-VN2", "smp")])
def test_node_aware_collectives(yod, program, ranks, mode, order):
    settings = {"MPI_COLL_OPT_ON": "1", "MPICH_RANK_REORDER_METHOD": order}
    if yod.target == "cnl-tuned":
        settings["MPIR_CVAR_REDUCE_COMPOSITION"] = "1"  # See the limits in docs/mpi.md.
    assert_passes(yod("-sz", ranks, mode, program("mpi_levels"), env=settings), "mpi_levels")


@pytest.mark.slow
@only("cnw-gp")
def test_node_aware_collectives_use_the_network_less(yod, cnw, program):
    def sent_so_far():
        status = json.loads(cnw("status", "--machine", yod.machine, "--json").stdout)
        return sum(nic["counters"]["messages_sent"] for nic in status["counts"]["nics"])

    def messages(wish):
        before = sent_so_far()
        result = yod("-sz", 4, "-VN2", program("mpi_sums"), SUMS, env={"MPI_COLL_OPT_ON": wish})
        assert (result.returncode, result.stderr) == (0, "")
        return (sent_so_far() - before) // SUMS

    assert (messages("0"), messages("1")) == (4, 2)


@only("cnw-gp", slow("cnw-ap"))
@pytest.mark.parametrize("name", ["mpi_collectives", slow("mpi_floods")])
def test_sixteen_ranks_on_four_nodes(yod, program, tmp_path, name):
    assert_passes(yod("-sz", 16, "-VN4", program(name), cwd=tmp_path), name)


@only("cnw-gp", slow("cnw-ap"), slow("cnl"), slow("cnl-tuned"))
def test_abort_ends_the_job_with_its_code(yod, program):
    result = yod("-sz", 3, "-VN2", program("mpi_abort"))
    assert result.returncode == 7
    assert "rank 2 aborted the job with code 7" in result.stderr
    if yod.target == "cnw":
        assert result.stdout == ""


@only("cnw-gp")
def test_a_dropped_request_ends_the_job(yod, program):
    result = yod("-sz", 2, program("mpi_stray_put"))
    assert (result.returncode, result.stdout) == (1, "")
    assert "rank 1: Portals dropped 1 incoming request" in result.stderr
