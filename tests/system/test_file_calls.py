"""File calls give on a node what they give on the host: at yod, in /tmp and within the rank."""

import subprocess
from collections import Counter

import pytest

from conftest import HANG_SECONDS, ON_CNW, Child, lines_of


def on_host(*command):
    return subprocess.check_output(command, text=True, timeout=HANG_SECONDS).splitlines()


def all_true(lines):
    assert [line for line in lines if line.endswith("FALSE")] == []
    assert any(line.endswith(": true") for line in lines)
    return lines


@pytest.mark.parametrize(
    ("yod", "where"),
    [
        ("cnw-gp", "service node"),
        ("cnw-gp", "tmp"),
        ("cnl", "tmp"),
        pytest.param("cnl", "service node", marks=pytest.mark.slow),
        pytest.param("cnw-ap", "tmp", marks=pytest.mark.slow),
        pytest.param("cnl-tuned", "tmp", marks=pytest.mark.slow),
    ],
    indirect=["yod"],
)
def test_files_behave_as_on_the_host(yod, program, tmp_path, tmp_prefix, where):
    expected = all_true(on_host(program("file_semantics"), tmp_path / "host"))
    folder = f"{tmp_prefix}new" if where == "tmp" else tmp_path / "node"
    assert lines_of(yod(program("file_semantics"), folder)) == expected


@ON_CNW
@pytest.mark.parametrize("seed", ["1", *(pytest.param(s, marks=pytest.mark.slow) for s in "23456")])
def test_a_random_walk_in_tmp_gives_what_the_host_gives(yod, program, tmp_path, tmp_prefix, seed):
    expected = on_host(program("file_walk"), tmp_path / "host", seed)
    assert yod(program("file_walk"), f"{tmp_prefix}new", seed).stdout.splitlines() == expected


@ON_CNW
@pytest.mark.parametrize("cores", [1, 2])
def test_a_ranks_own_files_behave_as_on_the_host(yod, program, cores):
    expected = all_true(on_host(program("own_files")))
    assert lines_of(yod("-d", cores, program("own_files"))) == expected


@ON_CNW
def test_output_follows_the_jobs_directory_when_that_is_renamed(yod, tmp_path):
    folder = tmp_path / "run"
    folder.mkdir()
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    command = yod.command("/bin/sh", "-c", "echo ready; read word; echo $word >result")
    with Child(command, cwd=folder, text=True, **pipes) as job:
        try:
            assert job.stdout.readline() == "ready\n"
            folder.rename(tmp_path / "old")
            folder.mkdir()
            job.communicate("done\n", timeout=HANG_SECONDS)
        finally:
            job.kill()
    assert list(tmp_path.glob("*/*")) == [tmp_path / "old" / "result"]


@ON_CNW
def test_appended_records_stay_whole(yod, program, tmp_path):
    assert lines_of(yod("-sz", 4, "-VN2", program("appended_records"), tmp_path / "log")) == []
    records = (tmp_path / "log").read_text().splitlines()
    found = Counter(("".join(set(record)), len(record)) for record in records)
    assert found == {(letter, 19999): 20 for letter in "abcd"}


@ON_CNW
def test_poll_waits_for_standard_input(yod, program):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with Child(yod.command(program("await_input")), text=True, **pipes) as job:
        try:
            assert job.stdout.readline() == "0\n"
            assert job.communicate("x", timeout=HANG_SECONDS)[0] == "1\nx"
        finally:
            job.kill()
