"""A ratio's interval and verdict."""

import math

import numpy as np
import pytest
from scipy import stats

from cnw.analysis.ratios import Ratio, advantage


def scattered(lots, count, centre=1.0):
    return list(centre * lots.lognormal(0, 0.1, count))


@pytest.mark.parametrize(("first", "second"), [(6, 6), (6, 11), (20, 20), (60, 70)])
def test_the_interval_ends_where_the_rank_sum_test_begins_to_reject(first, second):
    lots = np.random.default_rng(first + second)
    ours, theirs = scattered(lots, first), scattered(lots, second, 1.3)
    ratio = advantage(ours, theirs, "lower")

    def is_rejected(factor):
        method = "exact" if first < 60 else "asymptotic"
        return stats.mannwhitneyu(np.array(ours) * factor, theirs, method=method).pvalue <= 0.05

    hair = 1e-9 if first < 60 else 2e-4
    factors = [end * (1 + way * hair) for end in (ratio.low, ratio.high) for way in (-1, 1)]
    assert list(map(is_rejected, factors)) == [True, False, False, True]


def test_like_samples_are_called_different_about_one_time_in_twenty_at_most():
    lots = np.random.default_rng(1)
    verdicts = [
        advantage(scattered(lots, 6), scattered(lots, 6), "lower").verdict() for _ in range(1000)
    ]
    assert 10 < verdicts.count("faster") + verdicts.count("slower") <= 60


@pytest.mark.parametrize(
    ("low", "high", "within", "verdict"),
    [
        (1.02, 1.05, 0.01, "faster"),
        (0.90, 0.98, 0.01, "slower"),
        (1.002, 1.004, 0.01, "the same"),
        (0.995, 1.03, 0.01, "inconclusive"),
        (0.995, 1.03, 0.05, "the same"),
        (math.nan, math.nan, 0.01, "inconclusive"),
    ],
)
def test_each_interval_has_its_verdict(low, high, within, verdict):
    assert Ratio(1, low, high).verdict(within) == verdict


def test_a_rate_points_the_other_way_and_a_known_error_widens_the_interval():
    assert advantage([2] * 6, [1] * 6, "higher") == (2, 2, 2)
    assert advantage([2] * 6, [1] * 6, "lower", 0.25) == (0.5, 0.4, 0.625)
    assert advantage([1] * 6, [1.02] * 6, "lower", 0.05).verdict() == "inconclusive"


def test_five_samples_give_no_interval_and_nothing_gives_no_ratio():
    assert np.isnan(advantage([1] * 5, [2] * 9, "lower")).tolist() == [False, True, True]
    assert np.isnan(advantage([0] * 6, [2] * 6, "lower")).all()
