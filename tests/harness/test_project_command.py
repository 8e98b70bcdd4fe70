"""`cnw project` on made-up measurements, and the traces that it reads and writes."""

import shutil

import numpy as np
import pytest

import made_up
from cnw import matrix, reframe_front
from cnw.analysis import projected
from cnw.checks.tally import Tally
from cnw.errors import UsageError
from cnw.history import dashboard, series
from cnw.projection import command, netgauge, validation
from cnw.projection.noise import Trace
from cnw.results import folders
from cnw.results.latest import read_latest
from cnw.results.reader import read_run
from cnw.results.schema import Measurement
from conftest import cnw_here

CLEAN = (
    "# Selfish\n# Time [ns]\tselfish detour [ns]\n1000.00\t10.50\n2000.00\t20.00\n4000.00\t30.00\n"
)
STEPS = ["kind=allreduce work_ns=500000 bytes=8"] * 4


def part(name, text, os="cnw", check="projection_inputs", seconds=1, **changes):
    figure = Measurement(name, "time", "s", "lower", seconds)
    streams = text.encode(), b""
    return made_up.timed(check, 1, os, measurements=[figure], streams=streams, **changes)


@pytest.fixture
def project(runs):
    """CNW has no noise, and cnl 250 detours a second. Each sum takes 10 us a doubling."""
    jobs = []
    for os, detours in (("cnw", 0), ("cnl", 25)):
        jobs += [part("selfish", made_up.selfish(detours), os), part("loggp", made_up.loggp(1), os)]
        jobs += [part("partisn", made_up.timeline(*STEPS), os)]
    made_up.saved(*jobs)
    return lambda *words: cnw_here("project", *words)


def latest_rows():
    return read_run(folders.run_folders()[-1]).rows


def test_it_stores_and_draws_projected_curves_beside_the_published_point(project, cnw):
    done = cnw("project", "partisn", "--nodes", "2,8192")
    assert done.returncode == 0, done.stderr
    assert "[projected]" in done.stdout
    rows = latest_rows()
    assert set(rows["kind"]) == {"projected"}
    own = rows[(rows["case"] == "partisn/own noise") & (rows["ranks"] == 8192)]
    times = own.groupby("os")["value"].mean()
    assert times["cnw"] == pytest.approx(4 * (0.5 + 13 * 0.01))
    assert times["cnw"] + 0.002 < times["cnl"] < 1.05 * times["cnw"]
    plot, _ = projected.kernels(rows)
    assert "Red Storm, 49% [published]" in [each.get_text() for each in plot.figure.axes[1].texts]
    assert len(projected.noises(rows).figure.axes[0].lines) == 4


def test_rare_noise_counts_and_a_quieter_one_than_the_kernels_still_adds_time(project):
    noises = "--noise", "10Hz:2.5ms", "--noise", "1Hz:1us"
    project("partisn", "--nodes", "2", "--samples", "1000", "--kernel", "cnl", *noises)
    rare, faint = (
        line.get_ydata()[0] for line in projected.noises(latest_rows()).figure.axes[0].lines
    )
    assert 4 < rare < 12 and 0 <= faint < 0.01


def test_a_projection_is_no_run_to_judge_and_a_smaller_one_is_pointed_out(project, runs):
    (measured,) = folders.run_folders()
    again = shutil.copytree(measured, measured.with_name(measured.name + "b"))
    project("partisn", "--nodes", "2")
    project("partisn", "--nodes", "2", "--kernel", "cnw")
    judged = cnw_here("regress", "--baseline", measured)
    assert judged.returncode == 0, judged.stdout
    assert len(dashboard.gather(runs)["series"]) == len(series.samples_of(read_run(again)))
    assert list(read_latest(None).fuller.values()) == [["projection"]]


def test_a_whole_matrix_ends_with_its_projection(project, monkeypatch):
    outcome = reframe_front.Outcome(0, folders.run_folders()[-1], Tally(), {})
    monkeypatch.setattr(reframe_front, "run", lambda *_: outcome)
    monkeypatch.setattr(command, "PROJECTED_PROXIES", ["partisn"])
    monkeypatch.setattr(command, "USUAL_NODES", [2])
    monkeypatch.setenv("RFM_PERF_INFO_LEVEL", "verbose")  # or the matrix leaves it set
    assert matrix.main([]) == 0
    assert set(latest_rows()["kind"]) == {"projected"}


