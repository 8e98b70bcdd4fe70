"""One image on bare QEMU, with no NIC: cores, the console, and panics."""

import re
import subprocess
import threading

import pytest

from cnw import paths
from cnw.machine import qemu
from conftest import HANG_SECONDS, Child, slow

KERNEL = paths.SHARE / "qk.elf"
IDLE = "pct: no network, so no jobs"


def console(*options, until):
    """The console's lines, up to the first that matches."""
    bare = ["-nodefaults", "-no-reboot", "-display", "none", "-serial", "stdio"]
    command = [qemu.program(), *bare, "-kernel", KERNEL, *options]
    lines = []
    with Child(command, text=True, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE) as node:
        watchdog = threading.Timer(HANG_SECONDS, node.kill)
        watchdog.start()
        for line in node.stdout:
            lines.append(line.rstrip())
            if until(lines):
                break
        watchdog.cancel()
        node.kill()
    assert lines and until(lines), lines
    assert all(line.startswith(("qk: ", "pct: ")) for line in lines), lines
    return lines


def is_idle(lines):
    return lines[-1] == IDLE


@pytest.mark.parametrize("cores", [1, 2, 8, 12])
def test_one_image_boots_on_any_number_of_cores(cores):
    lines = console("-cpu", "max", "-smp", str(cores), until=is_idle)
    assert any(re.fullmatch(rf"qk: {cores} cores? at [0-9.]+ MHz", line) for line in lines)


def test_it_boots_on_a_processor_without_xsave():
    lines = console("-cpu", "qemu64,-xsave", "-smp", "2", "-m", "256M", until=is_idle)
    (free,) = re.findall(r"pct: (\d+) MB free", "\n".join(lines))
    assert 240 <= int(free) < 256


@pytest.mark.parametrize(
    ("cores", "megabytes"), [(4, 1024), pytest.param(32, 2560, marks=pytest.mark.slow)]
)
def test_the_qk_and_the_pct_take_under_8_mb(cores, megabytes):
    lines = console("-machine", "q35", "-smp", str(cores), "-m", f"{megabytes}M", until=is_idle)
    (free,) = re.findall(r"pct: (\d+) MB free", "\n".join(lines))
    print(f"{megabytes - int(free)} MB")
    assert 0 < megabytes - int(free) < 8


def backtrace(lines):
    return re.findall(r"^qk: +(0x[0-9a-f]+)$", "\n".join(lines), re.MULTILINE)


def functions_of(addresses):
    command = ["addr2line", "-fe", KERNEL, *addresses]
    return subprocess.check_output(command, text=True).splitlines()[::2]


def has_two_frames(lines):
    return len(backtrace(lines)) == 2


def test_a_panic_prints_its_cause_the_registers_and_a_backtrace():
    lines = console("-smp", "2", "-append", "panic-test", until=has_two_frames)
    text = "\n".join(lines)
    assert "qk: panic: page fault in the kernel, error code 0x2" in lines
    for register in ("rip", "rsp", "rax", "rbp", "r8", "r15"):
        assert re.search(rf" {register} +[0-9a-f]{{16}}\b", text)
    assert "cr2 0000000000000000" in text
    assert functions_of(backtrace(lines)) == ["test_panic", "kernel_main"]


def test_a_node_that_cannot_boot_says_why():
    lines = console("-machine", "acpi=off", until=has_two_frames)
    assert "qk: panic: the firmware has no ACPI tables" in lines
    assert functions_of(backtrace(lines))[0] == "panic_at"


def cores_in(lines):
    (count,) = re.findall(r"qk: (\d+) cores? at", "\n".join(lines))
    return int(count)


@pytest.mark.parametrize("cpu", ["Haswell", "EPYC", slow("Nehalem,cpuid-0xb=off")])
def test_hyperthreads_are_left_idle_unless_asked_for(cpu):
    board = ["-cpu", cpu, "-smp", "4,cores=2,threads=2"]
    lines = console(*board, until=is_idle)
    assert cores_in(lines) == 2 and "qk: hyperthreads left idle: 2; cnw_smt uses them" in lines
    assert cores_in(console(*board, "-append", "cnw_smt", until=is_idle)) == 4


def test_apic_ids_may_have_gaps_and_cores_may_be_absent_or_unwanted():
    board = ["-smp", "6,sockets=3,cores=3,maxcpus=9"]  # ids 0 to 2, and 4 to 6
    assert cores_in(console(*board, until=is_idle)) == 6
    lines = console(*board, "-append", "cnw_cores=4", until=is_idle)
    assert cores_in(lines) == 4 and "qk: left idle beyond the first 4 cores: 2" in lines


@pytest.mark.parametrize("board", ["pc", "q35"])
def test_memory_on_both_sides_of_the_hole_is_used(board):
    lines = console("-machine", board, "-m", "6G", "-append", "cnw_zeroed", until=is_idle)
    (free,) = re.findall(r"pct: (\d+) MB free", "\n".join(lines))
    assert 0 < 6 * 1024 - int(free) <= 8


KEY = "cnw_key=" + "0" * 32


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        (["-cpu", "qemu64,-nx"], "has no 64-bit mode, or its no-execute bit is turned off"),
        (["-device", "rtl8139"], "there is no driver for the Ethernet card 10ec:8139"),
        (["-device", "e1000e"], "its command line has no cnw_key"),
        (["-device", "e1000e", "-append", KEY], "its processor lacks SSE 4.2"),
        slow(["-device", "e1000e", "-append", "cnw_mac=2:0:0:0:0:9"], "has the address in cnw_mac"),
        slow(["-append", "cnw_x2apic"], "this processor has no x2APIC"),
        slow(["-cpu", "qemu64,-hypervisor"], "the cycle counter follows the core's speed"),
        slow(
            ["-cpu", "Nehalem", "-device", "e1000e", "-append", f"{KEY} cnw_address=10.0.0.256/8"],
            "cnw_address is not such as",
        ),
    ],
)
def test_what_the_kernel_cannot_support_it_names(options, complaint):
    assert console(*options, until=lambda lines: complaint in lines[-1])
