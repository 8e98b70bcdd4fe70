"""A node that has died, panicked or hung is booted again, while the machine's other jobs run on."""

import os
import shutil
import signal
import subprocess
from contextlib import ExitStack
from pathlib import Path

import pytest

from cnw import paths
from cnw.machine import Spec, booted, describe, images, pinning
from conftest import HANG_SECONDS, run
from mpi_cases import CASES
from watching import eventually, has_stopped, is_running, lease, states

YOD = paths.YOD
TINY = Spec(nodes=2, cores=1, memory=64 << 20)


def started(cleanup, *arguments):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    job = cleanup.enter_context(subprocess.Popen([YOD, *map(str, arguments)], text=True, **pipes))
    cleanup.callback(job.kill)
    return job


def echoes(cat, line):
    print(line, file=cat.stdin, flush=True)
    return cat.stdout.readline() == f"{line}\n"


def pid_of(nid):
    return describe()["nodes"][nid]["pid"]


@pytest.mark.parametrize("system", ["cnw", pytest.param("cnl", marks=pytest.mark.slow)])
@pytest.mark.timeout(1200)
def test_a_dead_node_returns_and_talks_to_its_old_peers(cnw, runtime, program, system):
    target = ("-target", system)

    def all_nodes_talk():
        job = run([YOD, *target, "-sz", 3, program("mpi_collectives")])
        assert job.returncode == 0, job.stderr
        assert [line.split()[0] for line in job.stdout.splitlines()] == ["ok"] * len(
            CASES["mpi_collectives"]
        )

    with booted(Spec(system, nodes=3, cores=1, memory=512 << 20)):
        all_nodes_talk()
        with ExitStack() as jobs:
            victim = started(jobs, *target, "-sz", 2, program("ending"), "wait", "wait")
            assert victim.stdout.readline() + victim.stdout.readline() == "wait\n" * 2
            bystander = started(jobs, *target, "/bin/cat")
            assert echoes(bystander, "before")
            os.kill(pid_of(0), signal.SIGKILL)
            assert victim.wait(HANG_SECONDS) == 1
            assert victim.stderr.read() == "yod: node 0 has gone down\n"
            eventually(lambda: states() == ["down", "ready", "busy"])
            assert "Down: 0" in cnw("status").stdout.splitlines()

            reboot = cnw("reboot", 0, timeout=5 * HANG_SECONDS)
            assert reboot.stdout.startswith("Booted 1 node in "), reboot.stderr
            assert states() == ["ready", "ready", "busy"]
            assert echoes(bystander, "after")
            assert bystander.communicate(timeout=HANG_SECONDS) == ("", "")
            assert bystander.returncode == 0
        all_nodes_talk()
        machine = describe()
    assert has_stopped(machine)
    assert list(runtime.iterdir()) == []


def test_a_hung_node_and_a_sound_one_can_be_booted_and_nothing_leaks(cnw, runtime):
    def descriptors():
        pids = machine["supervisor_pid"], machine["fabric_pid"]
        return [len(list(Path(f"/proc/{pid}/fd").iterdir())) for pid in pids]

    with booted(TINY) as machine:
        before = descriptors()
        os.kill(pid_of(1), signal.SIGSTOP)
        assert cnw("reboot", 1, "0..1").stdout.startswith("Booted 2 nodes in ")
        eventually(lambda: descriptors() == before)
        assert not any(is_running(node["pid"]) for node in machine["nodes"])
        assert Path(f"/proc/{machine['fabric_pid']}/maps").read_text().count("cnw-node-") == 2
        assert run([YOD, "-sz", 2, "/bin/echo", "here"]).stdout == "here\n" * 2


def test_what_cannot_be_booted_again_is_left_alone(cnw, runtime, tmp_path):
    kernel = Path(shutil.copy(images.QK, tmp_path))
    with booted(Spec(nodes=2, cores=1, memory=TINY.memory, kernel=str(kernel))) as machine:
        with lease("--part=1:1::1"):
            assert "node 1 is running a job" in cnw("reboot", 0, 1).stderr
        assert "there is no node 2" in cnw("reboot", "0..2").stderr
        assert "'first' is not a list of nodes" in cnw("reboot", "first").stderr
        kernel.write_bytes(b"new")
        assert "stale kernel" in cnw("reboot", 0).stderr
        assert describe()["nodes"] == machine["nodes"]


def test_a_reboot_that_fails_takes_only_its_own_node(cnw, runtime, tmp_path):
    """The spoiled image keeps its date, so that it does not count as stale."""
    kernel = Path(shutil.copy(images.QK, tmp_path))
    modified = kernel.stat().st_mtime_ns
    with booted(Spec(nodes=2, cores=1, memory=TINY.memory, kernel=str(kernel))):
        kernel.write_bytes(b"no kernel")
        os.utime(kernel, ns=(modified, modified))
        failure = cnw("reboot", 1)
        assert failure.returncode == 1
        assert failure.stderr.startswith("cnw: node 1 stopped while booting: qemu")
        assert states() == ["ready", "down"]
        shutil.copy(images.QK, kernel)
        assert cnw("reboot", 1).returncode == 0
        assert states() == ["ready", "ready"]


def test_a_new_node_is_pinned_as_the_old_one_was(cnw, runtime, monkeypatch):
    monkeypatch.setattr(pinning, "ACCELERATORS", ("kvm", "tcg"))
    with booted(Spec(cores=1, memory=TINY.memory)) as machine:
        assert cnw("reboot", 0).returncode == 0
        (thread,) = pinning.guest_core_threads(pid_of(0))
        assert os.sched_getaffinity(thread) == {machine["host_cores"][1]}
