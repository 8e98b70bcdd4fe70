"""A quick sample of MPICH's own suite, through the command that runs all of it."""

import pytest

from cnw.results import journal

BUILDING_SECONDS = 900
PASSING = (
    "coll/alltoallw2",
    "io/async",
    "pt2pt/bsend2",
    "rma/fetchandadd",
    "f77/pt2pt/statusesf",
)
SPAWNING = "spawn/spawn_rootargs"


@pytest.fixture(autouse=True)
def _runs(tmp_path, monkeypatch, runtime):
    monkeypatch.setenv("CNW_RUNS_DIR", str(tmp_path / "runs"))


@pytest.mark.slow
@pytest.mark.timeout(3 * BUILDING_SECONDS)
def test_a_sample_passes_and_resumes(cnw):
    first = cnw("conformance", *PASSING[:2], timeout=BUILDING_SECONDS)
    assert first.returncode == 0, first.stdout + first.stderr
    rest = cnw("conformance", *PASSING, SPAWNING, timeout=BUILDING_SECONDS)
    assert rest.returncode == 0, rest.stdout + rest.stderr
    assert "4 of 6 jobs are still to run" in rest.stdout
    assert "5 passed, 0 failed, 1 excluded" in rest.stdout

    (record,) = journal.read().values()
    (spawning,) = (each for each in record.outcomes.values() if each.verdict == "excluded")
    assert "cannot start processes" in spawning.output
    assert {each.portals for each in record.outcomes.values()} == {"gp", "ap"}

    unknown = cnw("conformance", "coll/nothing")
    assert (unknown.returncode, "no folder or program 'coll/nothing'" in unknown.stderr) == (
        1,
        True,
    )


@pytest.mark.slow
def test_a_time_out_fails_and_is_tried_on_the_host(cnw):
    hurried = cnw("conformance", "--patience", "0.001", "comm/ctxsplit", timeout=BUILDING_SECONDS)
    assert hurried.returncode == 1
    assert "timed out; on the host, " in hurried.stdout
