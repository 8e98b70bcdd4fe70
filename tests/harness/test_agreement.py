"""The comparison of pallas with IMB, on invented times."""

import pandas as pd
import pytest

from cnw import agreement
from cnw.results.schema import ResultsError


def test_medians_over_seeds_are_compared_and_the_worst_size_is_shown():
    ours = {("exchange", 0): 10, ("exchange", 16): 18, ("bcast", 0): 1}
    seeds = (agreement.paired(ours, ours | {("exchange", 16): time}) for time in (20, 19, 90))
    data = agreement.differences(pd.concat(seeds).assign(setting="cnl SN"))
    assert list(data["percent"]) == [0, pytest.approx(-10)]
    assert agreement.table(data).cells.values.tolist() == [["exchange", "-10.0%"]]


def test_a_missing_figure_is_an_error():
    with pytest.raises(ResultsError, match="IMB gave no time for bcast of 16 bytes"):
        agreement.paired({("bcast", 16): 1}, {("bcast", 0): 1})


def test_without_imb_it_fails_with_advice(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("CNW_IMB_PREFIX", str(tmp_path))
    with pytest.raises(SystemExit) as ending:
        agreement.main([])
    assert "set CNW_IMB_PREFIX" in f"{ending.value}{capsys.readouterr().err}"
