"""`yod -shm`: memory that a node's ranks share, and MPI over it."""

import json

import pytest

from conftest import Yod, only, slow
from mpi_cases import assert_passes

SHM = ("-shm", "32M")


@only("cnw-gp")
def test_it_behaves_as_on_linux(yod, shared_machine, program):
    linux = Yod("cnl", "gp", shared_machine("cnl"))
    ours, theirs = (each(*SHM, "-sz", 2, "-VN2", program("shared_memory")) for each in (yod, linux))
    assert (ours.returncode, theirs.returncode) == (0, 0), ours.stderr + theirs.stderr
    assert ours.stdout == theirs.stdout
    assert (ours.stdout.count(": true\n"), ours.stdout.count("FALSE")) == (20, 0)


def outcomes(result):
    return [line.rpartition(": ")[2] for line in result.stdout.splitlines()]


@only("cnw-gp")
def test_a_mapped_file_keeps_its_place(yod, program):
    assert outcomes(yod(*SHM, program("shared_memory"), "limits")) == [
        *["true"] * 3,
        *("ENOSPC", "ok", "ENOSPC", "EBUSY", "ENXIO", "EINVAL", "ok", "ok", "ok"),
    ]


@only("cnw-gp")
def test_a_job_that_does_not_ask_shares_nothing(yod, program):
    assert outcomes(yod(program("shared_memory"), "limits"))[-1] == "EPERM"
    assert yod("/bin/ls", "/dev/shm").returncode == 2


@only("cnw-gp")
def test_no_job_finds_the_files_of_the_last(yod):
    assert yod(*SHM, "/bin/dd", "if=/dev/urandom", "of=/dev/shm/left", "count=9").returncode == 0
    listed = yod(*SHM, "/bin/ls", "/dev/shm")
    assert (listed.returncode, listed.stdout) == (0, "")


@only("cnw-gp")
def test_more_than_a_node_has_is_refused(yod):
    result = yod("-shm", "4G", "/bin/true")
    assert result.returncode == 2
    assert "too little memory" in result.stderr


@only(slow("cnw-gp"), "cnw-ap")
@pytest.mark.parametrize(
    "name", ["mpi_windows", "mpi_collectives", slow("mpi_messages"), slow("mpi_levels")]
)
def test_mpi_works_within_nodes_and_between_them(yod, program, name):
    assert_passes(yod(*SHM, "-sz", 3, "-VN2", program(name)), name)


@only("cnw-ap")
def test_messages_within_a_node_then_leave_the_nic_alone(yod, cnw, program):
    def sent_so_far():
        status = json.loads(cnw("status", "--machine", yod.machine, "--json").stdout)
        return sum(nic["counters"]["messages_sent"] for nic in status["counts"]["nics"])

    def messages_a_sum(*options, sums=500):
        before = sent_so_far()
        assert yod(*options, "-sz", 2, "-VN2", program("mpi_sums"), sums).returncode == 0
        return (sent_so_far() - before) // sums

    assert (messages_a_sum(), messages_a_sum(*SHM)) == (2, 0)
