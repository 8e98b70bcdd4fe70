"""Every figure that the papers derive from printed inputs, against derived.csv."""

import pytest

from cnw.analysis import papers, recomputed

FIGURES = recomputed.recomputed()


def test_each_figure_with_printed_inputs_comes_out_as_the_published_table_has_it():
    assert len(FIGURES) == (papers.derived()["agrees"] != "").sum() == 184
    for row in FIGURES.itertuples():
        half_a_digit = 0.51 * 10 ** -len(row.recomputed.partition(".")[2])
        assert row.value == pytest.approx(float(row.recomputed), abs=half_a_digit), row
        assert row.fits == (row.agrees == "yes"), row


def test_the_errata_are_those_that_do_not_agree():
    table = recomputed.errata()
    assert list(table.data.index) == list(papers.derived().query("agrees == 'no'").index)
    assert "22.71%" in table.text()


@pytest.mark.parametrize(
    ("quantity", "wanted", "words"),
    [
        ("small_page_performance", {"benchmark": "cth", "ranks_per_node": 1}, "97% to 99%"),
        ("small_page_performance", {"benchmark": "gtc", "ranks_per_node": 4}, "99%"),
        ("ap_gain", {"benchmark": "pronto"}, "3% to 5%"),
        ("ap_gain", {"benchmark": "cam"}, ""),
    ],
)
def test_a_printed_figure_is_quoted_with_its_range(quantity, wanted, words):
    assert papers.quoted(quantity, **wanted) == words
