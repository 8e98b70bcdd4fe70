"""What a job asks for: its lists of nodes, and the cause that each refusal names."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cnw.errors import UsageError
from cnw.machine import node_list
from cnw.machine.needs import Need, Part
from watching import refusal

SIZES = [("small", 1, 128), ("large", 4, 256), ("small", 1, 128), ("fat", 4, 512)]


def nodes(*states):
    return [
        {"nid": nid, "state": state, "kind": kind, "cores": cores, "memory": megabytes << 20}
        for nid, ((kind, cores, megabytes), state) in enumerate(zip(SIZES, states, strict=True))
    ]


def need(parts, megabytes=None):
    memory = megabytes and megabytes << 20
    return Need("cnw", "wall", list(map(Part.parse, parts.split())), memory, 1, False, "", None)


def test_a_list_keeps_its_order():
    assert node_list.parse("4,9..12, 2..0,07") == [4, 9, 10, 11, 12, 2, 1, 0, 7]
    assert node_list.show([4, 9, 10, 11, 12, 2, 0, 1]) == "4,9..12,2,0,1"


@given(st.lists(st.integers(0, 63), min_size=1, unique=True))
def test_a_printed_list_reads_back(nids):
    assert node_list.parse(node_list.show(nids)) == nids
    assert node_list.parse(node_list.show(sorted(nids))) == sorted(nids)


@pytest.mark.parametrize(
    "text", [",", "1,", "1-3", "1..", "1...3", "1..2..3", "1 2", "-1", "a", "1\n", "٣", "9" * 5000]
)
def test_what_is_not_a_list(text):
    with pytest.raises(UsageError, match=re.escape("is not a list of nodes such as 4,9..12")):
        Part.parse(f"1:1::{text}")


@pytest.mark.parametrize(
    ("parts", "megabytes", "objection"),
    [
        ("1:1:: 2:4:: all:1:small:", None, None),
        ("2:1:: 3:1::", None, "has 4 nodes, and the job needs 5"),
        ("1:1::1,4", None, "has no node 4: it has 4 nodes, numbered from 0"),
        ("1:1:huge:", None, "has no node of kind 'huge', only of 'fat', 'large', 'small'"),
        ("3:1::3,1", None, "has 2 nodes in the list 3,1, and the job needs 3"),
        ("1:1:: 2:1:fat:", None, "has 1 node of kind 'fat', and program 2 needs 2"),
        ("1:1:fat:0..2", None, "has 0 nodes of kind 'fat' in the list 0..2, and the job needs 1"),
        ("all:2:small:", None, "has 1 core a node of kind 'small', and the job needs 2"),
        ("3:2::", None, "has 2 nodes of 2 cores, and the job needs 3"),
        ("1:1::", 1024, "has 512 MB a node, not 1 GB"),
        ("3:1::", 256, "has 2 nodes of 256 MB, and the job needs 3"),
        (
            "2:4:: 1:1:fat:",
            None,
            "has too few nodes for all of the job's programs, which want the same ones",
        ),
    ],
)
def test_why_a_machine_could_never_do(parts, megabytes, objection):
    assert need(parts, megabytes).objection(nodes(*["ready"] * 4)) == objection


@pytest.mark.parametrize(
    ("parts", "shortage"),
    [
        ("3:1::", "the job needs 3 nodes, and it has 1 busy, 1 down, 2 ready"),
        ("list:1::1..3", "the job needs 3 nodes of 1..3, and it has 1 down, 2 ready there"),
        ("1:1:: all:1:fat:", "program 2 needs 1 node of 3, and it has 1 down there"),
        (
            "1:1:small: 1:1::0,2",
            "the job's programs need 2 nodes between them, and too few that suit them are free: "
            "it has 1 busy, 1 ready",
        ),
    ],
)
def test_why_it_will_not_do_now(parts, shortage):
    assert need(parts).shortage(nodes("busy", "ready", "ready", "down"), "it") == shortage


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--part=1:1"], "'1:1' is not COUNT:CORES:KIND:LIST"),
        (["--part=0:1::"], "a job needs at least one node, not 0"),
        (["--part=1:1::"] * 33, "a job has at most 32 programs, not 33"),
        (["--part=1:1::0..99999999999"], "there is no node 99999999999: a machine has at most 64"),
        (["--part=2:1::0..2,1"], "the list '0..2,1' has node 1 twice"),
        (["--part=all:1::"], "a size of 'all' needs a list of nodes, or a machine"),
        (["--part=65:1::"], "the largest machine of xt4 has 64 nodes, and the job needs 65"),
        (["--part=1:1:xt5:", "--machine=jaguar"], "no node of kind 'xt5', only of 'xt3', 'xt4'"),
        (["--part=1:2::", "--machine=xt3"], "has 1 core a node, and the job needs 2"),
    ],
)
def test_no_machine_is_booted_for_what_cannot_be(runtime, options, cause):
    assert cause in refusal(*options)
    assert list(runtime.iterdir()) == []
