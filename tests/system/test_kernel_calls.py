"""What a rank can and cannot do: system calls, protection, and its registers."""

import contextlib
import signal
import subprocess

from conftest import HANG_SECONDS, Child, only

pytestmark = only("cnw-gp")

TRESPASSES = {
    "read-kernel": signal.SIGSEGV,
    "write-physical": signal.SIGSEGV,
    "write-text": signal.SIGSEGV,
    "write-personality": signal.SIGSEGV,
    "write-image": signal.SIGSEGV,
    "write-nic": signal.SIGSEGV,
    "run-data": signal.SIGSEGV,
    "overrun-stack": signal.SIGSEGV,
    "leap-over-guard": signal.SIGSEGV,
    "overrun-signal-stack": signal.SIGSEGV,
    "cli": signal.SIGSEGV,
    "hlt": signal.SIGSEGV,
    "port": signal.SIGSEGV,
    "page-table": signal.SIGSEGV,
    "interrupt": signal.SIGSEGV,
    "lose-gs": signal.SIGSEGV,
    "false-return": signal.SIGSEGV,
    "ud2": signal.SIGILL,
    "int3": signal.SIGTRAP,
    "divide": signal.SIGFPE,
}


def output_of(result):
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout


def assert_all_true(output):
    assert ": true\n" in output
    assert [line for line in output.splitlines() if line.endswith("FALSE")] == []


def test_what_is_not_supported_is_refused(yod, program):
    assert_all_true(output_of(yod(program("kernel_refusals"))))


def test_a_trespass_kills_the_rank_and_the_node_gets_all_its_memory_back(yod, program):
    before = output_of(yod(program("kernel_node"), "memory"))
    for deed, expected in TRESPASSES.items():
        result = yod(program("kernel_trespass"), deed)
        assert result.returncode == 128 + expected, (deed, result.stderr)
        assert result.stderr.startswith(f"yod: rank 0 was killed by signal {expected.value} ")
    assert output_of(yod(program("kernel_node"), "memory")) == before


def test_no_register_keeps_what_an_earlier_job_put_there(yod, program):
    executable = program("kernel_leftovers", "-static", "-Wl,-e,first_look")
    for _ in range(2):
        assert_all_true(output_of(yod("-sz", 4, "-VN4", executable)))


def test_registers_survive_calls_signals_and_the_pct(yod, program):
    """The node is full, so the PCT takes core 0 from a spinning rank to pass the signal on."""
    command = yod.command("-sz", 4, "-VN4", program("kernel_registers"))
    with Child(command, text=True, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE) as job:
        try:
            assert [job.stdout.readline() for _ in range(4)] == ["spinning\n"] * 4
            job.send_signal(signal.SIGUSR1)
            assert job.wait(HANG_SECONDS) == 0
            assert job.stdout.read().count(": true\n") == 4 * 5
        finally:
            job.kill()


def test_a_signal_cuts_a_sleep_short(yod, program):
    command = yod.command(program("kernel_node"), "doze")
    with Child(command, text=True, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE) as job:
        try:
            assert job.stdout.readline() == "dozing\n"
            while job.poll() is None:  # the first may come before the sleep has begun
                job.send_signal(signal.SIGUSR1)
                with contextlib.suppress(subprocess.TimeoutExpired):
                    job.wait(1)
            assert job.stdout.read().count(": true\n") == 2
        finally:
            job.kill()
