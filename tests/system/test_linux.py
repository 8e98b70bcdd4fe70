"""The Linux baseline: its configurations as a job finds them, its driver and its cleaning up."""

import re

import pytest

from cnw import paths
from cnw.machine import Spec, booted
from conftest import only, run
from simulated import EXACT_HANG_SECONDS, patient

on_both = only("cnl", "cnl-tuned")
on_cnl = only("cnl")

TICKS_A_SECOND = 250


def output(result):
    assert result.returncode == 0, result.stderr
    return result.stdout


def views(result):
    ranks = [
        {key: float(value) for key, value in re.findall(r"(\w+)=(\S+)", line)}
        for line in output(result).splitlines()
    ]
    return sorted(ranks, key=lambda view: view["rank"])


@on_both
def test_the_configuration_is_in_force(yod, program):
    ranks = views(yod("-sz", 2, "-VN2", program("linux_view")))
    assert [(view["core"], view["allowed"]) for view in ranks] == [(2, 1), (3, 1)]
    for view in ranks:
        assert view["in_kernel"] < view["seconds"] / 2, "reading the clock enters the kernel"
        if yod.target == "cnl":
            # A busy host merges ticks, so only the exact clock can count them all.
            assert 50 <= view["ticks"] <= 1.5 * TICKS_A_SECOND * view["seconds"]
            assert view["huge_kb"] == 0
        else:
            assert view["ticks"] < max(10, TICKS_A_SECOND / 10 * view["seconds"])
            assert view["huge_kb"] >= 12 * 1024


@pytest.mark.slow
@patient
def test_cnl_ticks_250_times_a_second_by_the_exact_clock(program):
    command = [paths.YOD, "-target", "cnl", "-clock", "exact", "-sz", 1]
    (view,) = views(run([*command, program("linux_view")], timeout=EXACT_HANG_SECONDS))
    assert view["ticks"] / view["seconds"] == pytest.approx(TICKS_A_SECOND, rel=0.03)


@on_both
def test_core_0_takes_the_nics_interrupts(yod):
    (line,) = re.findall(r".*portals", output(yod("-sz", 1, "cat", "/proc/interrupts")))
    first, *others = map(int, line.split()[1:5])
    assert first > 0
    assert others == [0, 0, 0]


@pytest.mark.slow
def test_a_node_that_is_not_as_asked_takes_no_job(cnw, runtime):
    with booted(Spec("cnl", nodes=1, cores=1, append="transparent_hugepage=always"), "wrong"):
        result = run([paths.YOD, "-machine", "wrong", "-target", "cnl", "-sz", 1, "true"])
        assert result.returncode != 0
        assert "not set up as" in result.stderr
        assert "transparent_hugepage/enabled is" in cnw("console", "--machine", "wrong", 0).stdout


@pytest.mark.slow
def test_a_panic_ends_the_job(runtime):
    spec = Spec("cnl", nodes=1, cores=1, memory=256 << 20, append="sysctl.vm.panic_on_oom=1")
    with booted(spec, "frail"):
        command = [paths.YOD, "-machine", "frail", "-target", "cnl", "-sz", 1]
        result = run([*command, "dd", "if=/dev/zero", "of=/dev/null", "bs=200M", "count=1"])
        assert result.returncode != 0
        assert "panicked" in result.stderr
        assert "end Kernel panic" in result.stderr


@on_cnl
def test_a_process_that_outlives_its_rank_does_not_hold_the_job(yod):
    script = "mkfifo /dev/shm/up; setsid sh -c 'echo >/dev/shm/up; exec yes' & read up </dev/shm/up"
    assert yod("-sz", 1, "sh", "-c", script).returncode == 0


@on_both
def test_pins_follow_the_address_space(yod, program):
    steps = output(yod("-sz", 1, program("linux_pins", "-lportals"))).split()
    assert steps == ["fresh", "unmapped", "discarded", "moved", "forked", "read-only", "writable"]


@on_cnl
def test_a_rank_is_its_users_process(yod, tmp_path):
    script = "cat /proc/sys/kernel/hostname; pwd; umask; grep CapEff /proc/self/status"
    result = yod("-sz", 1, "sh", "-c", script, cwd=tmp_path, umask=0o027)
    assert output(result).split() == ["nid00000", str(tmp_path), "0027", "CapEff:", "0" * 16]


@on_cnl
def test_nothing_of_a_job_survives_it(yod):
    look = "ls -A /dev/shm /dev; echo /proc/[0-9]*; wc -l /proc/mounts /proc/sysvipc/shm"
    litter = "head -c 50M /dev/zero >/dev/shm/big; touch /dev/x; ipcmk -M 1M; setsid sleep 999 &"

    def state():
        result = yod("-sz", 1, "sh", "-c", f"grep MemAvailable /proc/meminfo; {look}")
        memory, rest = output(result).split("\n", 1)
        return int(memory.split()[1]), rest

    kilobytes_before, before = state()
    output(yod("-sz", 1, "sh", "-c", litter))
    kilobytes_after, after = state()
    assert after == before
    assert kilobytes_after > kilobytes_before - 20 * 1024


@on_cnl
def test_the_shepherd_sleeps_while_a_rank_does(yod):
    script = "a=$(grep ctxt /proc/1/status); sleep 1; b=$(grep ctxt /proc/1/status); echo $a, $b"
    for settling in (0.5, 2, 8):  # a busy host takes longer
        before, after = output(yod("-sz", 1, "sh", "-c", f"sleep {settling}; {script}")).split(",")
        if before.split() == after.split():
            break
    assert before.split() == after.split() != []
