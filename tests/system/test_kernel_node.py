"""A node as its ranks see it: cores, memory, the clock and quiet."""

import subprocess
import time

import pytest

from cnw import paths
from cnw.machine import Spec, booted, qemu
from cnw.units import GIGABYTE, MEGABYTE
from conftest import HANG_SECONDS, ON_CNW, Child, only

NO_TMP = ("-tmp", "host")  # which would take its share of the memory


def rows(text):
    return sorted(tuple(map(int, line.split())) for line in text.splitlines())


def report(machine, *arguments):
    """The numbers that each rank of a job on that machine prints."""
    command = [paths.YOD, "-machine", machine, *arguments]
    options = {"text": True, "stdin": subprocess.DEVNULL, "timeout": HANG_SECONDS}
    return rows(subprocess.check_output(command, **options))


@ON_CNW
@pytest.mark.parametrize(("mode", "cores"), [("-SN", [3]), ("-VN3", [1, 2, 3])])
def test_ranks_are_bound_to_the_highest_cores(yod, program, mode, cores):
    result = yod("-sz", len(cores), mode, program("kernel_node"), "place")
    assert rows(result.stdout) == [(rank, core, 1) for rank, core in enumerate(cores)]


def test_a_node_of_eight_cores_runs_ranks_on_the_highest(runtime, program):
    with booted(Spec(cores=8), "wide"):
        places = report("wide", "-sz", "4", "-VN4", program("kernel_node"), "place")
    assert places == [(rank, 4 + rank, 1) for rank in range(4)]


@ON_CNW
def test_ranks_have_equal_shares_and_one_alone_has_it_all(yod, program):
    for ranks in (1, 3):
        shares = rows(yod(*NO_TMP, "-sz", ranks, "-VN3", program("kernel_node"), "memory").stdout)
        assert shares == [shares[0]] * ranks
        assert 0.97 * GIGABYTE < shares[0][0] * ranks < GIGABYTE


@ON_CNW
def test_tmp_takes_its_size_from_the_ranks(yod, program):
    whole, usual, large = (
        rows(yod(*options, program("kernel_node"), "memory").stdout)[0][0]
        for options in (NO_TMP, (), ("-tmp", "100M"))
    )
    assert (whole - usual) / MEGABYTE == pytest.approx(32, abs=2)
    assert (whole - large) / MEGABYTE == pytest.approx(100, abs=2)


@only("cnw-ap")
def test_a_node_has_one_copy_of_the_job_image_and_of_text(yod, program):
    places = rows(yod("-sz", 4, "-VN4", program("kernel_node"), "physical").stdout)
    assert [len(set(column)) for column in zip(*places, strict=True)] == [1, 1, 1, 4]


def test_one_rank_has_nearly_all_of_a_node_that_spans_the_hole(runtime, program):
    with booted(Spec(cores=2, memory=4 * GIGABYTE), "large"):
        ((total, _),) = report("large", *NO_TMP, program("kernel_node"), "memory")
    assert total == 4 * GIGABYTE - qemu.LOW_MEMORY


@pytest.mark.slow
def test_a_job_can_use_all_of_such_a_node(runtime, program):
    with booted(Spec(cores=2, memory=4 * GIGABYTE), "large"):
        for size in ("1", "2"):
            ranks = report("large", *NO_TMP, "-sz", size, "-VN2", program("kernel_node"), "fill")
            assert sum(used for used, _, _ in ranks) > 3.8 * GIGABYTE
            assert {(dirty, lost) for _, dirty, lost in ranks} == {(0, 0)}


@pytest.mark.slow
@pytest.mark.parametrize("system", ["cnl", "cnl-tuned"])
def test_linux_runs_on_such_a_node_too(runtime, program, system):
    with booted(Spec(system, cores=2, memory=4 * GIGABYTE), "large"):
        ((total, _),) = report("large", "-target", system, program("kernel_node"), "memory")
    assert total > 3.7 * GIGABYTE


def test_no_job_sees_what_an_earlier_one_left(runtime, program):
    with booted(Spec(cores=2, memory=128 * MEGABYTE), "small"):
        for size in ("1", "2", "1"):
            ranks = report("small", *NO_TMP, "-sz", size, "-VN2", program("kernel_node"), "fill")
            assert sum(used for used, _, _ in ranks) > 64 * MEGABYTE
            assert {(dirty, lost) for _, dirty, lost in ranks} == {(0, 0)}


@ON_CNW
def test_a_computing_rank_takes_no_interrupt(yod, program):
    ((computing, sleeping),) = rows(yod(program("kernel_node"), "compute").stdout)
    assert computing == 0 < sleeping


@pytest.mark.slow
def test_nor_does_one_that_shares_core_0_with_the_pct(runtime, program):
    with booted(Spec(cores=1), "narrow"):
        ((computing, sleeping),) = report("narrow", program("kernel_node"), "compute")
    assert computing == 0 < sleeping


@ON_CNW
def test_the_clock_agrees_with_the_hosts(yod, program):
    """Each reading lies between two of the host's, so a slow host only widens the bounds."""
    command = yod.command(program("kernel_node"), "time")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with Child(command, text=True, **pipes) as job:

        def reading():
            asked = time.time()
            print(file=job.stdin, flush=True)
            return asked, float(job.stdout.readline()), time.time()

        reading()
        first_asked, first, first_answered = reading()
        time.sleep(1)
        last_asked, last, last_answered = reading()
    assert first_asked - 10 < first < first_answered + 10
    assert 0.98 * (last_asked - first_answered) < last - first
    assert last - first < 1.02 * (last_answered - first_asked)
