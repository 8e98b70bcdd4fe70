"""Exact machines: snapshots, turns, kinds of node, lost nodes, and doing without the emulator."""

import json
import os
import re
import shutil
import signal
import stat
import subprocess

import pytest

from cnw import paths
from cnw.machine import Spec, booted, describe, emulator, model, plan, snapshot
from conftest import HANG_SECONDS, Child, run
from watching import eventually, has_stopped, lease, only_machine, refusal, states

YOD = [paths.YOD, "-clock", "exact"]
EXACT = ("--clock", "exact")
MIXED = """\
base = "xt4"
layout = ["small", "large"]
kinds.small = { cores = 1, instruction_ps = 500 }
kinds.large = { cores = 2 }
"""


def succeed(*arguments, **options):
    job = run([*YOD, *arguments], **options)
    assert job.returncode == 0, job.stderr
    return job


def simulated(job):
    """yod's last line, which gives the job's length to the nanosecond."""
    line = job.stderr.splitlines()[-1]
    assert line.startswith("yod: simulated ")
    return line


@pytest.fixture
def no_snapshots(tmp_path, monkeypatch):
    """A cache that holds only the emulator. Gives the folder where snapshots will lie."""
    built = emulator.ensure()
    cache = tmp_path / "a cache, empty" / "cnw"
    cache.mkdir(parents=True)
    (cache / "emulator").symlink_to(built.folder.parents[1])
    monkeypatch.setenv("XDG_CACHE_HOME", str(cache.parent))
    return cache / "snapshots"


def test_a_standing_machine_starts_every_job_afresh(cnw, runtime):
    assert cnw("boot", *EXACT, "--nodes", 2).returncode == 0
    try:
        first, other, again = (succeed("-seed", seed, "-sz", 2, "/bin/echo") for seed in (1, 2, 1))
        machine = json.loads(cnw("status", "--json").stdout)
        assert "2 nodes of 4 cores and 1 GB (exact clock, model xt4)" in cnw("status").stdout
        assert "qk:" in cnw("console", 1).stdout
        assert "has new nodes for every job" in cnw("reboot", 1).stderr
    finally:
        assert cnw("shutdown").returncode == 0
    assert list(runtime.iterdir()) == []

    assert simulated(first) == simulated(again) == simulated(succeed("-sz", 2, "/bin/echo"))
    assert "with seed 2" in simulated(other)
    assert [(node["state"], node["pid"]) for node in machine["nodes"]] == [("ready", None)] * 2
    xt4 = model.load("xt4")
    assert (machine["model"], machine["model_text"]) == ("xt4", xt4.text)
    assert (machine["quantum"], machine["emulator"]) == (xt4.quantum, emulator.ensure().identity)


def test_it_runs_one_job_at_a_time_and_mends_between_them(runtime):
    with booted(Spec(clock="exact", nodes=2)) as machine:
        with lease(*EXACT) as reply:
            assert (reply["nodes"], reply["clock"], reply["model"]) == ("0", "exact", "xt4")
            assert "runs one job at a time" in refusal(*EXACT)
            os.kill(machine["nodes"][1]["pid"], signal.SIGKILL)
            eventually(lambda: states() == ["busy", "down"])
        with lease(*EXACT, "--part=2:1::", "--seed", "7") as reply:
            assert (reply["nodes"], describe()["seed"]) == ("0,1", 7)


def test_kinds_of_node_mix(runtime, tmp_path):
    file = tmp_path / "my machine.toml"
    file.write_text(MIXED)
    job = succeed("-machine", file, "-sz", 2, "/bin/grep", "-o", "CPU[0-9]", "/proc/interrupts")
    assert sorted(job.stdout.split()) == ["CPU0", "CPU0", "CPU1"]
    cause = refusal(*EXACT, "--machine", file, "--part=1:3::")
    assert cause == "the largest machine of my machine.toml has 2 cores a node, and the job needs 3"
    with booted(Spec(clock="exact", nodes=2, model=str(file))):
        assert "has 1 node of 2 cores" in refusal(*EXACT, "--part=2:2::")
        with lease(*EXACT, "--part=1:2::") as reply:
            assert (reply["nodes"], reply["node_cores"]) == ("1", "2")


