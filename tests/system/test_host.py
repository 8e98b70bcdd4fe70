"""What CNW finds of its host, and takes of it: KVM, cores, and what `cnw doctor` checks."""

import os
from functools import partial

import pytest

from cnw import advice, doctor, paths
from cnw.machine import Spec, accelerator, booted, pinning
from cnw.machine.spec import MOST_CORES
from cnw.units import MEGABYTE
from conftest import HANG_SECONDS

MEMORY = 64 * MEGABYTE


@pytest.mark.slow
def test_the_probe_tells_a_guest_that_boots_from_one_that_does_not():
    assert accelerator.guest_boots("tcg", seconds=4 * HANG_SECONDS)
    assert not accelerator.guest_boots("tcg", seconds=0.01)


@pytest.mark.parametrize(("boots", "answer"), [(True, "kvm"), (False, "tcg")])
def test_the_probes_answer_is_remembered(tmp_path, monkeypatch, boots, answer):
    verdicts = [boots]
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setattr(accelerator, "may_use_kvm", lambda: True)
    monkeypatch.setattr(accelerator, "guest_boots", lambda *_: verdicts.pop())
    assert [accelerator.choose(), accelerator.choose()] == [answer, answer]
    assert accelerator.choose("exact") == "tcg"


def test_guest_cores_and_the_fabric_are_pinned_when_they_fit(runtime, monkeypatch):
    monkeypatch.setattr(pinning, "ACCELERATORS", ("kvm", "tcg"))
    host = os.sched_getaffinity(0)
    cores = min(len(host) - 1, MOST_CORES)
    with booted(Spec(cores=cores, memory=MEMORY), "first") as machine:
        threads = [machine["fabric_pid"], *pinning.guest_core_threads(machine["nodes"][0]["pid"])]
        assert len(set(machine["host_cores"])) == cores + 1
        assert [os.sched_getaffinity(thread) for thread in threads] == [
            {core} for core in machine["host_cores"]
        ]
        assert not machine["oversubscribed"]

        left = len(host) - cores - 1
        with booted(Spec(nodes=left // 4 + 1, memory=MEMORY), "second") as crowded:
            assert (crowded["host_cores"], crowded["oversubscribed"]) == ([], True)
            threads = pinning.guest_core_threads(crowded["nodes"][0]["pid"])
            assert [os.sched_getaffinity(thread) for thread in threads] == [host] * 4


def test_doctor(cnw, runtime):
    healthy = cnw("doctor")
    assert healthy.returncode == 0, healthy.stdout
    assert "ok      exact clock" in healthy.stdout
    assert healthy.stdout.splitlines()[-1].split() == ["ok", "CNW", "node", "boots"]
    ailing = cnw("doctor", env={"PATH": str(runtime)})
    assert ailing.returncode == 1
    assert "run: sudo apt-get install qemu-system-x86\n" in ailing.stdout


def test_doctor_names_a_missing_package_or_benchmark(runtime, tmp_path, monkeypatch, capsys):
    (wanted := tmp_path / "packages").write_text("dpkg\ncnw-absent  # with a comment\n")
    monkeypatch.setattr(advice, "require_packages", partial(advice.require_packages, wanted))
    monkeypatch.setattr(doctor, "BENCHMARKS", ("selfish", "absent"))
    monkeypatch.setattr(doctor, "_media_tools", str)
    monkeypatch.setattr(doctor, "_trial_boot", str)
    assert doctor.examine() == 1
    package, benchmark = (line for line in capsys.readouterr().out.splitlines() if "FAILED" in line)
    assert package.endswith("run: sudo apt-get install cnw-absent")
    assert benchmark.endswith(f"benchmarks/absent is missing; run make in {paths.SOURCE}")
