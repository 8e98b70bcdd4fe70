import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

import made_up
from cnw.analysis.noise_plots import spectrum_plot
from cnw.analysis.spectrum import fundamental, power_spectrum, spectra
from cnw.results.reader import read_run
from cnw.results.schema import ResultsError

INTERVAL_NS = 100_000
INTERVALS = 1000
TIMES = np.arange(INTERVALS) * INTERVAL_NS / 1e9
RESOLUTION_HZ = 10


def ticking(hertz):
    ticks = np.diff(np.floor(np.append(TIMES, 0.1) * hertz + 0.3))
    return (1000 - 30 * ticks).astype(int)


def test_a_wave_gives_its_frequency_and_its_variance():
    spectrum = power_spectrum(900 + 100 * np.cos(2 * np.pi * 1200 * TIMES), INTERVAL_NS)
    assert spectrum["frequency_hz"].iloc[[0, -1]].tolist() == pytest.approx([RESOLUTION_HZ, 5000])
    assert fundamental(spectrum) == pytest.approx(1200)
    assert spectrum["power"].sum() == pytest.approx(0.1**2 / 2, rel=0.01)


@given(st.integers(113, 4000))
@example(114)
def test_a_tick_shows_at_its_own_frequency_and_not_at_a_harmonic(hertz):
    found = fundamental(power_spectrum(ticking(hertz), INTERVAL_NS))
    assert found == pytest.approx(hertz, abs=RESOLUTION_HZ)


def test_silence_one_detour_and_white_noise_have_no_line():
    lone = np.where(np.arange(INTERVALS) == 400, 0, 1000)
    for counts in (
        [1000] * INTERVALS,
        lone,
        np.random.default_rng(1).integers(900, 1000, INTERVALS),
    ):
        assert fundamental(power_spectrum(counts, INTERVAL_NS)) is None


@pytest.mark.parametrize("counts", [[], [5, 5, 5], [0] * 8])
def test_too_little_is_refused(counts):
    with pytest.raises(ResultsError, match="a spectrum needs"):
        power_spectrum(counts, INTERVAL_NS)


def test_a_stored_run_gives_a_spectrum_for_each_rank(tmp_path, monkeypatch):
    monkeypatch.setenv("CNW_RUNS_DIR", str(tmp_path))
    series = (
        f"series rank={rank} core={rank} counts={','.join(map(str, ticking(hertz)))}"
        for rank, hertz in enumerate((250, 1000))
    )
    text = made_up.output(f"ftq interval-ns={INTERVAL_NS} intervals={INTERVALS}", *series)
    rows = read_run(made_up.saved(made_up.job(text))).rows
    lines = [fundamental(spectrum) for _, spectrum in spectra(rows).groupby("rank")]
    assert lines == pytest.approx([250, 1000])
    assert spectra(rows[:0]).empty
    titles = [axes.get_title("right") for axes in spectrum_plot(rows, "name", "title").figure.axes]
    assert titles == ["lowest line 250 Hz", "lowest line 1,000 Hz"]
    assert "reframe -r ftq" in spectrum_plot(rows[:0], "name", "title").words
    with pytest.raises(ResultsError, match="not evenly spaced"):
        spectra(rows[rows["start_ns"] != INTERVAL_NS])
