"""How jobs end: statuses, faults, signals, lost readers and lost machines. Nothing may hang."""

import os
import re
import signal
import socket
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

from cnw import paths
from cnw.machine import Spec, booted, describe
from conftest import HANG_SECONDS, ON_CNW, ONE_OF_EACH_KERNEL, Child, only, slow
from watching import eventually, states

YOD = paths.YOD
MANY_JOBS = 1500
MANY_SIGNALS = 100  # more than a node's inbox holds
INVALID_INSTRUCTION = b"\x0f\x0b"


@contextmanager
def running(command, ranks=1):
    """A job each of whose ranks has printed its first line."""
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with Child(command, text=True, **pipes) as job:
        try:
            for _ in range(ranks):
                assert job.stdout.readline(), job.stderr.read()
            yield job
        finally:
            job.kill()


def outcome(job):
    return job.wait(HANG_SECONDS), job.stderr.read()


def has_pending_signal(pid):
    return not re.search(r"ShdPnd:\s0+\n", Path(f"/proc/{pid}/status").read_text())


def assert_takes_the_next_job(yod):
    result = yod("-sz", 2, "/bin/echo", "next")
    assert (result.returncode, result.stdout, result.stderr) == (0, "next\nnext\n", "")


def test_a_fault_ends_the_job_and_the_nodes_take_the_next(yod, program):
    result = yod("-sz", 3, "-VN", program("ending"), "wait", "fault", "wait")
    assert result.returncode == 128 + signal.SIGSEGV
    assert "fault\n" in result.stdout
    assert re.fullmatch(
        r"yod: rank 1 was killed by signal 11 \(SIGSEGV\) at address 0x1234, pc 0x[0-9a-f]+\n",
        result.stderr,
    )
    assert_takes_the_next_job(yod)


@ONE_OF_EACH_KERNEL
def test_abort_ends_the_job(yod, program):
    result = yod("-sz", 2, program("ending"), "abort", "wait")
    assert result.returncode == 128 + signal.SIGABRT
    assert result.stderr == "yod: rank 0 was killed by signal 6 (SIGABRT)\n"


@only("cnw-gp", slow("cnl"))
def test_a_failing_rank_leaves_nobody_waiting(yod, program):
    result = yod("-sz", 3, "-VN", program("ending"), 0, "wait", 3)
    assert (result.returncode, result.stderr) == (3, "yod: rank 2 exited with status 3\n")
    assert "3" in result.stdout.split()


@ONE_OF_EACH_KERNEL
def test_mpi_abort_gives_its_code(yod, program):
    result = yod("-sz", 2, program("ending", "-DWITH_MPI"), "finish", "MPI_Abort")
    assert result.returncode == 17
    assert "application called MPI_Abort" in result.stderr
    assert result.stderr.endswith("yod: rank 1 aborted the job with code 17\n")


@ON_CNW
def test_a_rank_that_walks_out_on_mpi_ends_the_job(yod, program):
    result = yod("-sz", 2, program("ending", "-DWITH_MPI"), "finish", 0)
    assert result.returncode == 1
    assert result.stderr == "yod: rank 1 exited without calling MPI_Finalize\n"


@pytest.mark.parametrize(
    ("yod", "sent"), [("cnw-gp", signal.SIGINT), ("cnl", signal.SIGHUP)], indirect=["yod"]
)
def test_a_signal_ends_the_job(yod, program, sent):
    command = yod.command("-sz", 2, program("ending"), "wait", "wait")
    with running(["env", "--default-signal", *command], ranks=2) as job:
        job.send_signal(sent)
        message = f"yod: the job was ended by signal {sent.value} ({sent.name})\n"
        assert outcome(job) == (128 + sent, message)


@ONE_OF_EACH_KERNEL
def test_a_rank_may_catch_signals_and_end_well(yod, program):
    with running(yod.command(program("ending"), "catch")) as job:
        for sent in (signal.SIGUSR1, signal.SIGTERM):
            job.send_signal(sent)
            assert job.stdout.readline() == "caught\n"
        assert outcome(job) == (0, "")


