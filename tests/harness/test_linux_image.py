"""The Linux node's image and command lines, without booting anything."""

import subprocess

import pytest

from cnw.errors import UsageError
from cnw.machine import linux_image
from cnw.machine.linux import command_line

KERNEL_COMMAND_LINE_BYTES = 2048


def test_the_initramfs_holds_the_modules_and_programs():
    with linux_image.INITRAMFS.open("rb") as archive:
        names = subprocess.check_output(["cpio", "--quiet", "--list"], stdin=archive, text=True)
    assert set(names.split()) - {"fuse.ko"} == {"files", "init", "portals.ko", "shepherd"}


def test_a_second_build_touches_nothing():
    files = (linux_image.KERNEL, linux_image.INITRAMFS)
    before = [file.stat().st_mtime_ns for file in files]
    linux_image.build()
    assert [file.stat().st_mtime_ns for file in files] == before


@pytest.mark.parametrize("system", ["cnl", "cnl-tuned"])
def test_neither_configuration_pays_for_mitigations(system):
    line = command_line(system, 32, "exact")
    assert "mitigations=off" in line.split()
    assert len(line) < KERNEL_COMMAND_LINE_BYTES


def test_only_a_tuned_node_with_cores_to_spare_isolates_any():
    assert "nohz_full=1-3" in command_line("cnl-tuned", 4, "wall").split()
    assert "nohz_full" not in command_line("cnl-tuned", 1, "wall")
    assert "nohz_full" not in command_line("cnl", 4, "wall")


def test_one_core_probes_the_bus_wherever_cores_have_threads_of_their_own():
    assert "maxcpus=1" in command_line("cnl", 4, "wall").split()
    assert "maxcpus" not in command_line("cnl", 4, "exact")


@pytest.mark.parametrize("clock", ["exact", "wall"])
def test_linux_never_has_to_measure_its_cycle_counter(clock):
    (rate,) = [word for word in command_line("cnl", 4, clock).split() if "tsc_early_khz=" in word]
    assert 500_000 < int(rate.partition("=")[2]) < 10_000_000


def test_another_system_is_refused():
    with pytest.raises(UsageError, match="cnw is not a Linux configuration"):
        command_line("cnw", 4, "wall")
