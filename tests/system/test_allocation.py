"""Jobs side by side on a machine of two kinds of node, and machines made to measure."""

import json
import os
from pathlib import Path

import pytest

from cnw import paths
from cnw.machine import Spec, booted
from conftest import run
from watching import lease, only_machine

MIXED = """\
base = "xt4"
torus_x = 6
layout = ["small", "large", "small"]
kinds.small = { cores = 1, memory_mb = 64 }
kinds.large = { cores = 2, memory_mb = 128 }
"""
SMALL, LARGE = 64 << 20, 128 << 20
HERE = "--machine=ring"
LABEL = "./a --b='c d'\n\x1b[0m\udcff"


@pytest.fixture(scope="module")
def mixed(tmp_path_factory):
    file = tmp_path_factory.mktemp("mixed") / "mixed.toml"
    file.write_text(MIXED)
    return str(file)


@pytest.fixture(scope="module")
def ring(mixed):
    """Six nodes, of which 1 and 4 are large."""
    with booted(Spec(nodes=6, model=mixed), "ring") as machine:
        yield machine


def test_each_program_gets_nodes_that_suit_it(ring):
    with lease(HERE, "--part=2:1::", "--part=2:2::", "--part=1:1::5,0") as reply:
        assert (reply["nodes"], reply["counts"]) == ("0,2,1,4,5", "2,2,1")
        assert reply["node_cores"] == "1,1,2,2,1"
        assert reply["node_memory"] == f"{SMALL},{SMALL},{LARGE},{LARGE},{SMALL}"
    with lease(HERE, "--part=all:1::", "--memory=128M") as reply:
        assert reply["nodes"] == "1,4"
    with lease(HERE, "--part=2:1::", "--scatter") as reply:
        assert reply["nodes"] == "0,3"


def test_status_draws_the_jobs_while_they_last(ring, cnw):
    with (
        lease(HERE, "--part=2:1::3,1", f"--label={LABEL}", "--ranks=2"),
        lease(HERE, "--part=2:1:small:") as across_the_wrap,
    ):
        assert across_the_wrap["nodes"] == "0,5"
        first, second = json.loads(cnw("status", HERE, "--json").stdout)["jobs"]
        lines = cnw("status", HERE).stdout.splitlines()
    assert (first["nodes"], first["ranks"], first["command"]) == ([3, 1], 2, LABEL)
    assert (second["id"], second["pid"]) == (first["id"] + 1, os.getpid())
    assert "6 nodes of 1 to 2 cores and 64 MB to 128 MB" in lines[0]
    assert {"y=0   b a . a . b", "Free: 2 of 6 nodes"} <= set(lines)
    assert lines[-2].startswith("a ") and lines[-2].endswith(r"./a --b='c d'\n\x1b[0m\udcff")
    assert json.loads(cnw("status", HERE, "--json").stdout)["jobs"] == []
    assert not list(Path(ring["consoles"]).glob("job-*"))


@pytest.mark.parametrize("clock", ["wall", "exact"])
def test_one_job_finds_each_nodes_own_cores_and_memory(runtime, mixed, program, clock):
    where = ["-machine", mixed, "-clock", clock]
    job = run([paths.YOD, *where, "-sz", 2, program("node_size")])
    assert job.returncode == 0, job.stderr
    small, large = sorted(tuple(map(int, line.split())) for line in job.stdout.splitlines())
    assert (small[0], large[0]) == (1, 2)
    assert large[1] - small[1] == pytest.approx(LARGE - SMALL, abs=4 << 20)


@pytest.mark.parametrize(
    ("parts", "nids", "size"),
    [(["2:1:large:", "1:1::"], "1,4,0", 5), (["all:1::2,0"], "2,0", 3)],
    ids=["kinds", "a list"],
)
def test_a_private_machine_is_just_large_enough(runtime, mixed, parts, nids, size):
    with lease(f"--machine={mixed}", *(f"--part={part}" for part in parts)) as reply:
        assert (reply["nodes"], len(only_machine(runtime)["nodes"])) == (nids, size)
