"""The checks, through the real `reframe` command and on real nodes."""

import signal
import subprocess
import sys

import pytest

from cnw import paths
from cnw.analysis import tables
from cnw.results.folders import run_folders
from cnw.results.reader import read_run
from conftest import HANG_SECONDS, run

REFRAME = paths.BIN / "reframe"
ONE_CORE_CNW = ["-r", "selfish", "-S", "size=short", "--system", "qemu:cnw-exact"]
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
    assert not list(runtime.glob("*checks*")), "a machine was left up"


def only_run():
    (folder,) = run_folders()
    return read_run(folder)


def test_by_the_exact_clock_cnw_is_silent_and_linux_ticks():
    exact = ["-n", "SN", "-S", "valid_systems=+exact", "-S", "size=short"]
    session = run([REFRAME, "-r", "selfish", *exact], timeout=LONG_HANG_SECONDS)
    assert session.returncode == 0, session.stdout

    noise = tables.noise(only_run().rows).set_index("os")
    assert set(noise["kind"]) == {"simulated"}
    assert set(noise["indicative"]) == {"no"}
    for rate in ("interrupts_per_s", "detours_per_s"):
        assert noise.loc["cnw", rate] == 0
        assert noise.loc["cnl", rate] == pytest.approx(250, rel=0.2)


def test_compare_boots_a_machine_once_and_ends_with_a_table_and_a_report(tmp_path):
    report = tmp_path / "my report"
    narrowed = ["--system", "qemu:cnw", "-p", "gp", "-n", "VN2", "--report", report]
    session = run([sys.executable, "-m", "cnw.main_job", *narrowed], timeout=LONG_HANG_SECONDS)
    assert session.returncode == 0, session.stdout + session.stderr
    assert session.stdout.count("BOOT") == 1
    assert "PingPong 0 B, within a node" in session.stdout
    *_, where, how = session.stdout.splitlines()
    assert where.endswith(str(report / "index.html"))
    assert str(paths.BIN) in how
    assert "PingPong 64 KB" in (report / "index.html").read_text()

    stored = only_run()
    assert set(stored.rows["benchmark"]) == {"selfish", "pallas", "streams"}
    assert set(stored.manifest["binaries"]) == {"selfish", "pallas", "streams"}
    assert stored.manifest["machines"]["cnw"]["images"]
    assert "-O2" in stored.manifest["compiler"]["flags"]
    for job in set(stored.rows["job"]):
        assert (stored.folder / "raw" / f"{job}.out").read_text().endswith("end check=passed\n")


def test_good_output_with_a_bad_exit_status_fails_and_gives_no_figures():
    stray_bytes = r"prerun_cmds=printf '\377\376\n' | tee /dev/stderr"
    session = run([REFRAME, *ONE_CORE_CNW, "-S", stray_bytes, "-S", "postrun_cmds=exit 3"])
    assert session.returncode == 1
    assert "the job ended with status 3" in session.stdout
    assert "Traceback" not in session.stdout + session.stderr

    stored = only_run()
    (job,) = stored.manifest["jobs"]
    assert (job["passed"], job["exit_status"], len(stored.rows)) == (False, 3, 0)
    assert b"end check=passed" in (stored.folder / "raw" / f"{job['name']}.out").read_bytes()


def test_an_interrupt_keeps_what_had_passed():
    command = [REFRAME, *ONE_CORE_CNW, "--repeat", "50", "--nocolor"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as session:
        assert any("OK ]" in line for line in session.stdout)
        session.send_signal(signal.SIGINT)
        session.communicate(timeout=HANG_SECONDS)
    assert session.returncode != 0
    assert only_run().manifest["jobs"][0]["passed"]


@pytest.mark.slow
def test_the_launch_benchmark_times_16_ranks_on_four_nodes():
    timed = run([sys.executable, "-m", "cnw.launch_benchmark", "--repeats=1"])
    assert timed.returncode == 0, timed.stderr
    (line,) = (line for line in timed.stdout.splitlines() if line.startswith("16 ranks"))
    assert float(line.split()[-1]) > 0
