"""The projection against real jobs by the exact clock. Run with -s to see the figures."""

import pytest

from cnw import paths
from cnw.projection import validation
from cnw.projection.costs import Costs
from cnw.projection.noise import SILENCE, Trace
from cnw.projection.simulation import run_times
from cnw.projection.timeline import read_timeline
from cnw.results.folders import run_folders
from cnw.results.reader import read_run
from conftest import run
from simulated import BENCHMARKS, EXACT_HANG_SECONDS, Job, patient

pytestmark = patient

PROBLEMS = {
    "cth": "--edge=8 --materials=3 --steps=2",
    "partisn": "--edge=6 --angles=3 --steps=1 --least-iterations=56",
    "pop": "--edge=8 --levels=3 --steps=1 --least-iterations=56",
}
NOISE = "-noise 5kHz:20us"


def job(nodes, program, words, noise=""):
    options = f"-sz {nodes} -SN -memory 256M {noise}"
    return Job("cnw-gp", options, (BENCHMARKS / program, *words.split()), base="xt4").output


def nanoseconds(output):
    return output.all("total")[0].number("seconds") * 1e9


@pytest.mark.slow
@pytest.mark.parametrize("proxy", ["pop", "cth", "partisn"])
def test_a_timeline_accounts_for_its_job_and_predicts_another_size(proxy):
    costs = Costs.of_loggp(job(2, "loggp", "--max-bytes=32K --samples=2 --repetitions=4"), 50)
    recorded = job(2, proxy, f"{PROBLEMS[proxy]} --timeline=on")
    timeline = read_timeline(recorded)
    sums = sum(event.kind == "allreduce" for event in timeline)
    assert sums == recorded.all("signature")[0].number("collectives") * recorded.header.whole(
        "steps"
    )
    for nodes, output in ((2, recorded), (4, job(4, proxy, PROBLEMS[proxy]))):
        projected = run_times(timeline, costs, SILENCE, nodes, 1, 1).item()
        print(
            f"{nodes} nodes: {projected:.0f} ns projected, and {nanoseconds(output):.0f} simulated"
        )
        assert projected == pytest.approx(nanoseconds(output), rel=validation.TIME_AIM)


def test_selfish_gives_the_injected_noise_as_a_trace():
    trace = Trace.of_selfish(job(1, "selfish", "--duration-ms=4 --threshold-ns=100", NOISE))
    assert len(trace.starts) == pytest.approx(20, abs=1)
    assert 0.1 <= trace.share <= 0.12


@pytest.mark.slow
@pytest.mark.timeout(4 * EXACT_HANG_SECONDS)
def test_the_projection_follows_the_trials_on_2_to_32_nodes(tmp_path, monkeypatch):
    monkeypatch.setenv("CNW_RUNS_DIR", str(tmp_path))
    done = run(
        [paths.BIN / "reframe", "-r", validation.CHECK, "-x", "10kHz"],
        timeout=3 * EXACT_HANG_SECONDS,
    )
    assert done.returncode == 0, done.stdout
    trials = validation.trials(read_run(*run_folders()))
    print(trials)
    assert len(trials) == 15 and (trials["added"] > trials["quiet"] / 4).any()
    assert list(trials["projected_quiet"]) == pytest.approx(
        list(trials["quiet"]), rel=validation.TIME_AIM
    )
    errors = (trials["projected_added"] / trials["added"] - 1).abs()
    assert (errors > validation.ADDED_AIM).sum() <= 2 and errors.max() < 0.3  # See docs/figures.md.