def test_an_exported_trace_projects_as_the_kernels_own(project, tmp_path):
    folder = tmp_path / "my traces"
    assert project("partisn", "--export", folder).returncode == 0
    assert netgauge.read(folder / "cnw.trace").share == 0
    done = project("partisn", "--nodes", "64", "--kernel", "cnl", "--trace", folder / "cnl.trace")
    assert done.returncode == 0, done.stderr
    silent, own, exported = (part["value"].tolist() for _, part in latest_rows().groupby("case"))
    assert max(silent) <= min(own)
    assert own == exported and len(set(own)) > 1


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("lsms", "'lsms' has no timeline"),
        ("partisn --nodes 200001", "from 1 to 200000"),
        ("partisn --nodes 100000 --samples 13", "--samples is 1 to 12"),
        ("partisn --noise 1kHz:1ms", "a tenth of the time free"),
        ("partisn --noise 0Hz:1us", "such as 1kHz:25us"),
        ("partisn --trace nowhere", "nowhere: No such file"),
        ("partisn --kernel cnl-tuned", "lacks measurements of cnl-tuned"),
        ("pop", "`cnw reframe -r projection_inputs` makes them"),
        ("partisn --nodes 99991", "a grid of 99991 x 1"),
        ("partisn --seed -1", "cannot be negative"),
    ],
)
def test_a_bad_request_is_named_and_stores_nothing(project, words, cause):
    done = project(*words.split())
    assert done.returncode and cause in done.stderr, done.stderr
    assert len(folders.run_folders()) == 1


def test_trials_are_set_against_their_projections(runs):
    def trial(name, text="", **changes):
        return part(name, text, check=validation.CHECK, **changes)

    folder = made_up.saved(
        trial("loggp", made_up.loggp(1)),
        trial("selfish/250Hz:2us", made_up.selfish(25)),
        trial("timeline/pop", made_up.timeline(*STEPS)),
        trial("trial/pop/quiet", seconds=0.002, ranks=2),
        *(trial("trial/pop/250Hz:2us", seconds=each, ranks=2) for each in (0.003, 0.005)),
    )
    table = projected.trials(read_run(folder))
    (line,) = table.cells.values.tolist()
    assert line[:7] == ["POP", "2", "250Hz:2us", "2.00", "2.04", "+2.0%", "2.00"]
    assert "run time is within 10% in 1, and the time added is within 20% in 0" in table.note


def read(tmp_path, data):
    (tmp_path / "trace").write_bytes(data if isinstance(data, bytes) else data.encode())
    trace = netgauge.read(tmp_path / "trace")
    return trace.starts.tolist(), trace.lengths.tolist(), trace.period


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN,
        CLEAN.replace("\n", "\r\n").encode("utf-16"),
        CLEAN.replace("\n", "\r").encode("utf-8-sig"),
        CLEAN.replace("\t", ","),
        CLEAN.replace("\t", ";").replace(".", ","),
        CLEAN.replace("\t", "   ").replace("\n", " \n\n").rstrip(),
        CLEAN.replace("# Time", "Time"),
        CLEAN.replace("4000.00", "4e3") + "4010\t5 # within the last\n",
    ],
)
def test_a_trace_reads_the_same_however_it_was_saved(tmp_path, saved):
    gap = (3000 - 30.5) / 2
    assert read(tmp_path, saved) == ([0, 1000, 3000], [10.5, 20, 30], 3030 + gap)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "needs two detours"),
        (CLEAN + "5000\n", "line 6: expected a start and a length"),
        (CLEAN + "5000\tnan\n", "line 6: expected"),
        (CLEAN + "5000\t-1\n", "line 6: expected"),
        (CLEAN.replace("1000.00", "#REF!"), "line 3: expected"),
        (CLEAN + "5,000\t1\n", "line 6: 5,000 may have thousands or decimals"),
        (CLEAN + CLEAN, "line 8: the time goes back"),
        (f"# {netgauge.LASTS} 3000\n{CLEAN}", "too short for its detours"),
        ("0\t999\n1000\t999\n", "both columns in nanoseconds"),
    ],
)
def test_a_bad_trace_is_refused_with_its_cause(tmp_path, text, cause):
    with pytest.raises(UsageError, match=f"trace: .*{cause}"):
        read(tmp_path, text)


def test_a_trace_survives_being_written(tmp_path):
    trace = Trace(np.array([5.25, 700]), np.array([1.5, 300]), 1000)
    assert read(tmp_path, netgauge.write(trace, "mine")) == ([5.25, 700], [1.5, 300], 1000)
