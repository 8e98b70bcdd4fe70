"""Portals over Ethernet, between PCs that a machine file lists."""

import json
import os
import random
import signal
import struct
import subprocess
import time

import pytest

from cnw import paths
from cnw.errors import MachineError
from cnw.machine import Spec, booted
from cnw.machine.remote.network import NODE_PORT
from conftest import HANG_SECONDS, Child, run, slow
from lab import HEARTBEAT_SECONDS, counts_of, direct, opened_lab, pallas
from namespaces import needs_root
from watching import eventually, states

pytestmark = needs_root

YOD = paths.YOD
HEADERS_BYTES = 14 + 20 + 8
KIND_OFFSET, CALL = 10, 2  # as portals/ethernet/envelope.h has them


@pytest.fixture
def lab(tmp_path, runtime):
    with opened_lab(tmp_path) as room:
        yield room


def switched_on(lab, count, system="cnw", **options):
    file = lab.describe(count, static=True)
    return [lab.switch_on(n, *direct(file, n, system), **options) for n in range(count)]


def up(lab, count, system="cnw"):
    return booted(Spec(system, nodes=count, model=str(lab.file)), "default")


def echoes(*options):
    return run([YOD, *options, "/bin/echo", "alive"]).stdout == "alive\n"


def lingering(*options):
    command = [YOD, *options, "/bin/bash", "-c", "echo up; read -r _ <&$PMI_FD"]
    pipe = subprocess.PIPE
    job = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe, text=True)
    assert job.stdout.readline() == "up\n"
    return job


@pytest.mark.parametrize(
    ("system", "card"),
    [slow("cnw", "virtio"), slow("cnl", "e1000e"), slow("cnl-tuned", "virtio")],
)
def test_pallas_passes_while_packets_are_lost(lab, system, card):
    nodes = switched_on(lab, 2, system, card=card, cable=True)
    with up(lab, 2, system):
        nodes[1].cable.loss = 0.01
        for portals in ("gp", "ap") if system == "cnw" else ("gp",):
            pallas("-target", system, "-portals", portals)
        assert nodes[1].cable.struck and counts_of(0)["packets_resent"]


@pytest.mark.slow
@pytest.mark.parametrize("portals", ["gp", "ap"])
def test_ranks_of_one_node_reach_each_other_through_the_firmware(lab, portals):
    file = lab.describe(1, static=True, cores=3)
    lab.switch_on(0, *direct(file, 0), cores="3")
    options = [
        "PingPong",
        "--max-bytes",
        "2M",
        "--step",
        "128",
        "--samples",
        "1",
        "--repetitions",
        "2",
    ]
    program = paths.LIBEXEC / "benchmarks" / "pallas"
    job = run([YOD, "-machine", file, "-portals", portals, "-sz", 2, "-VN2", program, *options])
    assert job.stdout.endswith("end check=passed\n"), job.stderr


def damaged(frames, lot):
    """Cut short, lengthened, or with bytes changed in the headers or beyond them."""
    for _ in range(600):
        frame = bytearray(lot.choice(frames))
        how = lot.randrange(4)
        if how == 0:
            frame = frame[: lot.randrange(14, len(frame))]
        elif how == 1:
            frame = frame[:HEADERS_BYTES] + lot.randbytes(lot.randrange(1473))
        for _ in range(lot.randint(1, 3) * (how > 1)):
            frame[lot.randrange(12, HEADERS_BYTES if how == 2 else len(frame))] = lot.randrange(256)
        yield bytes(frame)


def is_for_portals(frame):
    return frame[12:14] == b"\x08\x00" and frame[36:38] == struct.pack("!H", NODE_PORT)


def is_call(frame):
    return is_for_portals(frame) and frame[HEADERS_BYTES + KIND_OFFSET] == CALL


@pytest.mark.slow
@pytest.mark.parametrize("system", ["cnw", "cnl"])
def test_a_node_refuses_other_keys_replays_and_malformed_packets_and_lives(lab, system):
    (node,) = switched_on(lab, 1, system, cable=True)
    stranger = lab.folder / "stranger.toml"
    text = lab.file.read_text().replace("lab.key", "other.key")
    stranger.write_text(text.replace(f"boot_seconds = {2 * HANG_SECONDS}", "boot_seconds = 4"))
    node.await_text("waiting for a gateway")
    refused = run([YOD, "-machine", stranger, "-target", system, "/bin/echo", "loaded"])
    assert refused.returncode and not refused.stdout and "has another key" in refused.stderr

    with up(lab, 1, system):
        assert echoes("-target", system)
        before, load = counts_of(0), list(filter(is_for_portals, node.cable.inbound))
        assert before["packets_damaged"] > 0
        for frame in [*load[:200], *damaged(load, random.Random(1))]:
            node.cable.inject(frame)
        after = counts_of(0)
        assert after["packets_received"] == before["packets_received"]
        assert after["packets_repeated"] > before["packets_repeated"]
        assert after["packets_damaged"] > before["packets_damaged"]
        assert echoes("-target", system)


