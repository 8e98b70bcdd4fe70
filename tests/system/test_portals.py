"""Portals itself on real nodes, and where each mode's interrupts go."""

from itertools import takewhile

import pytest

CASES = [
    "bad_arguments",
    "puts_to_no_node_fail",
    "puts_and_acks",
    "truncation",
    "gets_and_replies",
    "drops_are_counted",
]
EXCHANGES = 8

pytestmark = pytest.mark.parametrize("yod", ["cnw-gp", "cnw-ap", "cnl"], indirect=True)


@pytest.fixture
def portals_calls(program):
    return program("portals_calls", "-lportals")


@pytest.mark.parametrize("placement", ["-SN", "-VN2"], ids=["between nodes", "within a node"])
def test_calls(yod, portals_calls, placement):
    result = yod("-sz", 2, placement, portals_calls)
    assert (result.returncode, result.stderr) == (0, "")
    assert sorted(result.stdout.splitlines()) == sorted(f"ok {case}" for case in 2 * CASES)


def counts_by_core(line):
    _rank, _label, *columns = line.split()
    return [int(count) for count in takewhile(str.isdigit, columns)]


def test_only_core_0_is_interrupted_and_only_in_gp(yod, portals_calls):
    # A rank that rests has to be woken by an interrupt, even in AP.
    result = yod("-sz", 2, "-SN", portals_calls, "interrupts", env={"CNW_REST": "0"})
    assert (result.returncode, result.stderr) == (0, "")
    for rank in "01":
        lines = [line for line in result.stdout.splitlines() if line.startswith(rank)]
        before, after = map(counts_by_core, lines)
        assert after[1:] == before[1:] == [0, 0, 0]
        if yod.portals == "ap":
            assert after[0] == before[0]
        else:
            assert after[0] - before[0] >= EXCHANGES
