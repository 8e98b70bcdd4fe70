"""What the kernels' own work costs, and the options that change or show it. -s prints figures."""

import functools
import itertools

import pytest

from conftest import only
from simulated import BENCHMARKS, Job, patient

pytestmark = patient

MS = 1_000_000
NULL_CALL_BUDGET = 70


@pytest.fixture(scope="module")
def costs(program):
    @functools.cache
    def instructions(kernel):
        lines = Job(kernel, "", (program("kernel_costs"),)).result.stdout.splitlines()
        print(f"\n{kernel}: {lines}")
        return {name: int(count) for name, count in map(str.split, lines)}

    return instructions


def test_a_null_call_is_within_its_budget(costs):
    assert 0 < costs("cnw-gp")["call"] <= NULL_CALL_BUDGET


def test_memory_comes_twice_as_fast_as_on_cnl_and_no_slower_than_on_cnl_tuned(costs):
    ours, plain, tuned = (costs(kernel)["memory"] for kernel in ("cnw-gp", "cnl", "cnl-tuned"))
    assert 0 < ours <= min(plain / 2, tuned)


def detours(options, duration_ms):
    """Each rank's, as (start, length) in nanoseconds."""
    arguments = f"--duration-ms={duration_ms}", "--threshold-ns=50"
    output = Job("cnw-gp", options, (BENCHMARKS / "selfish", *arguments)).output
    found = {noise.whole("rank"): [] for noise in output.all("noise")}
    for detour in output.all("detour"):
        found[detour.whole("rank")].append((detour.number("start_ns"), detour.number("length_ns")))
    return [found[rank] for rank in sorted(found)]


def test_noise_has_the_frequency_duration_and_ranks_that_were_asked_for():
    ranks = detours("-sz 4 -VN4 -noise 1kHz:25us:ranks=1-3/2", 10)
    assert [len(rank) for rank in ranks] == pytest.approx([0, 10, 0, 10], abs=1)
    assert ranks[0] == ranks[2] == []
    for (start, length), (following, _) in itertools.pairwise(ranks[1]):
        assert (following - start, length) == pytest.approx((MS, 25_000), rel=0.03)


@pytest.mark.slow
def test_noise_is_aligned_only_on_request():
    def spread(phase):
        ranks = detours(f"-sz 4 -VN2 -noise 1kHz:5us:{phase}", 3)
        gaps = [(rank[0][0] - ranks[0][0][0]) % MS for rank in ranks]
        return max(min(gap, MS - gap) for gap in gaps)

    assert spread("aligned") < MS / 20 < spread("random")


@pytest.mark.slow
def test_the_catamount_preset_has_the_originals_signature():
    (rank,) = detours("-noise catamount", 2000)
    long = [length for _, length in rank if length > 5000]
    assert (len(rank) - len(long), len(long)) == (20, 2)
    assert long == pytest.approx([10_000] * 2, rel=0.1)


def table_of(errors):
    names, *rows = (line.split()[1:] for line in errors.splitlines() if line.startswith("yod:  "))
    return [dict(zip(names, row, strict=True)) for row in rows]


def test_stats_count_each_ranks_calls_and_faults(yod, program):
    result = yod("-stats", "-sz", 2, "-VN2", "-d", 2, program("kernel_costs"))
    assert result.returncode == 0, result.stderr
    rows = table_of(result.stderr)
    assert [(row["rank"], row["cores"]) for row in rows] == [("0", "0-1"), ("1", "2-3")]
    assert 5000 < int(rows[1]["system_calls"]) < 5500  # core 0 has the node's own calls too
    for row in rows:
        calls, faults = int(row["system_calls"]), int(row["page_faults"])
        assert int(row["kernel_entries"]) == calls + faults + int(row["interrupts"])
        assert int(row["page_kb"]) == (4 if yod.target == "cnl" else 2048)
        assert {"cnw": faults == 0, "cnl": faults > 16384, "cnl-tuned": 0 < faults < 4000}[
            yod.target
        ]


@only("cnw-gp", "cnl-tuned")
def test_small_pages_are_small(yod, program):
    result = yod("-stats", "-small_pages", program("kernel_costs"))
    (row,) = table_of(result.stderr)
    assert (result.returncode, row["page_kb"]) == (0, "4")
    assert (int(row["page_faults"]) > 16384) == (yod.target != "cnw")


@only("cnw-gp", "cnl")
def test_the_heap_is_what_was_asked_for(yod, program):
    assert yod("-heap", "70M", program("kernel_costs")).returncode == 0
    assert "SIGABRT" in yod("-heap", "40M", program("kernel_costs")).stderr


@only("cnw-gp")
@pytest.mark.parametrize("pages", [(), pytest.param(("-small_pages",), marks=pytest.mark.slow)])
def test_tens_of_thousands_of_mappings(yod, program, pages):
    result = yod(*pages, program("many_mappings"))
    assert (result.returncode, result.stdout.count(": true\n")) == (0, 2), result.stdout