def test_nodes_outlive_their_jobs_and_their_gateways(lab, cnw):
    switched_on(lab, 2)
    with up(lab, 2):
        machine = json.loads(cnw("status", "--json").stdout)
        assert (machine["site"], machine["accelerator"]) == ("lab.toml", "guest")
        assert [node["host"] for node in machine["nodes"]] == ["n0", "n1"]
        full = run([YOD, "-portals", "ap", "-sz", 2, "-VN2", "/bin/true"])
        assert "on Ethernet, AP takes one of node 0's 2 cores" in full.stderr
        with lingering("-sz", "2") as job:
            job.kill()
        eventually(lambda: echoes())
        job = lingering()
    with job:
        assert job.wait(HANG_SECONDS) != 0
    assert echoes("-machine", lab.file)


@pytest.mark.slow
def test_one_nodes_call_played_to_another_ends_nothing(lab):
    nodes = switched_on(lab, 2, cable=True)
    with up(lab, 2), lingering("-sz", "2") as job:
        time.sleep(HEARTBEAT_SECONDS)
        *_, for_first = filter(is_call, nodes[0].cable.inbound)
        *_, for_second = filter(is_call, nodes[1].cable.inbound)
        nodes[1].cable.inject(for_second[:HEADERS_BYTES] + for_first[HEADERS_BYTES:])
        assert counts_of(1) and states() == ["busy", "busy"] and job.poll() is None
        job.kill()


@pytest.mark.slow
def test_a_reboot_command_that_does_nothing_leaves_the_node_in_use(lab, cnw):
    file = lab.describe(1, static=True, reboot="true", boot_seconds=10)
    lab.switch_on(0, *direct(file, 0), behind_bridge=True).await_text("waiting for a gateway")
    with up(lab, 1):
        assert "was not ready within 10 s" in cnw("reboot", 0).stderr
        assert states() == ["ready"] and echoes()


@pytest.mark.slow
def test_cnw_compare_knows_that_the_nodes_were_virtual(lab, cnw, monkeypatch):
    monkeypatch.setenv("CNW_RUNS_DIR", str(lab.folder / "runs"))
    switched_on(lab, 1)
    sides = ["--side", "cnw", "--side", "cnw-ap", "--repeats", 6]
    done = cnw("compare", *sides, "-machine", lab.file, "--", "/bin/true")
    assert done.returncode == 0 and "measured, indicative" in done.stdout.lower(), done


@pytest.mark.slow
def test_a_second_gateway_is_refused_and_a_killed_ones_nodes_come_free(lab):
    switched_on(lab, 1)
    with up(lab, 1) as machine:
        with pytest.raises(MachineError, match=r"node 0 \(n0\) belongs to a machine that is"):
            booted(Spec(model=str(lab.file)), "second").__enter__()
        with lingering() as job:
            os.kill(machine["fabric_pid"], signal.SIGKILL)
            assert job.wait(HANG_SECONDS) != 0
        eventually(lambda: echoes("-machine", lab.file))


@pytest.mark.slow
def test_a_silent_node_ends_its_job_and_rejoins_when_it_wakes(lab):
    nodes = switched_on(lab, 2)
    with up(lab, 2):
        with lingering("-sz", "2") as job:
            nodes[1].process.send_signal(signal.SIGSTOP)
            assert job.wait(HANG_SECONDS) != 0 and "node 1" in job.stderr.read()
        assert states()[1] == "down" and echoes()
        nodes[1].process.send_signal(signal.SIGCONT)
        eventually(lambda: states() == ["ready", "ready"])
        pallas()


@pytest.mark.parametrize(
    ("append", "asked", "cores", "complaint"),
    [
        ("panic-test", "panic-test", "2", r"(?s)panicked while booting.*says page fault in the"),
        slow("other", "", "2", r"runs another image than this cnw: boot it from a new `cnw image"),
        slow("", "", "1", "has 1 core, and the machine file says 2"),
    ],
)
def test_a_node_that_cannot_be_used_is_named_with_the_cause(lab, append, asked, cores, complaint):
    file = lab.describe(1, static=True)
    lab.switch_on(0, *direct(file, 0, append=append), cores=cores)
    with pytest.raises(MachineError, match=complaint):
        booted(Spec(model=str(file), append=asked)).__enter__()


@pytest.mark.slow
def test_a_ranks_memory_is_near_its_core(lab):
    """Each domain's memory is a file. Core 0 has the second, so that taking in order fails."""
    file, options = lab.describe(1, static=True), []
    for domain in range(2):
        backend = f"memory-backend-file,id=m{domain},size=256M,share=on,mem-path=domain{domain}"
        options += ["-object", backend, "-numa", f"node,memdev=m{domain},cpus={1 - domain}"]
    lab.switch_on(0, *direct(file, 0), *options, cores="2,sockets=2")
    script = "printf -v mark 'the rank on core %s' $PMI_RANK; echo marked; while :; do :; done"
    command = [YOD, "-machine", file, "-tlimit", str(HANG_SECONDS), "-sz", "2", "-VN2"]
    command += ["/bin/bash", "-c", script]
    with Child(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True) as job:
        assert [job.stdout.readline() for _ in range(2)] == ["marked\n"] * 2
        memories = [(lab.folder / f"domain{domain}").read_bytes() for domain in range(2)]
        job.terminate()  # and the node clears them
        job.wait(HANG_SECONDS)
    for domain, memory in enumerate(memories):
        assert [b"the rank on core %d" % core in memory for core in (1, 0)] == [not domain, domain]
