"""The table functions, held to the figures that the papers print, and to made-up runs."""

import math

import pandas as pd
import pytest

import made_up
from cnw.analysis import labels, noise, overview, papers, tables, views
from cnw.analysis.statistics import median_interval, summarize


def rounds_to(value, printed):
    return f"{value:.{len(printed.partition('.')[2])}f}" == printed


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


def test_the_means_are_those_that_the_report_quotes():
    pairs = tables.cnl_comparison(papers.section(papers.CNL_COMPARISON))
    means = tables.mean_improvements(pairs).set_index("ranks")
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
    assert lines[5].split() == ["Triad", "MB/s", "700", "not", "run", "not", "run", "-", "-"]


def test_each_seed_is_one_sample_and_five_give_no_interval(rows_of):
    rows = rows_of(*(made_up.simulated(made_up.pallas(seed), seed=seed) for seed in range(1, 7)))
    empty = rows[rows["message_bytes"] == 0]
    assert summarize(empty)[["value", "low", "high", "samples"]].values.tolist() == [[3.5, 1, 6, 6]]
    assert "no intervals" not in overview.cautions(rows)[0].words

    assert summarize(empty[empty["seed"] < 6])["low"].isna().all()
    assert (
        "With 5 seeds there are no intervals" in overview.cautions(rows[rows["seed"] < 6])[0].words
    )


def test_noise_has_its_interval_from_the_seeds_and_none_from_the_busy_case(rows_of):
    quiet = (made_up.simulated(made_up.selfish(5 * seed), seed=seed) for seed in range(1, 7))
    rows = rows_of(*quiet, made_up.simulated(made_up.selfish(100, messages=25)))
    (row,) = tables.noise(rows).itertuples()
    assert (row.detours_per_s, row.time_lost_percent_low, row.time_lost_percent_high) == (
        175,
        0.01,
        0.06,
    )
    assert "0.0100 to 0.0600" in noise.by_mode(rows, "simulated", "name", "Title").markdown()
    by_core = noise.by_core(rows, "name", "Title").cells
    assert by_core.to_dict("list") == {
        "Network": ["quiet", "busy"],
        "Kernel": ["CNW GP"] * 2,
        "Core 3": ["175", "1,000"],
    }


def test_the_pause_rules_toll_is_summed_for_each_kernel_and_is_no_benchmark(rows_of):
    rows = rows_of(
        made_up.simulated(made_up.streams(2), paused_ms=0),
        made_up.simulated(made_up.streams(1), "cnl", paused_ms=1),
        made_up.simulated(made_up.selfish(1), "cnl", paused_ms=3),
    )
    toll = tables.pause_loss(rows).set_index("os")[["jobs", "percent", "worst_job_percent"]]
    assert toll.T.to_dict("list") == {"cnw": [1, 0, 0], "cnl": [2, 2, 3]}
    assert list(tables.cnl_comparison(rows)["case"]) == ["triad"]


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
