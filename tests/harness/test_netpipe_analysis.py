"""netpipe's table and plots, from curves whose figures are known."""

import math

import pandas as pd
import pytest

import made_up
from cnw.analysis import netpipe, netpipe_plots
from cnw.analysis.exhibits import Plot
from cnw.results.reader import read_published, read_run
from cnw.results.schema import ResultsError


def exact(latency_us, os="cnw", **settings):
    return made_up.modelled(
        made_up.simulated(made_up.netpipe(latency_us, 1000), os, **settings), 1000
    )


def table_of(rows):
    return netpipe.table(rows, read_published(), "netpipe", "Title")


@pytest.mark.parametrize(
    ("rates", "size"),
    [
        ([10, 40, 80, 100], 2500),
        ([10, 50, 80, 100], 2000),
        ([0, 100, 20, 80], 1500),
        ([0, 80, 0, 100], 6000),
        ([60, 70, 80, 100], math.nan),
    ],
)
def test_half_bandwidth_is_the_last_crossing_before_the_peak(rates, size):
    found = netpipe.half_bandwidth_size(pd.Series([1000, 2000, 4000, 8000]), pd.Series(rates))
    assert found == pytest.approx(size, nan_ok=True)


def test_figures_are_those_of_the_median_seed_and_shares_count_each_direction(rows_of):
    rows = rows_of(*(exact(latency, seed=seed) for seed, latency in enumerate((9, 2, 1), 1)))
    gets = netpipe.figures(rows).query("transport == 'get'").set_index("pattern")
    assert gets.loc["pingpong", "one_byte_us"] == pytest.approx(2.001)
    assert dict(gets["peak_mb_per_s"]) == {"pingpong": 998, "streaming": 998, "bidirectional": 1996}
    assert list(gets["share_percent"]) == pytest.approx([99.8] * 3)
    assert list(gets["half_bandwidth_bytes"]) == pytest.approx([1994] * 3)


def test_the_papers_figures_stand_below_ours_and_get_no_share(rows_of):
    table = table_of(rows_of(exact(3, "cnl"), exact(2)))
    lines = [" | ".join(line) for line in table.cells.itertuples(index=False)]
    assert lines[:3] == [
        "Put | CNW GP | 2.00 | 998 (99.8%) | 998 (99.8%) | 1,996 (99.8%) | 1.9 KB | 1.9 KB",
        "Put | cnl | 3.00 | 997 (99.7%) | 997 (99.7%) | 1,994 (99.7%) | 3.1 KB | 3.1 KB",
        "Put | Published, XT3 | 5.39 | 1,108.76 | - | 2,203.19 | 7 KB | 5 KB",
    ]
    assert lines[5] == "Get | Published, XT3 | 6.60 | - | - | - | - | -"
    assert lines[8:] == [
        "MPI | Published, XT3 MPICH 1.2.6 | 7.97 | - | - | - | - | -",
        "MPI | Published, XT3 MPICH2 | 8.40 | - | - | - | - | -",
    ]
    assert table.text().startswith("Title [simulated; published]")


def test_the_wall_clock_has_no_model_to_take_a_share_of(rows_of):
    rows = rows_of(made_up.job(made_up.netpipe(2, 1000)))
    assert "%" not in table_of(rows).text()
    assert [len(plot.figure.axes[0].lines) for plot in netpipe_plots.plots(rows)] == [1] * 4


def test_each_plot_draws_its_own_pattern_under_the_machine_files_limit(rows_of):
    latency, *bandwidths = netpipe_plots.plots(rows_of(exact(2)))
    (times,) = latency.figure.axes[0].lines
    assert list(times.get_ydata()) == pytest.approx([2.001, 3])
    tops = [[max(line.get_ydata()) for line in plot.figure.axes[2].lines] for plot in bandwidths]
    assert tops == [[998, 1000], [998, 1000], [1996, 2000]]


def test_a_run_of_one_large_size_gives_what_it_can(rows_of):
    rows = rows_of(made_up.simulated(made_up.netpipe(2, 1000, sizes=[998_000])))
    assert list(table_of(rows).cells.iloc[0])[2:] == ["-", "998", "998", "1,996", "-", "-"]
    latency, *bandwidths = netpipe_plots.plots(rows)
    assert "none of the tests or sizes" in latency.words
    assert all(isinstance(plot, Plot) and plot.svg() for plot in bandwidths)


def test_without_a_run_the_table_says_how_to_make_one(rows_of):
    remark = table_of(rows_of(made_up.job(made_up.streams(1))))
    assert remark.words.endswith("`cnw reframe -r netpipe`.")


@pytest.mark.parametrize(
    ("column", "old", "new"), [("case", "put-pingpong", "Put"), ("table", "netpipe", "NetPIPE")]
)
def test_a_mistyped_name_is_refused_and_not_dropped(tmp_path, monkeypatch, column, old, new):
    monkeypatch.setenv("CNW_RUNS_DIR", str(tmp_path))
    sheet = made_up.saved(exact(2)) / "measurements.csv"
    sheet.write_text(sheet.read_text().replace(old, new, 1))
    with pytest.raises(ResultsError, match=f"line 2: {column} is '{new}'; expected"):
        read_run(sheet.parent)
