"""What `cnw status` says of the NICs."""

import json

import pytest

from cnw import paths
from cnw.machine import Spec, booted
from conftest import run

MESSAGES = 600
POOL_SIZES = {
    "pendings": 256,
    "sources": 385,
    "held_packets": 128,
    "transmit_fifo": 256,
    "events": 1024,
}


@pytest.mark.parametrize("clock", ["wall", "exact"])
def test_status_counts_what_a_job_did(cnw, runtime, program, clock):
    """Rank 1 shares the receiver's node, and rank 2 has the other."""
    job = ["-clock", clock, "-sz", 3, "-VN2", program("portals_overload", "-lportals"), 2, MESSAGES]
    with booted(Spec(clock=clock, nodes=2)):
        before = json.loads(cnw("status", "--json").stdout)["counts"]
        result = run([paths.YOD, *job])
        machine = json.loads(cnw("status", "--json").stdout)
        text = cnw("status", "--counters").stdout
    assert result.returncode == 0, result.stderr
    assert "fault switch" not in result.stderr + text
    assert machine["faults"] is None and not any(machine["counts"]["packets"].values())
    assert [nic["counters"]["messages_sent"] for nic in before["nics"]] == [0, 0]

    receiver, sender = (nic["counters"] for nic in machine["counts"]["nics"])
    assert MESSAGES // 2 <= receiver["messages_received"] < MESSAGES
    assert MESSAGES // 2 <= receiver["messages_copied"] < MESSAGES
    assert MESSAGES // 2 <= sender["messages_sent"] < MESSAGES
    assert (sender["messages_copied"], receiver["packets_damaged"]) == (0, 0)
    assert f"messages_copied={receiver['messages_copied']}" in text
    assert "packets_damaged" not in text
    for nic in machine["counts"]["nics"]:
        assert {name: pool["size"] for name, pool in nic["pools"].items()} == POOL_SIZES
        assert 0 < nic["pools"]["pendings"]["most"] <= POOL_SIZES["pendings"]
        assert f"pendings={nic['pools']['pendings']['most']}/256" in text