@pytest.mark.slow
def test_linux_is_not_booted_anew_and_would_boot_the_same(runtime, no_snapshots):
    def job():
        return succeed("-target", "cnl", "/bin/echo", "here")

    first, second = job(), job()
    assert "booting cnl" in first.stderr
    assert (second.stdout, second.stderr) == ("here\n", simulated(first) + "\n")
    shutil.rmtree(no_snapshots)
    assert simulated(job()) == simulated(first)


def test_a_snapshot_is_made_once_for_each_kind_and_is_private(runtime, no_snapshots):
    jobs = [
        succeed("-sz", 2, *options, "/bin/true")
        for options in ([], ["-seed", 2], ["-machine", "xt3"], ["-memory", "128M"])
    ]
    assert [job.stderr.count("booting cnw") for job in jobs] == [1, 0, 1, 1]
    assert len(list(no_snapshots.iterdir())) == 3
    assert stat.S_IMODE(no_snapshots.stat().st_mode) == paths.PRIVATE_MODE


@pytest.mark.slow
def test_only_old_snapshots_are_evicted(no_snapshots, monkeypatch):
    monkeypatch.setattr(snapshot, "KEPT", 1)

    def made(append):
        return plan.prepare(Spec(clock="exact", cores=1, append=append)).exact.snapshots[0].folder

    old, recent = made("old"), made("recent")
    os.utime(old.parent, (0, 0))
    assert (made("new").exists(), recent.exists(), old.exists()) == (True, True, False)


def test_a_panic_while_booting_shows_the_console(cnw, runtime, no_snapshots):
    result = cnw("boot", *EXACT, "--append", "panic-test")
    assert result.returncode != 0
    assert re.search("node 0 panicked while booting\n(.*\n)*.*qk: panic", result.stderr)
    assert list(runtime.iterdir()) == []


@pytest.mark.parametrize(
    ("blow", "message"),
    [(signal.SIGKILL, "node 1 has gone down"), (signal.SIGSTOP, "node 1 has stalled")],
    ids=["killed", "stalled"],
)
def test_a_lost_qemu_ends_the_job_and_leaves_nothing(runtime, program, monkeypatch, blow, message):
    if blow == signal.SIGSTOP:
        monkeypatch.setenv("CNW_STALL_SECONDS", "5")
    command = [*YOD, "-sz", "2", program("ending"), "wait", "wait"]
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with Child(command, text=True, **pipes) as job:
        try:
            assert job.stdout.readline() == "wait\n"
            machine = only_machine(runtime)
            os.kill(machine["nodes"][1]["pid"], blow)
            _, errors = job.communicate(timeout=HANG_SECONDS)
        finally:
            job.kill()
    assert job.returncode == 1
    assert message in errors
    assert has_stopped(machine)
    assert list(runtime.iterdir()) == []


def test_a_killed_yod_ends_the_making_of_its_snapshot(runtime, no_snapshots):
    command = [*YOD, "-target", "cnl", "/bin/true"]
    with Child(command, stdin=subprocess.DEVNULL, stderr=subprocess.PIPE) as job:
        assert b"booting cnl" in job.stderr.readline()
        job.kill()
        job.stderr.read()  # to the end, which comes when `cnw lease` has gone too
    assert list(no_snapshots.glob("*/*")) == []


def test_without_the_source_the_user_is_told_and_gets_the_wall_clock(cnw, runtime, tmp_path):
    missing = {"CNW_QEMU_SOURCE": str(tmp_path / "absent")}
    refused = run([*YOD, "/bin/echo", "here"], env=missing)
    assert (refused.returncode != 0, refused.stdout) == (True, "")
    assert "is not QEMU's source" in refused.stderr

    missing["CNW_REQUIRE_EXACT"] = ""
    job = succeed("/bin/echo", "here", env=missing)
    assert job.stdout == "here\n"
    assert "absent, which is not QEMU's source" in job.stderr
    assert "the wall clock instead" in job.stderr
    assert "simulated" not in job.stderr

    boot = cnw("boot", *EXACT, env=missing)
    machine = describe()
    cnw("shutdown")
    assert "the wall clock instead" in boot.stderr
    assert (machine["clock"], machine["model"]) == ("wall", None)
