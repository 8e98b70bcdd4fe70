"""`make matrix` stops and goes on, each job proves what it had, and the host runs the checks."""

import json
import signal
import subprocess

import pytest

from cnw import paths
from cnw.analysis import variants
from cnw.checks import draft, host
from cnw.machine.spec import host_cores
from cnw.results.folders import run_folders
from cnw.results.reader import read_run
from conftest import Child, run
from simulated import EXACT_HANG_SECONDS, patient

pytestmark = patient

CASES = 4
MATRIX = [paths.BIN / "cnw", "matrix", "streams", "-n", "VN4", "--system", "qemu:cnw"]
FEW = [*MATRIX, "-p", "gp", "-S", f"seeds={CASES}"]


@pytest.fixture(autouse=True)
def runs(tmp_path, runtime, monkeypatch):
    monkeypatch.setenv("CNW_RUNS_DIR", str(tmp_path / "my runs"))
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    return tmp_path / "my runs"


def stopped(how):
    with Child(FEW, stdout=subprocess.PIPE, text=True) as session:
        assert any(line.startswith(f"==> 1 of {CASES} cases in ") for line in session.stdout)
        session.send_signal(how)
        session.communicate(timeout=EXACT_HANG_SECONDS)
    assert session.returncode != 0


@pytest.mark.slow
@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_a_matrix_that_was_stopped_goes_on_as_one_run(how):
    stopped(how)
    again = run(FEW, timeout=EXACT_HANG_SECONDS)
    assert again.returncode == 0, again.stdout
    assert "Going on with run" in again.stdout and again.stdout.count("OK ]") < CASES
    stored = read_run(*run_folders())
    assert sorted(job["seed"] for job in stored.manifest["jobs"]) == [1, 2, 3, 4]
    assert all(job["passed"] for job in stored.manifest["jobs"])
    (later,) = stored.manifest["continued"]
    assert later["started"] > stored.manifest["started"]
    assert later["command"] == stored.manifest["command"]
    for job in stored.manifest["jobs"]:
        assert [tuple(each.values())[1:] for each in job["witnesses"]] == [
            ("cnw", "nid00000", core, 1, "2m") for core in range(4)
        ]


@pytest.mark.parametrize(
    "name",
    [
        "harness/cnw/machine/linux.py",
        "harness/cnw/checks/scaled.py",
        "harness/cnw/results/parsers/__init__.py",
        "reframe_checks/config/settings.py",
    ],
)
def test_a_change_to_how_jobs_run_is_not_mixed_into_a_run(tmp_path, monkeypatch, name):
    assert (paths.SOURCE / name).exists()
    monkeypatch.setattr(paths, "SOURCE", tmp_path)
    monkeypatch.setattr(paths, "PREFIX", tmp_path / "build")
    (file := tmp_path / name).parent.mkdir(parents=True)
    file.write_text("before")
    before = draft.binaries()
    file.write_text("after")
    assert draft.binaries() != before


@pytest.mark.slow
def test_other_binaries_start_a_new_run_and_the_old_one_is_kept(runs):
    stopped(signal.SIGKILL)
    head = runs / ".matrix" / "head.json"
    stored = json.loads(head.read_text())
    stored["content"]["binaries"] = "of another build"
    head.write_text(json.dumps(stored))
    again = run(FEW, timeout=EXACT_HANG_SECONDS)
    assert "Starting a new run, since the binaries" in again.stdout and " left\n" in again.stdout
    old, new = (len(read_run(folder).manifest["jobs"]) for folder in run_folders())
    assert 0 < old < new == CASES


@pytest.mark.slow
def test_a_job_with_other_pages_than_its_case_fails(tmp_path):
    """The function stands in for yod, whose path is the command's first word."""
    yod = paths.YOD
    wrong = f'prerun_cmds=function {yod} {{ command {yod} -small_pages "$@"; }}'
    session = run([*MATRIX, "-p", "gp", "-S", wrong], timeout=EXACT_HANG_SECONDS)
    assert session.returncode == 1
    assert "rank 0 had pages of 4k, not 2m" in session.stdout


@pytest.mark.slow
def test_the_host_runs_the_same_checks_on_real_cores():
    checks = ["-r", "pallas/streams/selfish/lsms", "-S", "size=short"]
    session = run([paths.BIN / "reframe", *checks, "--system", "host"], timeout=EXACT_HANG_SECONDS)
    assert session.returncode == 0, session.stdout
    stored = read_run(*run_folders())
    assert set(stored.rows["benchmark"]) == {"pallas", "streams", "selfish", "lsms"}
    described = stored.rows[["os", "kind", "indicative"]].drop_duplicates()
    assert described.values.tolist() == [["host", "measured", "no"]]
    assert all(host.mode() in job["name"] for job in stored.manifest["jobs"])


@pytest.mark.slow
def test_copies_run_alone_and_on_every_core_of_the_host():
    done = run(
        [paths.BIN / "reframe", "-r", "copies", "-n", "streams.*repeat=0", "--system", "host"]
    )
    assert done.returncode == 0, done.stdout
    rows = read_run(*run_folders()).rows
    assert sorted(rows["ranks_per_node"]) == [1, host_cores()]
    assert variants.copies(rows).cells["Utilization"].item().endswith("%")
