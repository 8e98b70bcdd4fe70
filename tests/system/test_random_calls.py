"""Random calls with random arguments never take down a node or touch another rank."""

import re
import resource

import pytest

from cnw import paths
from cnw.machine import describe
from conftest import ON_CNW, only, run

LARGEST_FILE = 16 << 20
BOTH_MODES = only("cnw-gp", "cnw-ap")


def limit_files():
    resource.setrlimit(resource.RLIMIT_FSIZE, (LARGEST_FILE, LARGEST_FILE))


def rampage(yod, executable, folder, seed, calls, *options):
    """An even seed puts the rogue on core 0, with the PCT, and below the witness in memory."""
    folder.mkdir()
    job = ["-sz", 2, "-VN2", "-d", 2, "-heap", "16M", "-stack", "1M", *options]
    pages = ["-small_pages"] if seed % 4 > 1 else []
    playground = "/tmp/playground of the rogue" if seed % 8 > 3 else "playground"
    words = executable, seed, calls, playground
    result = yod(*job, *pages, *words, cwd=folder, preexec_fn=limit_files)
    assert {node["state"] for node in describe(yod.machine)["nodes"]} <= {"ready", "busy"}
    assert yod("-sz", 4, "-VN4", "/bin/echo", "next").stdout == "next\n" * 4
    return result


def complaints(result):
    return [line for line in result.stderr.splitlines() if "vanished with the job" not in line]


def calls_that_succeeded(yod, program, folder, seeds, calls):
    numbers = set()
    for seed in seeds:
        result = rampage(yod, program("kernel_random_calls"), folder / str(seed), seed, calls)
        assert (result.returncode, complaints(result)) == (0, []), seed
        numbers |= set(map(int, result.stdout.split()))
    return numbers


def served_calls():
    """By number."""
    source = (paths.SOURCE / "os" / "personality" / "syscall.c").read_text()
    names = re.findall(r"(?:CALL|SAME_AS)\((\w+)", source.partition("system_calls[] =")[2])
    macros = run(["gcc", "-E", "-dM", "-"], input="#include <sys/syscall.h>").stdout
    numbers = dict(re.findall(r"#define __NR_(\w+) (\d+)", macros))
    return {int(numbers[name]): name for name in names}


@ON_CNW
def test_a_rank_survives_its_own_random_calls(yod, program, tmp_path):
    assert len(calls_that_succeeded(yod, program, tmp_path, [4], 2000)) > 60


@pytest.mark.slow
@pytest.mark.timeout(1800)
@BOTH_MODES
def test_nearly_every_call_is_reached(yod, program, tmp_path):
    succeeded = calls_that_succeeded(yod, program, tmp_path, range(1, 9), 20000)
    missed = [name for number, name in served_calls().items() if number not in succeeded]
    print(f"{len(succeeded)} calls succeeded; these never did: {missed}")
    assert len(missed) < len(served_calls()) / 8, missed


@pytest.mark.slow
@pytest.mark.parametrize(
    ("yod", "seeds"), [("cnw-gp", range(24)), ("cnw-ap", range(24, 40))], indirect=["yod"]
)
@pytest.mark.timeout(1800)
def test_a_rank_that_wrecks_itself_harms_nothing_else(yod, program, tmp_path, seeds):
    executable = program("kernel_random_calls", "-DWILD")
    for seed in seeds:
        result = rampage(yod, executable, tmp_path / str(seed), seed, 2000, "-tlimit", 5)
        print(seed, result.stderr, end="")
        (verdict,) = complaints(result)
        assert re.match(rf"yod: (rank {seed % 2} |.*time limit)", verdict), seed


@pytest.mark.slow
@ON_CNW
def test_the_nodes_own_processes_outlast_a_flood_of_messages(yod, program):
    result = yod(program("kernel_floods"))
    assert (result.returncode, result.stdout.count(": true\n")) == (0, 2), result.stderr
