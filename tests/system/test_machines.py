"""A machine's life: boot, lease, failure and removal, on real nodes."""

import hashlib
import json
import os
import shutil
import signal
import stat
import struct
import subprocess
from pathlib import Path

import pytest

from cnw import paths
from cnw.errors import MachineError
from cnw.machine import Spec, booted, describe, images
from conftest import Child
from watching import eventually, has_stopped, lease, only_machine, refusal, states

SMALL = Spec(nodes=2, cores=1, memory=128 << 20)
SMALL_OPTIONS = ("--nodes", "2", "--cores", "1", "--memory", "128M")


@pytest.fixture
def stays_up(cnw, runtime):
    """`stays_up(*options)` boots the default machine from the command line."""

    def boot(*options):
        result = cnw("boot", *SMALL_OPTIONS, *options)
        assert result.returncode == 0, result.stderr
        return describe()

    yield boot
    cnw("shutdown")


@pytest.fixture
def idle_kernel(tmp_path):
    """A multiboot image that halts without a word."""
    magic, flags, base, halt_forever = 0x1BADB002, 1 << 16, 1 << 20, b"\xf4\xeb\xfd"
    header = struct.pack("<8I", magic, flags, -(magic + flags) % 2**32, base, base, 0, 0, base + 32)
    (tmp_path / "idle").write_bytes(header + halt_forever)
    return str(tmp_path / "idle")


def test_life_cycle(cnw, runtime, stays_up):
    stays_up()
    machine = json.loads(cnw("status", "--json").stdout)
    assert (machine["os"], machine["clock"], machine["memory"]) == ("cnw", "wall", 128 << 20)
    assert (
        machine["images"]["kernel"]["sha256"] == hashlib.sha256(images.QK.read_bytes()).hexdigest()
    )
    assert {"y=0   . .", "Free: 2 of 2 nodes"} <= set(cnw("status").stdout.splitlines())
    assert "qk:" in cnw("console", "1").stdout
    assert "there is no node 2" in cnw("console", "2").stderr
    assert "already up" in cnw("boot").stderr
    assert "(running: default)" in cnw("status", env={"CNW_MACHINE": "other"}).stderr

    assert cnw("shutdown").returncode == 0
    assert has_stopped(machine)
    assert list(runtime.iterdir()) == []


@pytest.mark.parametrize(
    "spec",
    [Spec(clock="exact", cores=1), Spec(cores=1, memory=2816 << 20), Spec(cores=32)],
    ids=["exact clock", "memory above 4 GB", "most cores"],
)
def test_machines_at_the_limits_boot(runtime, spec):
    with booted(spec):
        assert states() == ["ready"]


def test_sockets_consoles_and_memory_are_private(runtime):
    with booted(SMALL) as machine:
        descriptors = Path(f"/proc/{machine['nodes'][0]['pid']}/fd").iterdir()
        memory = [path for path in descriptors if "cnw-node" in str(path.readlink())]
        assert memory
        for path in [Path(machine["fabric"]), *runtime.rglob("*"), *memory]:
            assert path.stat().st_mode & (stat.S_IRWXG | stat.S_IRWXO) == 0, path


def test_a_deep_runtime_folder_works(runtime, monkeypatch):
    monkeypatch.setenv("CNW_RUNTIME_DIR", str(runtime / ("deep, very deep " * 10)))
    with booted(SMALL, "deep"):
        job = [paths.YOD, "-machine", "deep", "-sz", "1", "/bin/echo", "reached"]
        assert subprocess.check_output(job, stdin=subprocess.DEVNULL) == b"reached\n"


def test_jobs_share_a_machine(runtime):
    with booted(SMALL):
        with lease() as first, lease() as second:
            assert (first["nodes"], second["nodes"]) == ("0", "1")
            assert states() == ["busy", "busy"]
            assert refusal() == "the job needs 1 node, and machine 'default' has 2 busy"
        with lease("--part=2:1::") as both:
            assert both["nodes"] == "0,1"


def test_a_machine_that_does_not_fit_is_refused(runtime):
    with booted(SMALL):
        assert "runs cnw, not cnl" in refusal("--os", "cnl")
        assert "keeps the wall clock, not the exact clock" in refusal("--clock", "exact")
        assert "has 2 nodes, and the job needs 3" in refusal("--part=3:1::")
        assert "has 1 core a node, and the job needs 2" in refusal("--part=1:2::")
        assert "has 128 MB a node, not 1 GB" in refusal("--memory", "1G")
        assert "machine 'other' is not up" in refusal("--machine", "other")


