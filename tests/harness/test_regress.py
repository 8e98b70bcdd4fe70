"""`cnw regress` and `cnw compare --runs`, on made-up runs."""

from dataclasses import replace
from xml.etree import ElementTree

import pytest

import made_up
from cnw.compare import command
from cnw.history import regress
from made_up import saved, timed

pytestmark = pytest.mark.usefixtures("runs")


@pytest.fixture
def judged(tmp_path, capsys):
    def against(*baselines, options=()):
        report = tmp_path / "junit.xml"
        named = (word for each in baselines for word in ("--baseline", each.name))
        status = regress.main([*named, "--junit", str(report), *options])
        return status, capsys.readouterr().out, ElementTree.parse(report).find("testsuite")

    return against


def with_machine(job, **changes):
    return replace(job, machine=job.machine | changes)


@pytest.mark.parametrize(
    ("seconds", "options", "status", "state"),
    [
        (1.01, (), 0, "unchanged"),
        (1.03, (), 0, "warning"),
        (1.06, (), 1, "regression"),
        (1.06, ("--fail", "10"), 0, "warning"),
        (0.9, (), 0, "improvement"),
    ],
)
def test_a_change_falls_in_its_band(judged, seconds, options, status, state):
    baseline = saved(timed("cth", 1))
    saved(timed("cth", seconds))
    found, text, suite = judged(baseline, options=options)
    assert (found, suite.get("tests"), suite.get("failures")) == (status, "1", str(status))
    assert f"{state}: 1" in text.splitlines()[-1]


def test_a_falling_rate_and_noise_from_none_are_regressions(judged):
    baseline = saved(made_up.simulated(made_up.streams(100)), made_up.simulated(made_up.selfish(0)))
    saved(made_up.simulated(made_up.streams(50)), made_up.simulated(made_up.selfish(1)))
    status, text, _ = judged(baseline)
    assert status == 1
    assert "100 to 50.0 MB/s, worse by 100.0%" in text
    assert "0 to 10.0 1/s, worse [simulated" in text


def test_a_large_change_in_doubt_is_shown_and_does_not_fail(judged):
    baseline = saved(*(timed("cth", seed, seed=seed) for seed in range(1, 7)))
    saved(*(timed("cth", 1.2 * seed, seed=seed) for seed in range(1, 7)))
    status, text, _ = judged(baseline)
    assert (status, "worse by 20.0% [simulated; n = 6 and 6], but noisy" in text) == (0, True)


def test_several_baselines_are_pooled(judged):
    baselines = [saved(timed("cth", seconds)) for seconds in (1, 2, 2, 3)]
    saved(timed("cth", 2.2))
    assert "2.00 to 2.20 s, worse by 10.0% [simulated; n = 3 and 1]" in judged(*baselines)[1]


def test_a_missing_case_has_its_own_status_and_a_regression_outranks_it(judged):
    baseline = saved(timed("cth", 1), timed("pop", 1))
    saved(timed("cth", 1), timed("pop", 1, measurements=[]))
    status, _, suite = judged(baseline)
    assert (status, suite.get("errors")) == (3, "1")
    saved(timed("cth", 2))
    assert judged(baseline)[0] == 1


@pytest.mark.parametrize(
    "unlike",
    [
        lambda job: with_machine(job, model_text="hop_ns = 1"),
        lambda job: with_machine(job, clock="wall"),
        lambda job: replace(job, command="cth --size test"),
        lambda job: replace(job, pages="4k"),
    ],
)
def test_only_like_is_set_against_like(judged, unlike):
    baseline = saved(timed("cth", 1))
    saved(unlike(timed("cth", 9)))
    status, text, suite = judged(baseline)
    assert (status, suite.get("failures")) == (4, "0")
    assert "nothing to compare" in text


@pytest.mark.parametrize(("clock", "status"), [("wall", 4), ("exact", 0)])
def test_the_host_matters_only_to_the_wall_clock(judged, clock, status):
    job = with_machine(timed("cth", 1), clock=clock)
    baseline = made_up.at_commit(saved(replace(job)), "a", host={"name": "elsewhere"})
    saved(replace(job))
    assert judged(baseline)[0] == status


def test_a_baseline_is_not_judged_against_itself(judged):
    assert judged(saved(timed("cth", 1)))[0] == 4


def test_a_change_of_tools_is_flagged(judged):
    baseline = saved(timed("cth", 1, "cnl"))
    newer = with_machine(
        timed("cth", 1, "cnl"), qemu_version="9", images={"kernel": {"sha256": "1"}}
    )
    made_up.at_commit(saved(newer), "b", compiler={"version": "another"})
    assert "a change of Linux and QEMU and the compiler." in judged(baseline)[1]


def test_text_stays_text_in_junit(judged):
    case = '"><x/>\x1b&'
    baseline = saved(timed("cth", 1, case=case))
    saved(timed("cth", 2, case=case))
    _, text, suite = judged(baseline)
    assert '"><x/>?&' in suite.find("testcase").get("name")
    assert "\x1b" not in text


def test_an_error_is_not_taken_for_a_regression(cnw):
    damaged = saved(timed("cth", 1))
    saved(timed("cth", 1))
    (damaged / "measurements.csv").write_text("")
    for name in (damaged.name, "nowhere"):
        result = cnw("regress", "--baseline", name)
        assert (result.returncode, name in result.stderr) == (2, True)


def test_two_stored_runs_get_verdicts_even_on_two_machines(capsys):
    first = saved(*(timed("cth", 1, seed=seed) for seed in range(6)), timed("pop", 1))
    second = saved(*(with_machine(timed("cth", 2, seed=n), model="xt3") for n in range(6)))
    assert command.main(["--runs", str(first), second.name]) == 0
    text = capsys.readouterr().out
    assert text.splitlines()[3].split()[-8:] == [
        "1.00",
        "2.00",
        "6/6",
        "2.000",
        "1.978",
        "to",
        "2.022",
        "faster",
    ]
    assert "The runs differ in the machine." in text and "describe the model" in text
    with pytest.raises(SystemExit, match="share no case by the same clock"):
        command.main(["--runs", first.name, saved(made_up.job(made_up.streams(1))).name])
