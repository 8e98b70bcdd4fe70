"""`cnw compare` on real nodes, with its two controls."""

import json
import shutil
from pathlib import Path

import pytest

from cnw import paths
from cnw.results.folders import run_folders
from cnw.results.reader import read_run
from conftest import slow
from simulated import EXACT_HANG_SECONDS, patient

pytestmark = patient

SECONDS = ("--figure", r"^seconds = (\S+)", "--unit", "s")


@pytest.fixture
def compare(cnw, program, tmp_path, monkeypatch):
    """Returns the command's result, and the ratios of the first pair of sides by metric."""
    (tmp_path / "my work").mkdir()
    monkeypatch.chdir(tmp_path / "my work")
    monkeypatch.setenv("CNW_RUNS_DIR", str(tmp_path / "my runs"))
    shutil.copy(program("fixed_work"), "app")

    def compared(*words):
        found = tmp_path / "ratios.json"
        result = cnw("compare", "--json", found, *words, timeout=EXACT_HANG_SECONDS)
        ratios = json.loads(found.read_text())["ratios"] if found.exists() else []
        return result, {each["metric"]: each for each in reversed(ratios)}

    return compared


@pytest.mark.slow
def test_linux_against_itself_finds_no_difference(compare):
    result, ratios = compare("--side", "cnl", "--side", "cnl", "-sz", 2, "-VN2", "--", "./app", 10)
    assert result.returncode == 0, result.stderr
    assert ratios["run"]["verdict"] == ratios["whole job"]["verdict"] == "the same"
    assert "cnl and cnl (2) are the same, within 1%" in result.stdout
    assert "cnl and cnl (2) wrote the same" in result.stdout
    jobs = read_run(*run_folders()).manifest["jobs"]
    assert len({job["seed"] for job in jobs if "-repeat-" in job["name"]}) == 12


@pytest.mark.parametrize("model", ["plain", slow("xt4")])
def test_injected_noise_of_two_and_a_half_percent_is_found(compare, model):
    sides = ("--side", "cnw -noise 1kHz:25us", "--side", "cnw")
    result, ratios = compare(
        *sides, *SECONDS, "-machine", model, "-sz", 2, "-VN2", "--", "./app", 10
    )
    assert result.returncode == 0, result.stderr
    assert ratios["run"]["verdict"] == ratios["figure"]["verdict"] == "slower"
    assert 0.972 < ratios["figure"]["low"] <= ratios["figure"]["high"] < 0.978
    assert ratios["load"]["verdict"] == "the same"
    assert "will take about" in result.stderr and "describe the model" in result.stdout
    rows = read_run(*run_folders()).rows.query("metric == 'interrupts'")
    noisy, quiet = (rows.loc[rows["case"] == side, "value"].item() for side in sides[1::2])
    assert noisy - quiet > 2 * 1000 * ratios["figure"]["medians"][1]


@pytest.mark.slow
def test_each_kernel_gets_fresh_inputs_and_equal_pages_and_a_difference_is_shown(compare):
    Path("log").write_text("old\n")
    result, ratios = compare("--same-pages", "-sz", 2, "-VN2", "--", "app", 1, "tell")
    assert result.returncode == 0, result.stderr
    assert Path("log").read_text() == "old\n"
    assert result.stdout.count("  < kernel cnw\n  > kernel linux\n") == 2
    assert ["page", "size,", "KB", "4", "4", "4"] in map(str.split, result.stdout.splitlines())
    parts = sum(ratios[part]["medians"][0] for part in ("load", "start-up", "run", "exit"))
    assert parts == pytest.approx(ratios["whole job"]["medians"][0], rel=0.001)
    kept = [file.read_text() for file in run_folders()[0].glob("raw/*.file.log")]
    assert kept == ["old\nmore\n"] * 3 * (1 + 6 + 1)


@pytest.mark.slow
def test_two_images_run_for_a_budget_of_time(compare, tmp_path):
    images = [shutil.copy(paths.SHARE / "qk.elf", tmp_path / name) for name in ("a b", "c")]
    result, _ = compare("--kernels", *images, "--budget", "0.01s", "--", "./app", 1)
    assert (result.returncode, "a verdict needs 6 repeats" in result.stderr) == (1, True)
    result, ratios = compare("--kernels", *images, "--budget", "90s", "--", "./app", 1)
    assert result.returncode == 0, result.stderr
    assert ratios["run"]["samples"] > 6 and ratios["run"]["verdict"] == "the same"
    machines = read_run(run_folders()[-1]).manifest["machines"].values()
    assert {each["images"]["kernel"]["path"] for each in machines} == set(map(str, images))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        (["--", "./app", 1, "fail-on-linux"], "on cnl with seed 2, it ended with status 3"),
        (["--figure", "x(y)", "--", "./app", 1], "no positive number"),
    ],
)
def test_a_failed_job_gives_no_verdict_and_keeps_its_output(compare, words, complaint):
    result, ratios = compare("--side", "cnw", "--side", "cnl", *words)
    assert (result.returncode, ratios) == (1, {})
    assert "no verdict" in result.stderr and complaint in result.stderr
    stored = read_run(*run_folders())
    assert stored.rows.empty
    assert {"sum " in file.read_text() for file in stored.folder.glob("raw/*.out")} == {True}
