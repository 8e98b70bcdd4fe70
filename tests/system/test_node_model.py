"""The node model on real nodes: it follows the guest's own pages, whatever the kernel."""

import pytest

from cnw.machine import model
from simulated import BENCHMARKS, Job, on, patient

pytestmark = patient

XT4 = model.load("xt4").stall_settings(0)
OFF = "node_model = false"


@pytest.fixture
def hop_ns(program):
    def time(kernel, options="", changes=""):
        pages = 4 * XT4["small_tlb_entries"]
        return Job(
            kernel, options, (program("exact_probe"), "hop", pages), changes, "xt4"
        ).times_ns[0]

    return time


def test_small_pages_cost_a_walk_each_and_nothing_without_the_model(hop_ns):
    bare = hop_ns("cnw-gp", "-small_pages", OFF)
    assert hop_ns("cnw-gp") == pytest.approx(bare, abs=0.2)
    assert hop_ns("cnw-gp", "-small_pages") == pytest.approx(bare + XT4["tlb_miss_ns"], abs=0.2)


@on(slow=["cnl", "cnl-tuned"])
def test_linux_pays_by_the_pages_that_it_mapped(hop_ns, kernel):
    walks = (hop_ns(kernel) - hop_ns(kernel, changes="tlb_miss_ns = 0")) / XT4["tlb_miss_ns"]
    assert walks == pytest.approx(1 if kernel == "cnl" else 0, abs=0.05)


def triad(options, elements, changes=""):
    """In MB/s, of all the ranks."""
    command = BENCHMARKS / "streams", f"--elements={elements}", "--samples=1"
    rates = Job("cnw-gp", options, command, changes, "xt4").output.all("bandwidth")
    return next(each.number("median_mb_per_s") for each in rates if each.text("kernel") == "triad")


def test_cores_share_the_bus_only_beyond_their_caches():
    """Triad counts three lines for each four that cross the bus."""
    assert triad("-sz 4 -VN4", "8K") == pytest.approx(triad("-sz 4 -VN4", "8K", OFF), rel=0.02)
    assert triad("-sz 4 -VN4", "96K") == pytest.approx(0.75 * XT4["bus_mb_per_s"], rel=0.1)


@on(slow=["cnw-gp", "cnl"])
def test_a_trap_and_an_interrupt_each_cost_what_the_machine_file_says(kernel):
    def costs(changes):
        command = BENCHMARKS / "oscost", "--messages=11", "--samples=3", "--touch-bytes=64K"
        found = Job(kernel, "-sz 5 -VN4", command, changes, "xt4").output.all("cost")
        return {each.text("probe"): each.number("median_ns") for each in found}

    usual = costs("")
    dearer = costs(f"trap_ns = {XT4['trap_ns'] + 100}\ninterrupt_ns = {XT4['interrupt_ns'] + 1000}")
    assert dearer["null-trap"] - usual["null-trap"] == pytest.approx(100, abs=2)
    assert dearer["interrupt"] - usual["interrupt"] == pytest.approx(1000, rel=0.1)
