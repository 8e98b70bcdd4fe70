"""The catmisc suite, in tests/suites/catmisc: what has been hard for lightweight kernels."""

import signal
import time

import numpy as np
import pytest

from conftest import only, run

pytestmark = only("cnw-gp")

MODES = {"-SN": 1, "-VN2": 2, "-VN4": 4}
in_each_mode = pytest.mark.parametrize(
    "mode", [*(pytest.param(mode, marks=pytest.mark.slow) for mode in ("-SN", "-VN4")), "-VN2"]
)


def on_one_node(yod, mode, *arguments):
    result = yod("-sz", MODES[mode], mode, *arguments)
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout.splitlines()


def assert_facts(lines, count):
    assert [line for line in lines if not line.endswith(": true")] == []
    assert len(lines) == count


@in_each_mode
def test_malloc1(yod, program, mode):
    lines = on_one_node(yod, mode, "-heap", "32M", program("catmisc/malloc1"))
    assert_facts(lines, 6 * MODES[mode])


@in_each_mode
def test_badmath1(yod, program, mode):
    executable = program("catmisc/badmath1", "-lm")
    fatal = yod("-sz", MODES[mode], mode, executable, "unhandled")
    assert (fatal.returncode, "(SIGFPE)" in fatal.stderr) == (128 + signal.SIGFPE, True)
    expected = run([executable]).stdout.splitlines()
    assert len({line.partition("SIGFPE")[2] for line in expected}) == 8
    assert sorted(on_one_node(yod, mode, executable)) == sorted(expected * MODES[mode])


@pytest.mark.slow
@in_each_mode
def test_memleak1(yod, program, mode):
    """Within a job. What jobs leave behind is for test_endurance.py."""
    turns = 140 if mode == "-VN2" else 1100  # more than there are overlays, or descriptors
    lines = on_one_node(yod, mode, "-d", 4 // MODES[mode], program("catmisc/memleak1"), turns)
    assert_facts(lines, 7 * MODES[mode])


@pytest.mark.parametrize(
    ("kilobytes", "shapes"),
    [
        (1025, [(3, "-VN2")]),
        *(
            pytest.param(
                size, [(n, mode) for n in (1, 4) for mode in MODES], marks=pytest.mark.slow
            )
            for size in (1, 2049, 32768)
        ),
    ],
)
def test_loadstudy(yod, program, tmp_path, kilobytes, shapes):
    """Programs of every size reach every rank whole. -s prints how long that took."""
    words = np.random.default_rng(kilobytes).integers(2**64, size=128 * kilobytes, dtype=np.uint64)
    words.tofile(tmp_path / "cargo")
    total = (words * np.arange(1, 2 * len(words), 2, dtype=np.uint64)).sum()
    executable = program("catmisc/loadstudy", f'-DCARGO="{tmp_path}/cargo"')
    for nodes, mode in shapes:
        ranks, began = nodes * MODES[mode], time.monotonic()
        result = yod("-sz", ranks, mode, executable)
        print(f"{2 * kilobytes} KB, {nodes} nodes, {mode}: {time.monotonic() - began:.2f} s")
        assert (result.stdout, result.stderr) == (f"{total} {total} 0\n" * ranks, "")
