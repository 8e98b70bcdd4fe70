"""SHMEM from C and Fortran, alone and with MPI, on every kernel and in every placement."""

import re
from itertools import product

import pytest

from conftest import CONFIGURATIONS, only, run, slow

HEAP = {"SHMEM_SYMMETRIC_SIZE": "4M"}
CASES = {
    "transfers": """
        queries static_data_and_constants every_length_and_kind_of_memory every_type every_size
        strides many_under_way a_fence_orders_puts quiet_completes_a_context waits_and_tests
        the_heap""",
    "atomics": """
        every_operation_and_type each_ticket_is_drawn_once different_operations_share_a_word
        a_watched_word_is_never_torn a_target_that_makes_no_call locks_exclude
        several_locks_are_held_at_once""",
    "collectives": """
        barriers broadcasts collections all_to_all sums every_reduction_and_type
        every_pe_gets_the_same_bits back_to_back""",
    "fortran": "queries transfers strides heap atomics waits locks collectives reductions",
    "older": "the_heap untyped_routines_move_64_bits atomics",
    "threads": "threads_share_the_library",
}
FLAGS = {
    "fortran": ("-fcray-pointer", "-w", "-fallow-argument-mismatch"),
    "older": ("-lsma", "-std=gnu99", "-D_GNU_SOURCE="),
}
PES = {"SN": 2, "VN2": 4, "VN4": 7}
QUICK = {
    ("cnw-gp", "VN2", "transfers"),
    ("cnw-ap", "VN2", "atomics"),
    ("cnw-gp", "VN4", "collectives"),
    ("cnl", "SN", "transfers"),
    ("cnw-ap", "VN4", "fortran"),
    ("cnw-gp", "SN", "older"),
    ("cnw-ap", "SN", "threads"),
}


def passed(result):
    assert (result.returncode, result.stderr) == (0, ""), result.stderr
    return [line.removeprefix("ok ") for line in result.stdout.splitlines()]


@pytest.mark.parametrize(
    ("yod", "mode", "name"),
    [run if run in QUICK else slow(*run) for run in product(CONFIGURATIONS, PES, CASES)],
    indirect=["yod"],
)
def test_the_routines(yod, program, mode, name):
    compiled = program(f"shmem_{name}", *FLAGS.get(name, ()))
    result = yod("-sz", PES[mode], f"-{mode}", compiled, env=HEAP)
    assert passed(result) == CASES[name].split()


ORDERS = ["SMms", "SMsm", "MSsm", "MSms", "SsMm", "MmSs", "MSm", "MSsSms"]


@pytest.mark.parametrize(
    ("yod", "mode", "order"),
    [
        ("cnw-gp", "VN2", "MSms"),
        ("cnw-ap", "SN", "SMsm"),
        *(slow(kernel, "VN2", order) for kernel in ("cnw-ap", "cnl") for order in ORDERS),
        *(slow(kernel, mode, "SMms") for kernel in CONFIGURATIONS for mode in ("SN", "VN4")),
        slow("cnl-tuned", "VN2", "MSsm"),
    ],
    indirect=["yod"],
)
def test_shmem_and_mpi_start_and_end_in_any_order(yod, program, mode, order):
    result = yod("-sz", PES[mode], f"-{mode}", program("shmem_with_mpi"), order, env=HEAP)
    assert passed(result) == list(order)


MISTAKES = {
    "stack": "shmem_long_p: 0x.* is not symmetric",
    "overrun": "shmem_putmem: the 4194305 bytes at .* run past the end of symmetric memory",
    "constant": "shmem_long_p: .* is a constant",
    "negative_count": "shmem_long_put: -1 is not a possible number of elements",
    "misaligned": "shmem_long_atomic_inc: .* is not aligned to its 8 bytes",
    "inner_free": "shmem_free: .* is not the start of a block",
    "private_free": "shmem_free: .* is not in the symmetric heap",
    "alignment": "shmem_align: the alignment is 24, not a power of two",
    "no_such_pe": "shmem_long_g: there is no PE 2: the job has PEs 0 to 1",
    "comparison": "shmem_long_wait_until: the comparison is 99",
    "unheld_lock": "shmem_clear_lock: this PE does not hold the lock",
    "wide_set": "shmem_barrier: .* are not a set of the job's 2 PEs",
    "foreign_set": "shmem_barrier: this PE is not in the set",
    "root": "shmem_broadcast64: PE_root is 1, but counts within the set",
    "lone_malloc": r"\w+: another PE has called a different collective routine",
    "lone_sync": r"\w+: another PE has called a different collective routine",
    "lone_sum": r"\w+: another PE has called a different collective routine",
    "many_locks": "shmem_set_lock: .*4096",
    "early_exit": r"\w+: another PE has called .* or has ended",
    "before_init": "shmem_barrier_all: .*shmem_init",
}


