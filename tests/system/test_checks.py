"""The checks, through the real `reframe` command and on real nodes."""

import json
import re
import signal
import subprocess
import sys

import pytest

from cnw import paths
from cnw.analysis.statistics import summarize
from cnw.machine.spec import host_cores
from cnw.results.folders import run_folders
from cnw.results.reader import read_run
from conftest import HANG_SECONDS, Child, run, slow

REFRAME = paths.BIN / "reframe"
ONE_NODE = ["-n", "VN4", "--system", "qemu:cnw", "-p", "gp"]
QUICK_CASE = ["-r", "streams", "-S", "size=short", *ONE_NODE]
LONG_HANG_SECONDS = 280


@pytest.fixture(autouse=True)
def _in_a_folder_of_the_users(tmp_path, runtime, monkeypatch):
    for name in ("my work", "scratch"):
        (tmp_path / name).mkdir()
    monkeypatch.chdir(tmp_path / "my work")
    monkeypatch.setenv("TMPDIR", str(tmp_path / "scratch"))
    monkeypatch.setenv("CNW_RUNS_DIR", str(tmp_path / "my runs"))
    yield
    assert not list((tmp_path / "my work").iterdir()), "litter in the user's folder"
    assert not list(runtime.glob("*.cnw-machine")), "a machine was left up"


def only_run():
    (folder,) = run_folders()
    return read_run(folder)


def test_seeds_run_side_by_side_on_the_users_machine_file_and_are_recorded(tmp_path):
    machine = tmp_path / "my $machine.toml"
    machine.write_text('base = "xt4"\nhop_ns = 75\n')
    chosen = ["-S", f"machine=../{machine.name}", "-S", "seeds=2", "--report-file", tmp_path / "r"]
    session = run([REFRAME, *QUICK_CASE, *chosen], timeout=LONG_HANG_SECONDS)
    assert session.returncode == 0, session.stdout

    stored = only_run()
    described = stored.manifest["machines"]["cnw"]
    assert (described["model"], described["model_text"]) == (machine.name, machine.read_text())
    assert described["quantum"] and described["emulator"] and described["images"]
    assert sorted(job["seed"] for job in stored.manifest["jobs"]) == [1, 2]
    for job in stored.manifest["jobs"]:
        assert 0 <= job["paused_ms"] < job["simulated_ms"]
        assert job["unrepeatable"] is None
        assert machine.name in (stored.folder / "raw" / f"{job['name']}.err").read_text()
    assert set(summarize(stored.rows)["samples"]) == {2}

    cases = json.loads((tmp_path / "r").read_text())["runs"][0]["testcases"]
    overlap = max(case["job_submit_time"] for case in cases) < min(
        case["job_completion_time_unix"] for case in cases
    )
    assert overlap == (host_cores() > 1)


@pytest.mark.slow
def test_a_second_session_gives_the_same_figures():
    for _ in range(2):
        assert run([REFRAME, *QUICK_CASE], timeout=LONG_HANG_SECONDS).returncode == 0
    first, second = (list(read_run(folder).rows["value"]) for folder in run_folders())
    assert first == second != []


@pytest.mark.parametrize("clock", ["exact", slow("wall")])
def test_compare_ends_with_a_table_and_a_report_with_or_without_the_emulator(tmp_path, clock):
    report = tmp_path / "my report"
    brief = ["-S", "selfish.executable_opts=--duration-ms=10", "--report", report]
    no_emulator = {"CNW_QEMU_SOURCE": str(tmp_path / "nowhere"), "CNW_REQUIRE_EXACT": "0"}
    session = run(
        [paths.BIN / "cnw", "survey", *ONE_NODE, *brief],
        env=no_emulator if clock == "wall" else {},
        timeout=LONG_HANG_SECONDS,
    )
    assert session.returncode == 0, session.stdout + session.stderr
    assert session.stderr.count("the wall clock instead") == (clock == "wall")
    assert session.stdout.count("BOOT") == (clock == "wall")
    label = {"exact": "simulated", "wall": "measured"}[clock]
    assert f"Four ranks on each kernel, by the {clock} clock [{label}" in session.stdout
    assert "PingPong 0 B, within a node" in session.stdout
    *_, where, how = session.stdout.splitlines()
    assert where.endswith(str(report / "index.html"))
    assert str(paths.BIN) in how
    assert "PingPong 64 KB" in (report / "index.html").read_text()

    stored = only_run()
    assert set(stored.rows["benchmark"]) == {"selfish", "pallas", "streams"}
    assert set(stored.manifest["binaries"]) == {"selfish", "pallas", "streams"}
    assert stored.manifest["machines"]["cnw"]["images"]
    assert {flag for flag in stored.manifest["compiler"]["flags"] if "-O" in flag} == {"-O2"}
    for job in set(stored.rows["job"]):
        assert (stored.folder / "raw" / f"{job}.out").read_text().endswith("end check=passed\n")


def test_good_output_with_a_bad_exit_status_fails_and_gives_no_figures():
    stray_bytes = r"prerun_cmds=printf '\377\376\n' | tee /dev/stderr"
    session = run([REFRAME, *QUICK_CASE, "-S", stray_bytes, "-S", "postrun_cmds=exit 3"])
    assert session.returncode == 1
    assert "the job ended with status 3" in session.stdout
    assert "Traceback" not in session.stdout + session.stderr

    stored = only_run()
    (job,) = stored.manifest["jobs"]
    assert (job["passed"], job["exit_status"], len(stored.rows)) == (False, 3, 0)
    assert b"end check=passed" in (stored.folder / "raw" / f"{job['name']}.out").read_bytes()


@pytest.mark.slow
def test_an_interrupt_keeps_what_had_passed():
    command = [REFRAME, *QUICK_CASE, "-S", "seeds=12", "--nocolor"]
    with Child(command, stdout=subprocess.PIPE, text=True) as session:
        assert any("OK ]" in line for line in session.stdout)
        session.send_signal(signal.SIGINT)
        session.communicate(timeout=HANG_SECONDS)
    assert session.returncode != 0
    assert any(job["passed"] for job in only_run().manifest["jobs"])


@pytest.mark.slow
def test_the_launch_benchmark_times_16_ranks_on_four_nodes():
    timed = run([sys.executable, "-m", "cnw.launch_benchmark", "--repeats=1"])
    assert timed.returncode == 0, timed.stderr
    (line,) = (line for line in timed.stdout.splitlines() if line.startswith("16 ranks"))
    assert float(line.split()[-1]) > 0


@pytest.mark.slow
def test_the_manuals_example_of_a_check_runs(cnw, tmp_path):
    page = (paths.SOURCE / "docs" / "adding-a-check.md").read_text()
    check, command = re.findall(r"```\w*\n(.*?)```", page, re.DOTALL)
    (tmp_path / "my_app.py").write_text(check)
    source = '#include <stdio.h>\nint main(void) { puts("solver time: 0.25"); }\n'
    assert cnw("cc", "-xc", "-", "-o", "my_app", input=source, cwd=tmp_path).returncode == 0
    session = cnw(*command.split()[1:], cwd=tmp_path, timeout=LONG_HANG_SECONDS)
    assert session.returncode == 0, session.stdout + session.stderr
    rows = only_run().rows.query("benchmark == 'my_app' and case == 'solver'")
    assert list(rows["value"]) == [0.25] * 4
