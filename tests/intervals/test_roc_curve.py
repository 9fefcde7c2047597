"""The recall at a false positive rate, the ROC band, and partial AUC with few negatives."""

from functools import partial

import numpy as np
import pytest
from scipy.integrate import quad
from scipy.stats import binom, norm

from fourfold._intervals.auc import roc_band
from fourfold._intervals.estimate import Settings

from .asking import assert_interval, ends, evaluated, interval, scored
from .textbook import (
    Z,
    delta_reach,
    in_log_odds,
    moves,
    outer,
    partial_auc,
    percentiles,
    recall_at_fpr,
    resampled,
    wilson,
)


def cases_of(truth, score, **given):
    return evaluated(truth, y_score=score, threshold=0.5, **given)


def band(truth, score, **given):
    return roc_band(cases_of(truth, score, **given), Settings())


def separated(positives, negatives):
    """The truth, and scores that rank it perfectly."""
    return np.arange(positives + negatives) < positives, -np.arange(positives + negatives)


def lowest_of_perfect_curve(rate, positives, negatives):
    """The lower end where the odds of the recall, n to 1, fall in proportion to the rate."""
    odds = positives * rate / wilson(0, negatives)[1]
    by_threshold = 1 / (1 + odds) if odds < positives else 0
    return max(1 - np.hypot(by_threshold, 1 - wilson(1, positives)[0]), 0)


def test_the_cut_off_lies_between_the_negatives_that_the_binomial_distribution_allows():
    truth, score = scored(40_000, 100)  # so many positives that only the cut-off is in doubt
    highest_first = np.sort(score[~truth])[::-1]
    fewest, most = binom.ppf([0.025, 0.975], 100, 0.2).astype(int)
    expected = [np.mean(score[truth] > highest_first[count]) for count in (fewest, most)]
    found = interval("recall_at_fpr_0.2", cases_of(truth, score))
    assert_interval(found, expected, "order-statistics", within=0.001)


def test_where_the_curve_is_flat_only_the_positives_are_in_doubt():
    truth = np.arange(110) < 10
    score = np.r_[[200] * 7, [-1] * 3, np.arange(100)]
    found = interval("recall_at_fpr_0.2", cases_of(truth, score))
    assert_interval(found, wilson(0.7, 10), "order-statistics")


@pytest.mark.parametrize("rate", [0.0001, 0.01, 0.1, 0.2])
def test_a_cut_off_beyond_the_highest_negative_may_miss_what_all_the_others_catch(rate):
    found = interval(f"recall_at_fpr_{rate}", cases_of(*separated(20, 30)))
    assert_interval(found, (lowest_of_perfect_curve(rate, 20, 30), 1), "order-statistics")


def test_a_tie_that_the_rate_may_not_allow_is_left_out_whole():
    # The middle grade takes the rate from 0.02 to 0.09, and the recall from 0.3 to 0.8.
    given = {"count": [30_000, 50_000, 20_000, 4, 14, 182]}
    found = interval("recall_at_fpr_0.1", cases_of([1] * 3 + [0] * 3, [3, 2, 1] * 2, **given))
    assert (found.value, *ends(found)) == pytest.approx((0.8, 0.3, 0.8), abs=0.003)


def test_the_bootstrap_on_request_finds_the_cut_off_again_in_each_resample():
    truth, score = scored(60, 12)
    draws = resampled(partial(recall_at_fpr, 0.25, truth, score), 72, 2000)
    usual = interval("recall_at_fpr_0.25", cases_of(truth, score))
    found = interval("recall_at_fpr_0.25", cases_of(truth, score), method="bootstrap")
    expected = outer(percentiles(draws), ends(usual))
    assert_interval(found, expected, "bootstrap-order-statistics", within=0.04)


