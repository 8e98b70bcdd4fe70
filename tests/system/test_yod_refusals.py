"""Bad input: one line that names the cause, status 2, and nothing started."""

import os
import shutil
import subprocess

import pytest

from cnw import paths
from conftest import only

CLASS_OFFSET = 4
MACHINE_OFFSET = 18
AARCH64 = 183


def assert_refused(result, cause):
    assert (result.returncode, result.stdout) == (2, "")
    (line,) = result.stderr.splitlines()
    assert line.startswith("yod: ")
    assert cause in line


@pytest.fixture
def lone_yod(tmp_path):
    """A yod with no `cnw` beside it, so that it fails otherwise if it tries to boot anything."""
    copy = tmp_path / "prefix" / "bin" / "yod"
    copy.parent.mkdir(parents=True)
    shutil.copy(paths.YOD, copy)
    (copy.parent.parent / "lib").symlink_to(paths.PREFIX / "lib")

    def run(*arguments, through=()):
        command = [*through, copy, *arguments]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=60)

    return run


def patched(data, offset, value):
    return data[:offset] + bytes([value]) + data[offset + 1 :]


SPOILED = {
    "is empty": lambda data: b"",
    "is truncated": lambda data: data[: len(data) // 2],
    "is a script": lambda data: b"#!/bin/sh\necho started\n",
    "is not an ELF file": lambda data: b"int main() {}\n",
    "is 32-bit code": lambda data: patched(data, CLASS_OFFSET, 1),
    "is for another architecture": lambda data: patched(data, MACHINE_OFFSET, AARCH64),
}


@pytest.mark.parametrize("cause", SPOILED)
def test_a_spoiled_executable(lone_yod, program, tmp_path, cause):
    path = tmp_path / "my program"
    path.write_bytes(SPOILED[cause](program("ending").read_bytes()))
    path.chmod(0o755)
    assert_refused(lone_yod(path), f"the program {path} {cause}")


def test_what_is_no_program(lone_yod, program, tmp_path):
    os.mkfifo(tmp_path / "fifo")
    assert_refused(lone_yod("./absent"), "the program ./absent was not found")
    assert_refused(lone_yod("two\nlines"), "two?lines was not found in the working directory")
    assert_refused(lone_yod(tmp_path), "is a directory")
    assert_refused(lone_yod("fifo"), "is not a regular file")
    assert_refused(lone_yod(program("ending", "-c")), "has not been linked")
    assert_refused(lone_yod(program("own_library", "-DLIBRARY", "-shared", "-fPIC")), "a library")


def test_a_program_without_the_rights(lone_yod, program, tmp_path):
    path = tmp_path / "guarded"
    shutil.copy(program("ending"), path)
    path.chmod(0o644)
    assert_refused(lone_yod("guarded"), "the program guarded is not executable")
    path.chmod(0o111)
    like_a_user = ["setpriv", "--bounding-set=-all", "--inh-caps=-all"] if os.geteuid() == 0 else []
    assert_refused(lone_yod("guarded", through=like_a_user), "cannot be read: Permission denied")


def test_a_missing_or_truncated_library(lone_yod, program, tmp_path):
    library = tmp_path / "libown.so"
    whole = program("own_library", "-DLIBRARY", "-shared", "-fPIC").read_bytes()
    library.write_bytes(whole)
    user = program("own_library", f"-L{tmp_path}", "-lown", f"-Wl,-rpath,{tmp_path}")
    for length in (10, 2000, len(whole) - 1):
        library.write_bytes(whole[:length])
        assert_refused(lone_yod(user), f"the library {library} is truncated")
    library.unlink()
    assert_refused(lone_yod(user), "the library libown.so was not found")


def test_a_missing_or_truncated_loader(lone_yod, program, tmp_path):
    loader = tmp_path / "loader"
    user = program("ending", f"-Wl,--dynamic-linker={loader}")
    assert_refused(lone_yod(user), f"the loader {loader} was not found")
    loader.write_bytes(user.read_bytes()[:1000])
    assert_refused(lone_yod(user), f"the loader {loader} is truncated")


def test_bad_options(lone_yod):
    assert_refused(lone_yod("-sz", "0", "true"), "-sz needs a number of ranks")
    assert_refused(lone_yod("-frobnicate", "true"), "unknown option -frobnicate")
    assert_refused(lone_yod("-target", "cnl", "-portals", "ap", "true"), "needs -target cnw")


def test_help_and_version_need_no_program(lone_yod):
    assert lone_yod("-help").stdout.startswith("usage: yod [options]")
    assert lone_yod("-Version").stdout.startswith("yod (CNW) ")
    assert (lone_yod().returncode, lone_yod().stderr) == (2, lone_yod("-help").stdout)


def test_what_plainly_cannot_fit(lone_yod, program):
    result = lone_yod("-memory", "512M", "-sz", "2", "-VN", program("hoard", "-DMEGABYTES=300"))
    assert_refused(result, "too little memory: the job needs more than 6")


@only("cnw-gp", "cnl")
def test_what_only_the_node_can_tell_will_not_fit(yod, program):
    result = yod(program("hoard", "-DMEGABYTES=1015"))
    assert_refused(result, "too little memory")
    assert "on node 0" in result.stderr
    assert yod(program("hoard")).stdout == "started\n"


@only("cnw-gp")
def test_a_job_that_the_machine_cannot_take(yod):
    assert_refused(yod("-sz", yod.nodes + 1, "true"), f"has {yod.nodes} nodes")
    assert_refused(yod("-target", "cnl", "true"), "runs cnw, not cnl")
    assert_refused(yod("-machine", "absent", "true"), "absent")


@only("cnw-gp")
def test_noise_for_no_rank_of_the_job(yod):
    result = yod("-sz", 2, "-noise", "1kHz:25us:ranks=2-3", "true")
    assert_refused(result, "-noise begins at rank 2, and the job's last is 1")


def test_too_many_ranks_for_any_machine(runtime):
    command = [paths.YOD, "-sz", "2147483647", "true"]
    assert_refused(subprocess.run(command, capture_output=True, text=True, timeout=60), "nodes")
    assert not list(runtime.glob("job-*"))
