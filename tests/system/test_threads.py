"""Threads and their cores, and the core file that a fault leaves."""

import signal
import subprocess

import pytest

from conftest import HANG_SECONDS, ON_CNW, only, run


@pytest.fixture
def deeds(program):
    return program("thread_deeds", "-fopenmp")


@ON_CNW
@pytest.mark.parametrize("depth", [1, 4])
def test_threads_behave_as_on_linux(yod, program, depth):
    executable = program("kernel_threads", "-lm")
    expected = subprocess.check_output([executable], text=True, timeout=HANG_SECONDS)
    assert "FALSE" not in expected
    result = yod("-d", depth, executable)
    assert (result.returncode, result.stderr, result.stdout) == (0, "", expected)


@only("cnw-ap", "cnl", "cnl-tuned")
def test_openmp_is_bound_alike_on_every_kernel(yod, deeds):
    result = yod("-sz", 3, "-VN2", "-d", 2, deeds, "cores", env={"DEPTH": "2"})
    assert (result.returncode, result.stderr) == (0, "")
    assert sorted(result.stdout.splitlines()) == ["0: 0 1", "1: 2 3", "2: 2 3"]


@only("cnw-gp", "cnl-tuned")
def test_plain_threads_take_a_core_each_where_no_scheduler_moves_them(yod, program):
    result = yod("-d", 3, program("plain_threads"))
    assert (result.returncode, result.stderr, result.stdout) == (0, "", "1/3 2/3 3/3\n" * 2)


@ON_CNW
def test_one_thread_too_many_is_refused(yod, deeds):
    assert yod("-d", 2, deeds, "many").stdout == "127 EAGAIN\n"


@ON_CNW
@pytest.mark.parametrize(
    ("deed", "status"),
    [("exit", 7), ("crash", 128 + signal.SIGSEGV), ("kill", 128 + signal.SIGTERM)],
)
def test_one_thread_ends_them_all(yod, deeds, deed, status):
    assert yod("-sz", 2, "-VN2", "-d", 2, deeds, deed).returncode == status
    assert yod("-d", 4, "/bin/echo", "next").stdout == "next\n"


@ON_CNW
def test_more_cores_than_a_node_has_are_refused(yod):
    result = yod("-sz", 2, "-VN2", "-d", 3, "/bin/true")
    assert (result.returncode, "the job needs 6" in result.stderr) == (2, True)


@ON_CNW
@pytest.mark.parametrize(("deed", "place"), [("crash", "crash_here"), ("abort", "abort")])
def test_gdb_opens_the_core_file(yod, deeds, tmp_path, deed, place):
    assert "core" not in yod(deeds, deed, cwd=tmp_path).stderr
    assert list(tmp_path.iterdir()) == []
    assert yod("-core", "-d", 2, deeds, deed, cwd=tmp_path).stderr.endswith("; it left core.0\n")
    commands = ["-ex", "backtrace", "-iex", "set debuginfod enabled off"]
    session = run(["gdb", "-nx", "-batch", *commands, deeds, tmp_path / "core.0"])
    assert place in session.stdout, session.stderr
    frames = [line for line in session.stdout.splitlines() if line.startswith("#")]
    assert " end_all " in frames[-3]  # The C library's two frames may have no symbols.


@ON_CNW
def test_a_core_file_that_cannot_be_written_is_explained(yod, deeds, tmp_path):
    (tmp_path / "core.0").mkdir()
    result = yod("-core", "-d", 4, deeds, "crash", cwd=tmp_path)
    assert result.returncode == 128 + signal.SIGSEGV
    assert result.stderr.endswith("; it could not write core.0: Is a directory\n")
    assert list(tmp_path.iterdir()) == [tmp_path / "core.0"]


@ON_CNW
def test_a_sleeping_thread_with_no_descriptor_to_spare_leaves_a_core_file(yod, deeds, tmp_path):
    result = yod("-core", "-d", 4, deeds, "quit", cwd=tmp_path)
    assert result.stderr.endswith("(SIGQUIT); it left core.0\n")


@ON_CNW
def test_closing_portals_waits_for_another_threads_send(yod, program):
    result = yod("-sz", 2, "-VN2", "-d", 2, program("kernel_closing"))
    assert (result.returncode, result.stdout.count(": true\n")) == (0, 1), result.stdout
