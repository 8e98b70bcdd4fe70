"""`cnw profile`, on work whose size is known."""

import pandas as pd
import pytest

from cnw import paths
from conftest import cnw_here, run
from simulated import EXACT_HANG_SECONDS, patient

pytestmark = patient

BETWEEN_PHASES = ("--from", "phase", "--to", "phase:2")
LIBM = "/lib/x86_64-linux-gnu/libm.so.6"


@pytest.fixture(scope="module")
def profile(cnw, program, tmp_path_factory):
    """`profile(*options)` gives what was printed, and the rows."""

    def profile(*options, arguments=(), **settings):
        folder = tmp_path_factory.mktemp("with space")
        words = ["profile", "--csv", "../rows.csv", *options, "--", program("profiled"), *arguments]
        result = cnw(*words, cwd=folder, timeout=EXACT_HANG_SECONDS, **settings)
        assert result.returncode == 0, result.stderr
        return result.stdout, pd.read_csv(folder.parent / "rows.csv")

    return profile


@pytest.fixture(scope="module")
def both(profile):
    return profile(*BETWEEN_PHASES, "-label")


def of_function(rows, name):
    return rows[rows["function"] == name].set_index("side")


def test_every_instruction_in_the_window_is_counted_on_each_kernel(both):
    found = of_function(both[1], "count_down")
    assert found["instructions"].to_dict() == {"cnw": 200_001, "cnl": 200_001}
    assert set(zip(found["core"], found["part"], found["object"], strict=True)) == {
        (3, "program", "profiled")
    }


def test_an_instruction_that_faults_is_not_counted_twice(both):
    on_cnw, on_linux = of_function(both[1], "sweep")["instructions"][["cnw", "cnl"]]
    faults = (4 << 20) // 4096
    assert on_cnw <= on_linux <= on_cnw + faults


def test_stalls_go_to_the_code_that_has_them(both):
    stalls = {
        name: of_function(both[1], name)["stalled_ns"]["cnw"] for name in ("count_down", "sweep")
    }
    assert stalls["count_down"] < 1000 < 100_000 < stalls["sweep"]


def test_the_kernels_functions_have_their_names(both):
    text, rows = both
    personality = of_function(rows, "sys_getppid").loc["cnw"]
    assert (personality["object"], personality["instructions"]) == ("personality.elf", 2000)
    assert of_function(rows, "syscall_entry")["object"]["cnw"] == "qk.elf"
    assert of_function(rows, "entry_SYSCALL_64")["object"]["cnl"] == "vmlinux"
    assert set(rows.loc[rows["object"] == "vdso", "side"]) == {"cnw", "cnl"}
    assert "unknown" not in set(rows["part"])
    assert "[simulated]" in text
    assert "clear_page" in text


def test_a_busy_cores_work_is_the_time_that_passed(both):
    text, rows = both
    passed = next(line for line in text.splitlines() if line.startswith("Time that passed"))
    work = rows[rows["core"] == 3].groupby("side", sort=False)["time_ns"].sum() / 1000
    times = [float(word.replace(",", "")) for word in passed.split()[-2:]]
    assert times == pytest.approx(work.tolist(), rel=0.002)


def test_profiling_changes_no_time(program, tmp_path):
    command = [paths.YOD, "-clock", "exact", "-machine", "xt4", program("profiled")]
    asked = {"CNW_PROFILE": f"from=0,from-entries=0 {tmp_path}"}
    plain, profiled = (run(command, env=env, timeout=EXACT_HANG_SECONDS) for env in ({}, asked))
    assert plain.stderr.splitlines()[-1] == profiled.stderr.splitlines()[-1]
    assert (profiled.returncode, (tmp_path / "0").exists()) == (0, True)


def test_lines_and_a_library_that_is_opened_late(profile):
    text, rows = profile("--side", "cnw", arguments=[LIBM])
    assert "unknown" in set(rows["part"])
    assert "--library" in text
    assert of_function(rows, "count_down")["instructions"].sum() == 200_001 + 2 * 15
    _, rows = profile("--side", "cnw", "--lines", "--library", LIBM, arguments=[LIBM])
    assert "unknown" not in set(rows["part"])
    assert "libm.so.6" in set(rows["object"])
    assert rows["function"].str.fullmatch(r"sweep profiled\.c:[0-9]+").any()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--from", "absent"], "neither profiled nor its libraries have absent"),
        (["--from", "phase:0"], "FUNCTION:N from 1"),
        (["--from", "phase:3"], "no node entered phase 3 times"),
        (["--from", "phase:2", "--to", "phase"], "came before"),
        (["--from", "strlen"], "strlen is chosen as libc.so.6 loads"),
        (["-clock", "wall"], "by the exact clock"),
        (["--library", __file__], "is no ELF program or library"),
        (["--csv", "absent/rows.csv"], "there is no folder absent"),
        (["-sz", "none"], "-sz"),
    ],
)
def test_bad_requests_name_the_cause(program, tmp_path, monkeypatch, options, cause):
    monkeypatch.chdir(tmp_path)
    result = cnw_here("profile", "--side", "cnw", *options, "--", program("profiled"))
    assert (result.returncode != 0, result.stdout) == (True, "")
    assert cause in result.stderr