@pytest.mark.parametrize(
    "yod", ["cnw-gp", pytest.param("cnl", marks=pytest.mark.slow)], indirect=True
)
def test_a_flood_of_signals_does_not_crowd_out_the_next(yod, program):
    """The node is held still, so that all of them find it at once."""
    held = describe(yod.machine)["nodes"][0]["pid"]
    with running(yod.command("-list", 0, program("ending"), "catch")) as job:
        os.kill(held, signal.SIGSTOP)
        try:
            for sent in [*[signal.SIGUSR1] * MANY_SIGNALS, signal.SIGTERM]:
                job.send_signal(sent)
                eventually(lambda: not has_pending_signal(job.pid), pause=0.001)
        finally:
            os.kill(held, signal.SIGCONT)
        assert outcome(job) == (0, "")


@ON_CNW
def test_a_signal_for_the_ranks_does_nothing_before_they_start(yod, tmp_path, monkeypatch):
    """yod cannot go on until it has read the rank order."""
    os.mkfifo(tmp_path / "order")
    monkeypatch.setenv("MPICH_RANK_REORDER_METHOD", "custom")
    monkeypatch.setenv("MPICH_RANK_REORDER_FILE", str(tmp_path / "order"))
    with running(yod.command("/bin/echo", "hello"), ranks=0) as job:
        with (tmp_path / "order").open("w") as order:
            job.send_signal(signal.SIGUSR1)
            order.write("0")
        assert (*outcome(job), job.stdout.read()) == (0, "", "hello\n")


@ON_CNW
def test_a_signal_for_the_ranks_loses_none_of_their_last_output(yod):
    last = 50_000  # more than a pipe holds, and less than yod does
    with running(yod.command("seq", last)) as job:
        eventually(lambda: "busy" not in states(yod.machine))
        job.send_signal(signal.SIGUSR2)
        assert (job.stdout.read().split()[-1], *outcome(job)) == (str(last), 0, "")


@ONE_OF_EACH_KERNEL
def test_a_second_signal_kills(yod, program):
    command = yod.command(program("ending"), "catch")
    with running(["env", "--default-signal", *command]) as job:
        job.send_signal(signal.SIGINT)
        assert job.stdout.readline() == "caught\n"
        job.send_signal(signal.SIGTERM)
        assert outcome(job) == (143, "yod: the job was ended by signal 15 (SIGTERM)\n")


@ONE_OF_EACH_KERNEL
def test_a_reader_that_leaves_ends_the_job_quietly(yod):
    with running(yod.command("yes")) as job:
        job.stdout.close()
        assert outcome(job) == (128 + signal.SIGPIPE, "")


@ON_CNW
def test_a_reader_that_stalls_cannot_keep_the_job_from_ending(yod):
    with running(yod.command("yes")) as job:
        job.terminate()
        assert outcome(job) == (143, "yod: the job was ended by signal 15 (SIGTERM)\n")


@ON_CNW
def test_output_that_cannot_be_written_is_a_failure(yod):
    with Path("/dev/full").open("w") as full:
        result = yod("/bin/echo", stdout=full)
    assert result.returncode == 1
    assert result.stderr == "yod: cannot write to standard output: No space left on device\n"


@ONE_OF_EACH_KERNEL
def test_the_nodes_of_a_killed_yod_take_the_next_job(yod, program):
    with running(yod.command("-sz", 2, program("ending"), "wait", "wait"), ranks=2) as job:
        job.kill()
    assert_takes_the_next_job(yod)


@pytest.mark.parametrize(
    "yod", ["cnw-gp", pytest.param("cnl", marks=pytest.mark.slow)], indirect=True
)
@pytest.mark.parametrize(
    ("sent", "status"),
    [
        (signal.SIGKILL, -signal.SIGKILL),
        pytest.param(signal.SIGTERM, 128 + signal.SIGTERM, marks=pytest.mark.slow),
    ],
)
def test_a_job_that_is_ended_amid_rounds_of_keys_leaves_none(yod, program, sent, status):
    command = ["-sz", 8, "-VN4", program("pmi_rounds")]
    with running(yod.command(*command), ranks=8) as job:
        job.send_signal(sent)
        assert outcome(job)[0] == status
    result = yod(*command, 4)
    assert (result.returncode, result.stdout, result.stderr) == (0, "begun\n" * 8, "")


