"""The dashboard's data and its change points."""

from dataclasses import replace

import numpy as np
import pytest

from cnw.history import changes, dashboard
from made_up import at_commit, saved, timed


@pytest.mark.parametrize(
    ("values", "starts"),
    [
        ([5], [0]),
        ([0, 0, 0], [0]),
        ([1, 1.1], [0, 1]),
        ([0, 0, 0, 4], [0, 3]),
        ([1, 1.004, 0.997, 1.012, 1, 1.005, 1], [0]),
        ([1] * 9 + [2] * 9 + [1] * 9, [0, 9, 18]),
    ],
)
def test_a_simulated_step_is_found_as_soon_as_it_comes(values, starts):
    assert [each.start for each in changes.levels(values, "simulated")] == starts


@pytest.mark.parametrize("seed", range(5))
def test_scatter_makes_no_change_point_and_hides_none(seed):
    values = np.random.default_rng(seed).lognormal(0, 0.08, 300)
    assert len(changes.levels(list(values), "measured")) == 1
    values[200:] *= 1.2
    _, (start, level) = changes.levels(list(values), "measured")
    assert abs(start - 200) <= 4 and level == pytest.approx(1.2, rel=0.04)


def test_one_lucky_commit_makes_no_standing_regression():
    assert changes.standing_loss(changes.levels([9, 9, 9, 1, 9, 9], "simulated"), "lower") == 0


def test_the_worst_standing_regression_is_first_and_a_mended_one_is_none(runs, tmp_path):
    for commit, times in enumerate([(1, 1, 1, 1), (1.1, 2, 3, 1), (1.1, 2, 1, 0.5)]):
        jobs = map(timed, ("cth", "pop", "gtc", "s3d"), times)
        at_commit(saved(*jobs), f"commit{commit}")
    data = dashboard.gather(runs)
    assert '"levels":[[0,1.0],[1,2.0]]' in dashboard.write(data, tmp_path / "page").read_text()
    found = [(each["benchmark"], each["loss"]) for each in data["series"]]
    assert found == [("pop", 1), ("cth", pytest.approx(0.1)), ("gtc", 0), ("s3d", -0.5)]


def test_runs_of_one_commit_are_one_point_and_other_machines_are_apart(runs):
    job = timed("cth", 1, "cnl")
    at_commit(saved(replace(job)), "a")
    at_commit(saved(timed("cth", 3, "cnl")), "a")
    at_commit(saved(replace(job, machine=job.machine | {"qemu_version": "9"})), "b")
    at_commit(saved(replace(job, machine=job.machine | {"model_text": "x"})), "b", clean=False)
    data = dashboard.gather(runs)
    assert [each["commit"] for each in data["commits"]] == ["a", "b", "b+"]
    other, usual = data["series"]
    assert (usual["values"], usual["samples"], usual["tools"]) == ([2, 1], [2, 1], {1: ["QEMU"]})
    assert other["places"] == [2]


def test_a_damaged_run_is_named_and_the_rest_load_even_from_a_spreadsheet(runs, cnw, tmp_path):
    damaged, resaved = (saved(timed("cth", 1, case="</script><b>")) for _ in range(2))
    (damaged / "manifest.json").write_text("{")
    sheet = resaved / "measurements.csv"
    sheet.write_bytes(sheet.read_text().replace(",", ";").replace("\n", "\r\n").encode("utf-16"))
    result = cnw("dashboard", "--runs", runs, "--output", tmp_path / "out" / "page.html")
    page = (tmp_path / "out" / "page.html").read_text()
    assert result.returncode == 0
    assert damaged.name in result.stderr and damaged.name in page and resaved.name in page
    assert "<b>" not in page
