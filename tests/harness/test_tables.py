"""The table functions, held to the figures that the papers print, and to made-up runs."""

import math

import pandas as pd
import pytest

import made_up
from cnw.analysis import labels, papers, tables, views
from cnw.analysis.statistics import median_interval
from cnw.results.folders import PUBLISHED
from cnw.results.reader import read_published, read_run

DERIVED = pd.read_csv(PUBLISHED / "derived.csv", dtype=str, keep_default_na=False)
COLUMN_OF_QUANTITY = {"cnw_over_cnl": "speedup", "improvement": "improvement_percent"}


def rounds_to(value, printed):
    return f"{value:.{len(printed.partition('.')[2])}f}" == printed


@pytest.fixture
def rows_of(tmp_path, monkeypatch):
    monkeypatch.setenv("CNW_RUNS_DIR", str(tmp_path))
    return lambda *jobs: read_run(made_up.saved(*jobs)).rows


def test_the_utilization_table_is_the_papers_but_for_its_erratum():
    table = papers.utilization_summary().data
    assert len(table) == 10
    assert all(map(rounds_to, table["utilization_percent"], table["printed_utilization"]))
    differing = [
        (row.benchmark, round(row.cores_used, 2), row.printed_cores_used)
        for row in table.itertuples()
        if not rounds_to(row.cores_used, row.printed_cores_used)
    ]
    assert differing == [("cth", 2.83, "2.84")]


def test_the_cnl_comparison_agrees_with_each_printed_figure_that_is_no_erratum():
    keys = ["source", "table", "machine", "benchmark", "case", "ranks", "ranks_per_node"]
    ours = tables.cnl_comparison(read_published()).astype(dict.fromkeys(keys, str))
    printed = DERIVED[DERIVED["quantity"].isin(COLUMN_OF_QUANTITY)]
    in_tables = printed["table"].eq("sec4.1.4") | printed["table"].str.fullmatch("table[2-5]")
    printed = printed[in_tables]
    both = printed.merge(ours, on=keys)
    assert len(both) == len(printed) == 119
    for row in both.itertuples():
        value = getattr(row, COLUMN_OF_QUANTITY[row.quantity])
        assert rounds_to(value, row.recomputed), row
        assert rounds_to(value, row.printed) == (row.agrees == "yes"), row


def test_the_means_are_those_that_the_report_quotes():
    means = papers.mean_improvements().data.set_index("ranks")
    assert round(means.loc[16, "all_percent"], 1) == 7.2
    assert round(means.loc[16, "ornl_percent"], 1) == 1.3


def test_times_and_rates_point_the_same_way(rows_of):
    rows = rows_of(
        made_up.job(made_up.pallas(10)),
        made_up.job(made_up.pallas(40), ranks_per_node=4),
        made_up.job(made_up.pallas(20), "cnl"),
        made_up.job(made_up.streams(800)),
        made_up.job(made_up.streams(200), ranks_per_node=4),
        made_up.job(made_up.streams(400), "cnl"),
    )
    assert list(tables.utilization(rows)["cores_used"]) == [1] * 5
    assert list(tables.cnl_comparison(rows)["speedup"]) == [2] * 5


def test_no_ratio_spans_two_kinds_or_two_runs(rows_of):
    cnw, linux = made_up.job(made_up.streams(2)), made_up.job(made_up.streams(1), "cnl")
    simulated = made_up.job(made_up.streams(1), "cnl", clock="exact")
    packed = made_up.job(made_up.streams(1), ranks_per_node=4, clock="exact")
    assert tables.cnl_comparison(rows_of(cnw, simulated)).empty
    assert tables.utilization(rows_of(cnw, packed)).empty
    assert tables.cnl_comparison(pd.concat([rows_of(cnw), rows_of(linux)])).empty


def test_the_terminal_table_shows_losses_doubts_and_gaps(rows_of):
    rows = rows_of(
        made_up.job(made_up.pallas(10)),
        made_up.job(made_up.pallas(11), "cnl"),
        made_up.job(made_up.pallas(5), "cnl-tuned"),
        made_up.job(made_up.streams(700)),
    )
    title, *lines = views.side_by_side(rows, "name", "Title", views.HEADLINES).text().splitlines()
    assert title == "Title [measured, indicative]"
    assert lines[0].split()[-2:] == ["GP:cnl", "GP:tuned"]
    assert lines[2].split()[-5:] == ["10.0", "11.0", "5.00", "~1.10", "0.50"]
    assert lines[5].split() == ["Triad", "MB/s", "700", "-", "-", "-", "-"]


@pytest.mark.parametrize(("count", "ranks"), [(6, (1, 6)), (10, (2, 9)), (100, (40, 61))])
def test_the_medians_interval_has_the_textbook_ranks(count, ranks):
    assert median_interval(range(count, 0, -1)) == ranks


def test_five_samples_give_no_interval():
    assert all(map(math.isnan, median_interval(range(5))))


@pytest.mark.parametrize(
    ("value", "text"), [(0, "0"), (0.04567, "0.0457"), (12.34, "12.3"), (12345.6, "12,346")]
)
def test_numbers_keep_three_digits(value, text):
    assert labels.number(value) == text
