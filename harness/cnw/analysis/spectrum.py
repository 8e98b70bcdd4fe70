"""The power spectrum of FTQ's counts, in which periodic noise stands out as lines."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from cnw.results.catalogue import QUIET_CASES
from cnw.results.schema import ResultsError
from cnw.units import NS_PER_SECOND

FEWEST_INTERVALS = 4
SERIES = ["source", "job", "kind", "indicative", "os", "portals", "ranks_per_node", "rank", "core"]
# The window can take 28% from a line between two bins, and the lines of a short pulse are equal.
SHARE_OF_STRONGEST = 0.5
TIMES_THE_FLOOR = 30
"""Of the median power. White noise gets this far in one bin of a billion."""


def power_spectrum(counts: ArrayLike, interval_ns: float) -> pd.DataFrame:
    """`power` by `frequency_hz`, from the lowest that the series resolves to half its rate.

    This is the one-sided periodogram, under a Hann window, of the share of its best count that each
    interval reached. The powers add up to about that share's variance.
    """
    work = np.asarray(counts, dtype=float)
    if len(work) < FEWEST_INTERVALS or not work.max() > 0 or not interval_ns > 0:
        raise ResultsError(f"a spectrum needs {FEWEST_INTERVALS} intervals, and some work in them")
    window = np.hanning(len(work))
    amplitudes = np.fft.rfft((work - work.mean()) / work.max() * window)
    power = 2 * np.abs(amplitudes) ** 2 / (len(work) * np.sum(window**2))
    if len(work) % 2 == 0:
        power[-1] /= 2  # The highest frequency has no mirror image.
    frequencies = np.fft.rfftfreq(len(work), interval_ns / NS_PER_SECOND)
    return pd.DataFrame({"frequency_hz": frequencies[1:], "power": power[1:]})


def spectra(rows: pd.DataFrame) -> pd.DataFrame:
    """The power spectrum of each rank of each job of ftq in a run's rows."""
    traces = rows[(rows["benchmark"] == "ftq") & (rows["case"] == QUIET_CASES[1])]
    found = []
    for _, trace in traces.sort_values("start_ns").groupby(SERIES, dropna=False):
        starts = trace["start_ns"].to_numpy(dtype=float)
        steps = np.unique(np.diff(starts))
        if len(steps) != 1:
            raise ResultsError(f"the intervals of {trace['job'].iloc[0]} are not evenly spaced")
        spectrum = power_spectrum(trace["value"], steps[0])
        found.append(trace[SERIES].head(1).merge(spectrum, how="cross"))
    columns = [*SERIES, "frequency_hz", "power"]
    return pd.concat(found, ignore_index=True) if found else pd.DataFrame(columns=columns)


def fundamental(spectrum: pd.DataFrame) -> float | None:
    """The frequency of the lowest strong line of one spectrum, or None if it has no line.

    A periodic detour has harmonics that are as strong as its own frequency, so the strongest line
    would not tell. On a silent core, the rounding of the counts can make a faint line of its own.
    With fewer than about 13 periods in the series, the lines merge and none may be found.
    """
    power = spectrum["power"]
    if not power.max() > TIMES_THE_FLOOR * power.median():
        return None
    is_peak = (power > SHARE_OF_STRONGEST * power.max()) & (power >= power.shift(-1, fill_value=0))
    return float(spectrum.loc[is_peak, "frequency_hz"].iloc[0])