@only("cnw-gp")
@pytest.mark.parametrize(
    "mistake", [slow(each) if at % 8 else each for at, each in enumerate(MISTAKES)]
)
def test_a_mistake_ends_the_job_and_is_named(yod, program, mistake):
    result = yod("-sz", 2, "-VN", program("shmem_endings"), mistake, env=HEAP)
    assert result.returncode == 1
    assert re.search(rf"^shmem: PE \d: {MISTAKES[mistake]}", result.stderr, re.MULTILINE)


@only("cnw-gp", slow("cnw-ap"), slow("cnl"))
def test_a_global_exit_keeps_the_output_of_pes_that_wait(yod, program):
    result = yod("-sz", 3, "-VN2", program("shmem_endings"), "global_exit", env=HEAP)
    assert result.returncode == 7
    assert sorted(line[:4] for line in result.stdout.splitlines()) == ["PE 0", "PE 1", "PE 2"]


@only("cnw-gp")
@pytest.mark.parametrize(("what", "status"), [("nothing", 0), ("global_exit", 7)])
def test_an_exit_handler_may_free_and_finalize(yod, program, what, status):
    result = yod("-sz", 2, "-VN", program("shmem_endings"), what, "handler", env=HEAP)
    assert (result.returncode, "shmem:" in result.stderr) == (status, False), result.stderr
    assert status or result.stdout.count("has cleaned up") == 2


@only("cnw-gp", slow("cnl"))
def test_threads_run_side_by_side(yod, program):
    result = yod("-sz", 2, "-SN", "-d", 2, program("shmem_threads"), env=HEAP)
    assert passed(result) == [CASES["threads"]]


@only("cnw-ap", slow("cnl"))
def test_a_global_exit_ends_pes_that_compute(yod, program):
    result = yod("-sz", 2, "-SN", program("shmem_endings"), "computing", env=HEAP)
    assert result.returncode == 7


@only("cnw-gp")
@pytest.mark.parametrize(
    ("settings", "size"),
    [
        ({}, 32 << 20),
        ({"SHMEM_SYMMETRIC_SIZE": "1.5m", "SMA_SYMMETRIC_SIZE": "1"}, 3 << 19),
        ({"SMA_SYMMETRIC_SIZE": "64KB"}, 64 << 10),
        ({"XT_SYMMETRIC_HEAP_SIZE": "4097"}, 8192),
    ],
)
def test_the_environment_sizes_the_heap(yod, program, settings, size):
    result = yod("-sz", 1, program("shmem_endings"), env=settings)
    assert passed(result) == [f"PE 0 has {size} bytes and a block"]


@only("cnw-gp")
@pytest.mark.parametrize(
    ("size", "complaint"),
    [
        ("lots", "SHMEM_SYMMETRIC_SIZE is 'lots', not a size"),
        ("-1", "SHMEM_SYMMETRIC_SIZE is '-1', not a size"),
        ("1T", "no memory for a symmetric heap of 1099511627776 bytes"),
    ],
)
def test_an_impossible_heap_is_refused(yod, program, size, complaint):
    result = yod("-sz", 1, program("shmem_endings"), env={"SHMEM_SYMMETRIC_SIZE": size})
    assert result.returncode == 1
    assert complaint in result.stderr


@only("cnw-gp")
def test_a_full_heap_gives_null_and_says_how_to_enlarge_it(yod, program):
    result = yod("-sz", 2, "-VN", program("shmem_endings"), "full_heap", env=HEAP)
    assert (result.returncode, result.stdout.count("no block")) == (0, 2)
    assert result.stderr.count("raise SHMEM_SYMMETRIC_SIZE") == 1


@only("cnw-gp")
def test_the_library_describes_itself_when_asked(yod, program):
    asked = dict.fromkeys(["SHMEM_VERSION", "SHMEM_INFO", "SHMEM_DEBUG"], "1")
    result = yod("-sz", 2, "-VN", program("shmem_endings"), env=HEAP | asked)
    assert result.stderr.count("CNW SHMEM, OpenSHMEM 1.4") == 1
    assert result.stderr.count("heap, which has 4194304 bytes") == 1
    assert result.stderr.count("4194304 bytes of the symmetric heap at 0x") == 2


def test_a_program_without_yod_is_told_to_use_it(program):
    result = run([program("shmem_endings")])
    assert result.returncode == 1
    assert "start the program with yod" in result.stderr