def test_a_rebuilt_kernel_is_refused_and_a_touched_one_is_not(stays_up, tmp_path):
    kernel = Path(shutil.copy(images.QK, tmp_path / "my kernel"))
    stays_up("--kernel", kernel)
    kernel.touch()
    with lease() as reply:
        assert reply["nodes"] == "0"
    kernel.write_bytes(kernel.read_bytes() + b"new")
    assert "stale kernel" in refusal()


def test_a_private_machine_fits_the_job_and_goes_with_it(runtime):
    with lease("--part=2:5::", "--memory", "128M") as reply:
        assert (reply["nodes"], reply["node_cores"]) == ("0,1", "5,5")
        assert reply["node_memory"].split(",") == [str(128 << 20)] * 2
        assert (Path(reply["consoles"]) / "console-1.log").exists()
        machine = only_machine(runtime)
    assert has_stopped(machine)
    assert list(runtime.iterdir()) == []


@pytest.mark.parametrize("kill", [os.kill, os.killpg], ids=["yod", "its group"])
@pytest.mark.parametrize("target", ["cnw", "cnl"], ids=["while running", "while Linux boots"])
def test_a_killed_yod_leaves_nothing(runtime, kill, target):
    command = [paths.YOD, "-target", target, "-sz", "1", "/bin/cat"]
    pipe = subprocess.PIPE
    with Child(command, stdin=pipe, stdout=pipe, start_new_session=True) as yod:
        machine = only_machine(runtime)
        if target == "cnw":
            os.write(yod.stdin.fileno(), b"running\n")
            assert yod.stdout.readline() == b"running\n"
        kill(yod.pid, signal.SIGKILL)
    eventually(lambda: has_stopped(machine))
    assert list(runtime.iterdir()) == []


def test_a_dead_qemu_takes_only_its_own_node(runtime):
    with booted(SMALL) as machine:
        os.kill(machine["nodes"][0]["pid"], signal.SIGKILL)
        eventually(lambda: states() == ["down", "ready"])
        assert "has 1 down, 1 ready" in refusal("--part=2:1::")
        with lease() as reply:
            assert reply["nodes"] == "1"


def test_another_versions_machine_can_still_be_shut_down(cnw, stays_up):
    machine = stays_up()
    Path(machine["consoles"], "description.json").write_text(json.dumps(machine | {"format": 3}))
    assert "booted by another version" in cnw("status").stderr
    assert cnw("shutdown").returncode == 0
    assert has_stopped(machine)


def test_a_dead_fabric_takes_the_machine(runtime, stays_up):
    machine = stays_up()
    os.kill(machine["fabric_pid"], signal.SIGKILL)
    eventually(lambda: has_stopped(machine))
    assert list(runtime.iterdir()) == []


def test_a_killed_supervisor_takes_its_processes_and_frees_its_name(stays_up):
    machine = stays_up()
    os.kill(machine["supervisor_pid"], signal.SIGKILL)
    eventually(lambda: has_stopped(machine))
    assert stays_up()["supervisor_pid"] != machine["supervisor_pid"]


def test_a_panic_while_booting_shows_the_console(cnw, runtime):
    result = cnw("boot", "--append", "panic-test")
    assert result.returncode != 0
    cause, *console = result.stderr.splitlines()
    assert cause == "cnw: node 0 panicked while booting"
    assert any("qk: panic" in line for line in console)
    assert list(runtime.iterdir()) == []


def test_a_boot_that_hangs_is_given_up(runtime, idle_kernel):
    hung = booted(Spec(cores=1, kernel=idle_kernel), seconds=1)
    with pytest.raises(MachineError, match="node 0 was not ready within 1 s"), hung:
        pass
    assert list(runtime.iterdir()) == []


def test_a_file_that_is_no_kernel_gets_qemus_reason(cnw, runtime):
    result = cnw("boot", "--kernel", __file__)
    assert result.returncode != 0
    assert "node 0 stopped while booting: qemu" in result.stderr
    assert list(runtime.iterdir()) == []
