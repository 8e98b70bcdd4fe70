"""Where each mode's interrupts go. The calls themselves are tested in tests/conformance."""

from itertools import takewhile

from conftest import only

EXCHANGES = 8

pytestmark = only("cnw-gp", "cnw-ap", "cnl")


def counts_by_core(line):
    _rank, _label, *columns = line.split()
    return [int(count) for count in takewhile(str.isdigit, columns)]


def test_only_core_0_is_interrupted_and_only_in_gp(yod, program):
    # A rank that rests has to be woken by an interrupt, even in AP.
    result = yod("-sz", 2, "-SN", program("portals_interrupts"), env={"CNW_REST": "0"})
    assert (result.returncode, result.stderr) == (0, "")
    for rank in "01":
        lines = [line for line in result.stdout.splitlines() if line.startswith(rank)]
        before, after = map(counts_by_core, lines)
        assert after[1:] == before[1:] == [0, 0, 0]
        if yod.portals == "ap":
            assert after[0] == before[0]
        else:
            assert after[0] - before[0] >= EXCHANGES