@pytest.mark.parametrize("method", [None, "bootstrap"])
def test_a_partial_auc_that_no_case_moves_is_the_area_under_the_bands_end(method):
    area, _ = quad(lowest_of_perfect_curve, 0, 0.25, (20, 32), points=[wilson(0, 32)[1]])
    lowest = (1 + (area - 0.25**2 / 2) / (0.25 - 0.25**2 / 2)) / 2
    found = interval("partial_auc_0.25", cases_of(*separated(20, 32)), method=method, resamples=20)
    assert_interval(found, (lowest, 1), "order-statistics", within=0.002)


def test_partial_auc_with_under_five_negatives_within_its_rate_holds_the_bands_area():
    truth, score = scored(100, 25, gap=3)
    rates, low, high = band(truth, score)
    within = rates <= 0.04 + 1e-9
    areas = np.array([np.trapezoid(end[within], rates[within]) for end in (low, high)])
    lowest, highest = (1 + (areas - 0.04**2 / 2) / (0.04 - 0.04**2 / 2)) / 2
    found = interval("partial_auc_0.04", cases_of(truth, score))
    assert found.method == "delta-order-statistics"
    statistic = partial(partial_auc, 0.04, truth, score)
    by_delta = in_log_odds(found.value, delta_reach(moves(statistic, np.ones(125)), deciding=1))
    assert ends(found) == pytest.approx(outer(by_delta, (lowest, highest)), abs=0.005)


@pytest.mark.parametrize("lower_is_positive", [False, True])
def test_the_band_has_the_interval_of_the_recall_at_each_rate(lower_is_positive):
    truth, score = scored(50, 13)
    cases = cases_of(
        truth, -score if lower_is_positive else score, lower_is_positive=lower_is_positive
    )
    rates, low, high = roc_band(cases, Settings(level=0.8))
    assert np.sqrt(rates) == pytest.approx(np.arange(201) / 200)  # closest where the curve is steep
    for at in (20, 60, 100, 160):
        found = interval(f"recall_at_fpr_{rates[at]:.2f}", cases_of(truth, score), level=0.8)
        assert (low[at], high[at]) == pytest.approx(ends(found))


def test_the_band_runs_straight_across_tied_scores():
    rates, low, high = band([1, 0], [0.5, 0.5], count=[10**6] * 2)
    margin = Z * np.sqrt(2 * 0.25 * 0.75 / 10**6)
    assert (rates[100], low[100], high[100]) == pytest.approx(
        0.25 + np.array([0, -1, 1]) * margin, abs=1e-5
    )


@pytest.mark.parametrize("direction", [1, -1])
def test_groups_count_by_how_alike_their_cases_are(direction):
    truth, score = scored(600, 600)

    def width(rows, **given):
        cases = cases_of(
            truth[rows], direction * score[rows], lower_is_positive=direction < 0, **given
        )
        return np.ptp(ends(interval("recall_at_fpr_0.2", cases)))

    every_row = np.arange(1200)
    assert width(every_row, group=every_row % 60) == pytest.approx(width(every_row), rel=0.3)
    copied = (every_row // 20) * 20
    assert width(copied, group=copied) == pytest.approx(width(every_row[::20]))


def test_the_band_leaves_room_for_positives_among_thinly_sampled_scores():
    # 100 positives lie among 10 flagged negatives, and 400 other negatives weigh 50 each.
    truth = np.r_[np.arange(110) % 11 > 0, np.zeros(400, bool)]
    weights = np.repeat([1, 50], [110, 400])
    _, low, _ = band(truth, -np.arange(510), sample_weight=weights)
    unseen = -np.log(0.05) * 49
    at_a_quarter = (100 + unseen / 4) / (100 + unseen)
    assert low[100] == pytest.approx(at_a_quarter, abs=0.01)


@pytest.mark.slow
def test_the_band_covers_where_few_negatives_lie_within_the_rate():
    random = np.random.default_rng(0)
    truth = np.arange(230) < 200
    covered = []
    for _ in range(500):
        rates, low, high = band(truth, random.normal(1.5 * truth))
        recalls = norm.sf(norm.isf(rates) - 1.5)
        covered.append((low <= recalls) & (recalls <= high))
    assert np.mean(covered, 0).min() >= 0.93
