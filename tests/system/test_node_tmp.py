"""A node's /tmp: whose each name is, sharing, running out, and what is left at the end."""

import re
from pathlib import Path

import pytest

from conftest import only

pytestmark = only("cnw-gp", "cnl")
PLAIN = {"LC_ALL": "C"}  # each file that a command seeks is a trip to yod


def on_host(prefix):
    """The host's files that have the prefix, with their text."""
    tops = list(Path("/tmp").glob(f"{Path(prefix).name}*"))
    found = tops + [path for top in tops for path in top.rglob("*")]
    return {str(path).removeprefix(prefix): path.read_text() for path in found if path.is_file()}


def test_ranks_share_their_nodes_tmp_beside_the_hosts(yod, program, tmp_prefix):
    Path(f"{tmp_prefix}input").write_text("given")
    Path(f"{tmp_prefix}folder").mkdir()
    Path(f"{tmp_prefix}remade").mkdir()
    result = yod("-sz", 4, "-VN2", "-tmp", "4M", program("node_tmp"), tmp_prefix)
    assert result.returncode == 0, result.stderr
    assert [line for line in result.stdout.splitlines() if not line.endswith(": true")] == []
    assert result.stdout.count(": true") == 4 + 15
    kept = {"moved": "changed", "folder/result": "result", "remade/result": "result"}
    assert on_host(tmp_prefix) == kept
    assert re.fullmatch(
        r"yod: warning: /tmp on node (\d) was full; -tmp sets its size\n"
        rf"yod: {tmp_prefix}left on node \1 vanished with the job; -tmp host keeps such files\n",
        result.stderr,
    )
    again = yod("-sz", 2, "/usr/bin/test", "!", "-e", f"{tmp_prefix}left", env=PLAIN)
    assert (again.returncode, again.stderr) == (0, "")


@pytest.mark.parametrize(("options", "folder"), [(["-tmp", "host"], "/"), ([], "/tmp")])
def test_a_job_can_have_the_hosts_tmp_alone(yod, tmp_prefix, options, folder):
    result = yod(*options, "/usr/bin/touch", f"{tmp_prefix}new", cwd=folder, env=PLAIN)
    assert (result.returncode, result.stderr, on_host(tmp_prefix)) == (0, "", {"new": ""})


def test_a_fortran_scratch_unit_costs_yod_no_data(yod, program):
    result = yod("-strace", program("scratch_unit"), env={"TMPDIR": "/tmp"})
    assert (result.returncode, result.stdout) == (0, "5050000\n")
    assert len([line for line in result.stderr.splitlines() if "write" in line.lower()]) <= 1
    assert "yod: rank 0:" in result.stderr
    assert "vanished" not in result.stderr
