"""What a job is given, and what comes back: arguments, environment, streams and files."""

import os
import pty
import random
import shutil
import subprocess

import pytest

from conftest import ONE_OF_EACH_KERNEL, Child, only


def test_ranks_get_arguments_environment_directory_and_input(yod, program, tmp_path):
    folder = tmp_path / "a folder"
    folder.mkdir()
    shutil.copy(program("surroundings"), folder / "my program")
    arguments = ["my program", "two words", "", "-sz", "é"]

    result = yod(
        "-sz", 3, "-VN", *arguments, cwd=folder, env={"GREETING": "a=b c"}, input="typed\n"
    )

    given = f"of 3|{folder}|a=b c|two words||-sz|é"
    assert sorted(result.stdout.splitlines()) == [
        f"0 {given}|typed",
        f"1 {given}|no input",
        f"2 {given}|no input",
    ]
    assert (result.returncode, result.stderr) == (0, "terminal 0\n" * 3)


@ONE_OF_EACH_KERNEL
@pytest.mark.parametrize("linking", ["-static", "-static-pie", "-no-pie"])
def test_every_kind_of_executable_runs(yod, program, linking):
    result = yod(program("ending", linking), 42)
    assert (result.returncode, result.stdout, result.stderr) == (42, "42\n", "")


@ONE_OF_EACH_KERNEL
def test_a_program_of_the_distribution_is_found_along_path(yod):
    result = yod("-sz", 2, "echo", "hello")
    assert (result.returncode, result.stdout) == (0, "hello\nhello\n")


@ONE_OF_EACH_KERNEL
def test_a_library_is_found_by_a_relative_path(yod, program, tmp_path):
    library = tmp_path / "my libraries" / "libown.so"
    library.parent.mkdir()
    shutil.copy(program("own_library", "-DLIBRARY", "-shared", "-fPIC"), library)
    user = program("own_library", f"-L{library.parent}", "-lown")
    result = yod(user, cwd=tmp_path, env={"LD_LIBRARY_PATH": "my libraries"})
    assert (result.returncode, result.stdout) == (0, "from the library\n")


@ONE_OF_EACH_KERNEL
def test_binary_data_passes_through_cat(yod):
    data = random.Random(1).randbytes(3_000_000)
    result = yod("/bin/cat", input=data, text=False)
    assert (result.returncode, result.stderr) == (0, b"")
    assert result.stdout == data


@ONE_OF_EACH_KERNEL
def test_output_is_merged_by_whole_lines(yod, program):
    result = yod("-sz", 4, "-VN", program("chatter"), 25)
    lines = result.stdout.splitlines()
    assert len(lines) == 100
    for rank in range(4):
        own = [line for line in lines if line.startswith(f"rank {rank} ")]
        assert own == [f"rank {rank} line {number}" for number in range(25)]
    assert (result.returncode, result.stderr) == (0, "end" * 4)


@ONE_OF_EACH_KERNEL
def test_a_terminal_is_seen_as_one(yod, program):
    controller, terminal = pty.openpty()
    with os.fdopen(controller, "rb", buffering=0) as screen:
        result = yod(program("surroundings"), stdout=terminal)
        os.close(terminal)
        assert screen.read(6) == b"0 of 1"
    assert result.stderr == "terminal 1\n"


def contents(folder):
    return {
        path.relative_to(folder): (path.lstat().st_mode, path.is_file() and path.read_bytes())
        for path in folder.rglob("*")
    }


@ONE_OF_EACH_KERNEL
@pytest.mark.parametrize("name", ["file_calls", "file_streams", "file_units"])
def test_files_behave_as_on_the_host(yod, program, tmp_path, name):
    on_host, on_node = tmp_path / "on host", tmp_path / "on node"
    on_host.mkdir()
    on_node.mkdir()
    expected = subprocess.check_output([program(name)], cwd=on_host, text=True)

    result = yod(program(name), cwd=on_node)

    assert (result.returncode, result.stderr) == (0, "")
    assert result.stdout == expected
    assert contents(on_node) == contents(on_host) != {}


@only("cnw-gp")
def test_a_fifo_is_read_as_its_writer_goes(yod, tmp_path):
    fifo = tmp_path / "fifo"
    os.mkfifo(fifo)
    with Child(yod.command("/bin/cat", fifo), stdout=subprocess.PIPE) as job:
        with fifo.open("wb", buffering=0) as writer:
            writer.write(b"first\n")
            assert job.stdout.readline() == b"first\n"
            writer.write(b"second\n")
        assert job.stdout.read() == b"second\n"
    assert job.returncode == 0


@only("cnl-tuned")
def test_mpi_starts_with_nodes_unevenly_filled(yod, program):
    result = yod("-sz", 3, "-VN", program("ending", "-DWITH_MPI"), *["finish"] * 3)
    assert (result.returncode, result.stdout, result.stderr) == (0, "finish\n" * 3, "")
