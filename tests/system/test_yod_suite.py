"""The `yod` suite, by the names in the table of unit tests of the Catamount N-Way report.

The other names of that table are covered beside their kin:

checkelf                test_yod_refusals.py
F                       test_yod_placement.py
prog, progargs, unixio  test_yod_jobs.py
cleanup                 test_yod_endings.py
signals.from service    test_yod_endings.py
signals.from compute    test_portals_runtime.py
strace                  test_file_service.py
"""

import os
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from cnw import paths
from cnw.machine import Spec, booted, describe, images
from conftest import HANG_SECONDS, ON_CNW, ONE_OF_EACH_KERNEL, Child, run
from watching import eventually, states

TIME_IS_UP = "yod: the job was ended at its time limit of 1 s\n"


def assert_idle(yod):
    eventually(lambda: set(states(yod.machine)) == {"ready"})
    assert yod("-sz", yod.nodes, "/bin/echo", "next").stdout == "next\n" * yod.nodes


@pytest.mark.parametrize(
    "yod", ["cnw-gp", pytest.param("cnl", marks=pytest.mark.slow)], indirect=True
)
def test_bigexe(yod, program):
    executable = program("extents", "-DBALLAST=100")
    assert executable.stat().st_size > 100 << 20
    assert yod("-sz", 2, executable).stdout == "1 2 fits\n" * 2


def test_checkosversion(runtime, tmp_path):
    kernel = shutil.copy(images.files("cnw", None)["kernel"], tmp_path)
    with booted(Spec(cores=1, kernel=kernel)):
        with Path(kernel).open("ab") as file:
            file.write(b"another version")
        result = run([paths.YOD, "/bin/echo"])
    assert (result.returncode, result.stdout, "stale kernel" in result.stderr) == (2, "", True)


@ONE_OF_EACH_KERNEL
def test_heap(yod, program):
    assert yod("-heap", "40M", program("extents"), "heap", 32).stdout == "fits\n"
    assert yod("-heap", "40M", program("extents"), "heap", 64).stdout == "no memory\n"


@ONE_OF_EACH_KERNEL
def test_stack(yod, program):
    assert yod(program("extents"), "stack", 20).returncode == 128 + signal.SIGSEGV
    assert yod("-stack", "24M", program("extents"), "stack", 20).stdout == "fits\n"


@ONE_OF_EACH_KERNEL
def test_tlimit(yod, program):
    result = yod("-tlimit", 1, "-sz", 2, program("ending"), "wait", "wait")
    assert (result.returncode, result.stderr) == (124, TIME_IS_UP)
    assert yod("-tlimit", HANG_SECONDS, program("ending"), 5).returncode == 5


@pytest.mark.parametrize("clock", ["wall", "exact"])
def test_yod_time_limit(runtime, clock):
    command = [paths.YOD, "-clock", clock, "/bin/sha1sum", "/dev/zero"]
    result = run(command, env={"YOD_TIME_LIMIT": "1"})
    assert (result.returncode, TIME_IS_UP in result.stderr) == (124, True)
    assert ("unrepeatable" in result.stderr) == (clock == "exact")


def is_loading(pid):
    """yod blocks the signals that it forwards just before it offers the job."""
    with Path(f"/proc/{pid}/status").open() as status:
        (blocked,) = (int(line.split()[1], 16) for line in status if line.startswith("SigBlk"))
    return blocked >> (signal.SIGINT - 1) & 1


@ONE_OF_EACH_KERNEL
def test_loadint(yod):
    """One node is held still, so the load cannot end before the interrupt."""
    held = describe(yod.machine)["nodes"][1]["pid"]
    command = yod.command("-list", "0,1", "/bin/echo", "started")
    os.kill(held, signal.SIGSTOP)
    with Child(command, text=True, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as job:
        try:
            eventually(lambda: "busy" in states(yod.machine) and is_loading(job.pid))
            job.send_signal(signal.SIGINT)
        finally:
            os.kill(held, signal.SIGCONT)
        outputs = job.communicate(timeout=HANG_SECONDS)
    assert (job.returncode, *outputs) == (130, "", "yod: the job was ended by signal 2 (SIGINT)\n")
    assert_idle(yod)


@ON_CNW
def test_validinstall(yod, cnw):
    version = cnw("--version").stdout.split()[-1]
    for launcher, option in (("yod", "-Version"), ("mpiexec", "--version")):
        assert run([paths.BIN / launcher, option]).stdout == f"yod (CNW) {version}\n"
    assert "CNW" in yod("/bin/uname", "-v").stdout
