"""`cnw service`: Portals programs on the service node, alone and with ranks."""

import os
import signal
import subprocess
from contextlib import contextmanager

import pytest

from cnw import paths
from cnw.machine import Spec, booted
from conftest import HANG_SECONDS, Child, only
from watching import eventually, is_running

CASES = [
    "ids_are_as_announced",
    "messages_need_no_call",
    "a_descriptor_tells_of_events",
    "signals_are_left_to_the_program",
    "a_child_has_a_nic_of_its_own",
    "the_nid_outlasts_the_interface",
    "last_words_arrive",
]
ENTER_BARRIER = 'echo cmd=barrier_in >&"$PMI_FD"; read -r <&"$PMI_FD"'
LINGER = "echo $$; exec sleep 1000"


@pytest.fixture
def service_calls(program):
    return program("service_calls", "-lportals")


@contextmanager
def started(*arguments):
    command = [str(word) for word in (paths.BIN / "cnw", "service", *arguments)]
    pipe = subprocess.PIPE
    with Child(command, stdin=pipe, stdout=pipe, stderr=pipe, text=True) as job:
        try:
            yield job
        finally:
            job.kill()


def test_processes_talk_on_a_fabric_of_their_own(cnw, runtime, service_calls):
    result = cnw("service", "-sz", 3, service_calls)
    assert (result.returncode, result.stderr) == (0, "")
    assert sorted(result.stdout.splitlines()) == sorted(f"ok {case}" for case in 3 * CASES)
    assert list(runtime.iterdir()) == []


def test_a_deep_runtime_folder_works(cnw, runtime, service_calls):
    deep = {"CNW_RUNTIME_DIR": str(runtime / ("deep, very deep " * 10))}
    result = cnw("service", "-sz", 2, service_calls, env=deep)
    assert (result.returncode, result.stderr) == (0, "")


@only("cnw-gp", "cnw-ap", "cnl")
def test_a_service_program_talks_with_ranks(yod, service_calls):
    with started("--machine", yod.machine, service_calls, "serve", 2) as server:
        ranks = yod("-sz", 2, "-SN", service_calls, "call", *server.stdout.readline().split())
        assert (ranks.returncode, ranks.stderr, ranks.stdout) == (0, "", 2 * "answered\n")
        output, errors = server.communicate(timeout=HANG_SECONDS)
    assert (server.returncode, errors) == (0, "")
    assert sorted(output.splitlines()) == ["served node 0", "served node 1"]


def test_the_program_has_its_arguments_and_rank_0_the_input(cnw, runtime):
    script = 'echo "$PMI_RANK $1 $2 $(cat)"'
    result = cnw("service", "-sz", 2, "sh", "-c", script, "sh", "-sz", "--machine", input="text")
    assert sorted(result.stdout.splitlines()) == ["0 -sz --machine text", "1 -sz --machine "]


@pytest.mark.parametrize(
    ("deed", "status", "reason"),
    [
        ("exit 3", 3, "rank 1 exited with status 3"),
        ("kill -KILL $$", 137, "rank 1 was killed by signal 9 (Killed)"),
        ('echo cmd=signal number=15 >&"$PMI_FD"', 143, "was killed by signal 15"),
        ("exit 0", 1, "rank 1 exited, and others wait for it in a barrier"),
        ('echo cmd=init >&"$PMI_FD"; sleep 1000', 1, "rank 1 made the PMI request 'cmd=init'"),
    ],
)
def test_a_failure_ends_the_rest_and_what_they_started(cnw, runtime, deed, status, reason):
    script = f"sleep 1000 & echo $$ $!; {ENTER_BARRIER}; "
    script += f"if ((PMI_RANK == 1)); then {deed}; fi; {ENTER_BARRIER}"
    result = cnw("service", "-sz", 3, "bash", "-c", script)
    assert result.returncode == status
    assert reason in result.stderr
    assert [is_running(pid) for pid in result.stdout.split()] == 6 * [False]
    assert list(runtime.iterdir()) == []


@pytest.mark.parametrize(
    ("number", "status"), [(signal.SIGINT, 130), (signal.SIGKILL, -signal.SIGKILL)]
)
def test_a_signal_leaves_nothing(runtime, number, status):
    with started("-sz", 2, "sh", "-c", LINGER) as job:
        pids = [int(job.stdout.readline()) for _ in range(2)]
        job.send_signal(number)
        assert job.wait(HANG_SECONDS) == status
    eventually(lambda: not any(map(is_running, pids)) and not list(runtime.iterdir()))


def test_a_job_ends_with_its_fabric(runtime):
    with booted(Spec(cores=1, memory=128 << 20)) as machine, started("sh", "-c", LINGER) as job:
        pid = int(job.stdout.readline())
        os.kill(machine["fabric_pid"], signal.SIGKILL)
        assert job.communicate(timeout=HANG_SECONDS) == ("", "cnw: the fabric went down\n")
    assert (job.returncode, is_running(pid)) == (1, False)


def test_an_exact_machine_is_refused(cnw, runtime):
    with booted(Spec(clock="exact", cores=1)):
        result = cnw("service", "true")
    assert result.returncode != 0
    assert "keeps the exact clock" in result.stderr


def test_yod_serves_files_only_to_its_own_jobs_nodes(cnw, runtime, program, tmp_path):
    script = f"echo up; read -r _; echo >{tmp_path}/served"
    with booted(Spec(), "default"):
        command = [paths.YOD, "/bin/bash", "-c", script]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        with Child(command, **pipes) as job:
            assert job.stdout.readline() == "up\n"
            stranger = cnw("service", program("file_stranger", "-lportals"), tmp_path / "refused")
            job.communicate("\n", timeout=HANG_SECONDS)
    assert (stranger.stdout, job.returncode) == ("delivered\n", 0), stranger.stderr
    assert (tmp_path / "served").exists() and not (tmp_path / "refused").exists()