@pytest.mark.parametrize("clock", ["wall", "exact"])
def test_with_no_machine_up_yod_boots_one_and_removes_it(runtime, clock):
    command = [YOD, "-clock", clock, "/bin/echo", "hello"]
    assert subprocess.check_output(command, timeout=HANG_SECONDS) == b"hello\n"
    assert not list(runtime.glob("job-*"))


def test_a_killed_yod_leaves_nothing_behind(runtime, program):
    with running([YOD, program("ending"), "wait"]) as job:
        (folder,) = runtime.glob("job-*")
        machine = describe(folder.stem)
        job.kill()
    left = [folder, *(Path(f"/proc/{pid}/exe") for pid in pids_of(machine).values())]
    deadline = time.monotonic() + HANG_SECONDS
    while any(path.exists() for path in left):
        assert time.monotonic() < deadline
        time.sleep(0.05)


def pids_of(machine):
    return {"fabric": machine["fabric_pid"], "node": machine["nodes"][-1]["pid"]}


@pytest.mark.parametrize(
    ("victim", "message"),
    [("node", "node 1 has gone down"), ("fabric", "the machine's fabric has gone down")],
)
def test_a_loss_ends_the_job_with_a_message(runtime, program, victim, message):
    command = [YOD, "-machine", "frail", "-sz", "2", program("ending"), "wait", "wait"]
    with booted(Spec("cnw", nodes=2, cores=1), "frail") as machine, running(command, 2) as job:
        os.kill(pids_of(machine)[victim], signal.SIGKILL)
        assert outcome(job) == (1, f"yod: {message}\n")


def spoil_kernel_function(node, name):
    """Put an invalid instruction at its start. The emulator must not have run it yet."""
    table = subprocess.check_output(["nm", paths.SHARE / "qk.elf"], text=True)
    symbols = {symbol: int(value, 16) for value, _, symbol in map(str.split, table.splitlines())}
    descriptors = Path(f"/proc/{node['pid']}/fd").iterdir()
    ram = next(path for path in descriptors if "memfd:cnw-node" in str(path.readlink()))
    with ram.open("r+b") as memory:
        memory.seek(symbols[name] - symbols["kernel_offset"])
        memory.write(INVALID_INSTRUCTION)


def test_a_panic_ends_the_job_and_shows_the_console(cnw, runtime, program):
    command = [YOD, "-machine", "frail", "-sz", "2", program("ending"), "wait", "0"]
    with booted(Spec("cnw", nodes=2, cores=1), "frail") as machine:
        spoil_kernel_function(machine["nodes"][1], "process_end")
        with running(command, ranks=0) as job:
            status, message = outcome(job)
        assert cnw("reboot", "--machine", "frail", 1).returncode == 0
        after = subprocess.check_output([*command[:5], "/bin/echo", "next"], timeout=HANG_SECONDS)
    assert (status, after) == (1, b"next\n" * 2)
    assert message.startswith("yod: the kernel of node 1 has panicked\n")
    assert "qk: panic: invalid instruction in the kernel" in message


def test_a_node_that_was_held_up_survives_the_news_of_many_jobs(runtime):
    """Every node hears of every yod's end, and a stopped one hears of them all at once."""
    with booted(Spec("cnw", nodes=1, cores=1), "frail") as machine:
        os.kill(pids_of(machine)["node"], signal.SIGSTOP)
        for _ in range(MANY_JOBS):
            with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as launcher:
                launcher.settimeout(HANG_SECONDS)
                launcher.connect(machine["fabric"])
                assert launcher.recv(1)
        os.kill(pids_of(machine)["node"], signal.SIGCONT)
        command = [YOD, "-machine", "frail", "/bin/echo", "next"]
        assert subprocess.check_output(command, timeout=HANG_SECONDS) == b"next\n"
