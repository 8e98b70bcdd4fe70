"""By the exact clock a message costs what the machine file says."""

import pytest

from cnw.machine import model
from simulated import Job, on, patient, pingpong

pytestmark = patient

XT4 = model.load("xt4")
HOP_NS = XT4.fabric_settings(1)["hop_ns"]
NIC = XT4.node_settings(0)
ADDED_US = 10
LONG_LINKS = f"hop_ns = {HOP_NS + 1000 * ADDED_US}"
MEBIBYTE = 1 << 20
DECOYS = 100
SHORT_BYTES = 8192
"""A long send also waits for its acknowledgement."""


@pytest.fixture
def probe(program, kernel):
    def times_ns(options, *words, changes=""):
        return Job(kernel, options, (program("exact_probe"), *words), changes).times_ns

    return times_ns


@pytest.fixture
def rates(probe):
    """In MB/s for each pair of ranks, at each size."""

    def at(options, *sizes, changes=""):
        times = probe(options, "stream", *sizes, changes=changes)
        found = [1000 * size / time for size, time in zip(sizes, times, strict=True)]
        print(f"{options} {changes}: {found} MB/s at {sizes} bytes")
        return found

    return at


@on("cnw-gp", slow=["cnw-ap", "cnl", "cnl-tuned"])
def test_10_us_more_on_the_link_is_10_us_more_in_pingpong(kernel):
    usual, longer = pingpong(kernel, "-SN"), pingpong(kernel, "-SN", changes=LONG_LINKS)
    added = [longer[test, size] - usual[test, size] for test, size in usual if size <= SHORT_BYTES]
    print(f"{list(usual.values())} us grew by {added}")
    assert added == pytest.approx([ADDED_US] * 5, rel=0.02)


@pytest.mark.parametrize(
    ("kernel", "changes", "figure"),
    [
        ("cnw-gp", "", NIC["injection_mb_per_s"]),
        pytest.param("cnl", "", NIC["injection_mb_per_s"], marks=pytest.mark.slow),
        pytest.param("cnw-ap", "injection_mb_per_s = 1100", 1100, marks=pytest.mark.slow),
        pytest.param("cnl-tuned", "link_mb_per_s = 700", 700, marks=pytest.mark.slow),
    ],
)
def test_bandwidth_levels_off_at_the_machine_files_figure(rates, changes, figure):
    small, large, largest = rates("-sz 2 -SN", 4096, 2 * MEBIBYTE, 4 * MEBIBYTE, changes=changes)
    assert small < large < largest <= figure
    assert large >= 0.95 * figure


@on("cnw-gp", slow=["cnw-ap", "cnl", "cnl-tuned"])
def test_four_pairs_share_the_bandwidth_of_their_nic(rates):
    (each,) = rates("-sz 8 -VN4", MEBIBYTE)
    assert 0.95 <= 4 * each / NIC["injection_mb_per_s"] <= 1


@on("cnw-gp", slow=["cnl"])
def test_each_hop_costs_its_time_and_a_ring_is_taken_the_short_way(probe):
    words = "pingpong", *(1, 0, 0), *(2, 0, 0), *(3, 0, 0)
    near, far, round_the_back = probe("-sz 4 -SN", *words, changes=LONG_LINKS)
    print(f"nodes 1, 2 and 3 are {near}, {far} and {round_the_back} ns from node 0")
    assert far - near == pytest.approx(HOP_NS + 1000 * ADDED_US, rel=0.02)
    assert round_the_back == pytest.approx(near, rel=0.02)


@on("cnw-ap")
def test_the_firmware_takes_its_time_over_each_match_entry(probe):
    short, long = probe("-sz 2 -SN", "pingpong", *(1, 0, 0), *(1, 0, DECOYS))
    print(f"{DECOYS} entries take PingPong from {short} to {long} ns")
    assert long - short == pytest.approx(DECOYS * NIC["entry_ns"], rel=0.1)
