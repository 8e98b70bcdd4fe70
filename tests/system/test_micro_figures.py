"""By the exact clock, the micro-benchmarks measure what is known to be there."""

from statistics import median

import pytest

from cnw import paths
from cnw.analysis.spectrum import fundamental, power_spectrum, spectra
from cnw.results.folders import run_folders
from cnw.results.parsers import measurements
from cnw.results.reader import read_run
from conftest import run, slow
from simulated import BENCHMARKS, EXACT_HANG_SECONDS, Job, on, patient

pytestmark = patient

DETOUR_NS = 20_000
INTERRUPT_NS = 1000  # at most, and on top of the detour


def with_noise_on_rank_1(hertz, name, *options):
    noise = f"-sz 2 -VN2 -noise {hertz}Hz:{DETOUR_NS // 1000}us:ranks=1"
    return Job("cnw-gp", noise, (BENCHMARKS / name, *options)).output


def by_rank(output, metric):
    return [each.value for each in measurements(output) if each.metric == metric]


@pytest.mark.parametrize("hertz", [730, slow(2500)])
def test_injected_noise_shows_in_ftqs_spectrum_at_its_frequency(hertz):
    output = with_noise_on_rank_1(hertz, "ftq", "--intervals=400", "--interval-ns=50000")
    quiet, noisy = (power_spectrum(each.numbers("counts"), 50_000) for each in output.all("series"))
    assert fundamental(noisy) == pytest.approx(hertz, abs=noisy["frequency_hz"][0])
    assert quiet["power"].max() < noisy["power"].max() / 1000
    lost = pytest.approx(100 * hertz * DETOUR_NS / 1e9, rel=0.1)
    assert by_rank(output, "time_lost") == [0, lost]


def test_injected_noise_lengthens_fwqs_quanta_by_its_duration():
    output = with_noise_on_rank_1(1000, "fwq", "--quanta=150")
    quiet, noisy = (each.numbers("times_ns") for each in output.all("series"))
    assert min(noisy) == pytest.approx(max(quiet), abs=5)
    assert DETOUR_NS <= max(noisy) - min(noisy) <= DETOUR_NS + INTERRUPT_NS
    assert by_rank(output, "disturbance_rate") == [0, pytest.approx(1000, rel=0.1)]


@pytest.mark.slow
def test_a_slower_processor_scales_each_of_oscosts_figures():
    command = (BENCHMARKS / "oscost", "--samples=3", "--messages=5", "--touch-bytes=2M")
    usual, halved = (
        {
            cost.text("probe"): median(cost.numbers("samples_ns"))
            for cost in Job("cnw-gp", "-sz 5 -VN4", command, changes).output.all("cost")
        }
        for changes in ("", "instruction_ps = 910")
    )
    assert len(usual) == 5
    assert halved == pytest.approx({probe: 2 * time for probe, time in usual.items()}, rel=0.03)


@on("cnw-ap", slow=("cnw-gp", "cnl"))
def test_a_long_message_hides_behind_work_unless_mpich_holds_it_back(kernel):
    command = (
        BENCHMARKS / "overlap",
        "expected",
        "--min-bytes=1M",
        "--max-bytes=1M",
        "--samples=1",
    )
    direct, rendezvous = (
        by_rank(Job(kernel, f"-sz 2 -SN {setting}", command).output, "overlap")
        for setting in ("", "-setenv MPIR_CVAR_CH4_OFI_EAGER_THRESHOLD=8192")
    )
    assert direct[0] > 90
    assert rendezvous[0] < 10


@pytest.fixture
def reframe(tmp_path, monkeypatch):
    monkeypatch.setenv("CNW_RUNS_DIR", str(tmp_path / "runs"))
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    command = [paths.BIN / "reframe", "-r", "-S", "size=short", "--system", "qemu:cnw", "-p", "gp"]
    return lambda *words: run([*command, *words], timeout=EXACT_HANG_SECONDS)


@pytest.mark.slow
def test_each_check_passes_and_stores_its_figures(reframe):
    names = {"commtest", "dgemm", "ftq", "fwq", "halo", "iobench", "oscost"}
    names |= {"collectives", "overlap"}
    session = reframe("/".join(names))
    assert session.returncode == 0, session.stdout
    rows = read_run(*run_folders()).rows
    assert set(rows["benchmark"]) == names
    assert {"smp-sendrecv", "wrap-sendrecv", "null-trap", ""} <= set(rows["case"])
    assert {"bcast", "bcast-node-aware", "expected-rendezvous"} <= set(rows["case"])
    assert spectra(rows).groupby("rank").size().tolist() == [400] * 4


@pytest.mark.slow
@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        (
            ["halo", "-n", "wrap", "-S", "prerun_cmds=export MPICH_RANK_REORDER_METHOD=1"],
            "report the placement smp, not wrap",
        ),
        (["commtest", "-S", "executable_opts=one-near"], "has no result for many-far"),
        (["iobench", "-S", "postrun_cmds=touch iobench.0"], "left its files behind"),
    ],
)
def test_a_check_fails_a_job_that_was_not_what_it_asked_for(reframe, words, complaint):
    session = reframe(*words)
    assert session.returncode == 1
    assert complaint in session.stdout
