"""The intervals of total costs, against Poisson limits, worked examples and simulated samples."""

import math

import numpy as np
import pytest
from scipy.optimize import brentq
from scipy.stats import norm, poisson

import fourfold as ff
from fourfold._input.load import load_predictions
from fourfold._intervals.estimate import Settings
from fourfold._intervals.totals import difference_in_totals
from fourfold._options import Options
from fourfold._report.analysis import Analysis

from .asking import ends
from .textbook import Z, at_prevalence, kish, mean, moves, standard_error

THREE = -math.log(0.05)
"""The most that a count of 0 leaves possible."""


def priced(truth, flagged, **given):
    options = Options.read({"y_true": truth, "y_pred": flagged, **given})
    return Analysis.from_predictions(load_predictions(options), options).pricing


def total(truth, flagged, level=0.95, **given):
    return priced(truth, flagged, **given).estimate(Settings(level=level))


def of_counts(tp, fn, fp, tn, **given):
    counts = [tp, fn, fp, tn]
    return total(np.repeat([1, 1, 0, 0], counts), np.repeat([1, 0, 1, 0], counts), **given)


def mid_p(count, tail=0.025):
    """The mid-P limits of a Poisson count."""

    def below(rate):
        return poisson.cdf(count - 1, rate) + poisson.pmf(count, rate) / 2

    low = brentq(lambda rate: below(rate) - 1 + tail, 0, count) if count else 0
    return np.array([low, brentq(lambda rate: below(rate) - tail, count, 2 * count + 20)])


def score_ends(value, moved, down, up, size=None):
    """The ends from each case's part in the total, and the moves of an unseen case."""
    squared_half_width = (Z * standard_error(moved, size or len(moved))) ** 2
    slope = THREE * np.sum(moved**3) / np.sum(moved**2)
    below, above = np.sort(np.roots([1, -slope, -squared_half_width]))
    room_below = max((THREE * down) ** 2 - max(-slope, 0) ** 2, 0)
    room_above = max((THREE * up) ** 2 - max(slope, 0) ** 2, 0)
    return value - math.sqrt(below**2 + room_below), value + math.sqrt(above**2 + room_above)


@pytest.mark.parametrize("level", [0.9, 0.95])
@pytest.mark.parametrize("misses", [0, 1, 2, 5, 30])
def test_rare_errors_of_one_price_have_nearly_the_mid_p_limits_of_their_count(misses, level):
    found = of_counts(20_000, misses, 0, 10, cost_fn=7, cost_fp=0, level=level)
    assert found.method == "poisson"
    assert ends(found) == pytest.approx(7 * mid_p(misses, (1 - level) / 2), abs=7 * 0.2)


def test_cheap_errors_do_not_hide_that_a_costly_one_may_be_lacking():
    paid = np.repeat([0, 1, 0], [20, 100, 880])
    expected = score_ends(100, paid - 0.1, down=0.1, up=49.9)
    assert ends(of_counts(20, 0, 100, 880, cost_fn=50, cost_fp=1)) == pytest.approx(expected)


def test_nearly_all_wrong_mirrors_nearly_all_right():
    few = of_counts(97, 3, 3, 97, cost_fn=2, cost_fp=2)
    most = of_counts(3, 97, 97, 3, cost_fn=2, cost_fp=2)
    assert ends(most) == pytest.approx((400 - few.high, 400 - few.low))


def test_a_total_keeps_within_what_its_cases_could_cost():
    assert ends(of_counts(1, 0, 0, 1, cost_fn=5, cost_fp=1)) == (0, 10)


def test_a_cost_matrix_gives_what_its_two_prices_do_and_a_fee_only_moves_that():
    by_prices = of_counts(40, 6, 20, 300, cost_fn=9, cost_fp=1)
    truth, flagged = np.repeat([[1, 1, 0, 0], [1, 0, 1, 0]], [40, 6, 20, 300], axis=1)
    matrix = {0: {0: 5, 1: 6}, 1: {0: 14, 1: 5}}
    by_matrix = ff.evaluate(truth, flagged, cost_matrix=matrix).metrics["cost"]
    assert ends(by_matrix) == pytest.approx(np.add(ends(by_prices), 5 * 366))


def test_the_costs_of_caught_cases_tell_what_a_miss_would_cost():
    costs = np.repeat([10.0, 100], [18, 2])
    found = total(np.ones(20, int), np.ones(20, int), cost_fn=costs, cost_fp=0)
    assert ends(found) == pytest.approx((0, THREE * np.sum(costs**3) / np.sum(costs**2)))


@pytest.mark.parametrize("scale_of_negatives", [1, 1000])
def test_a_small_class_borrows_the_tail_of_all_the_costs_but_not_their_scale(scale_of_negatives):
    truth = np.arange(1002) < 2
    costs = np.r_[10, 10, scale_of_negatives * np.repeat([1.0, 100], 500)]
    borrowed = costs * 10 / np.exp(np.log(costs).mean())
    unseen = (200 + 5 * np.mean(borrowed**2)) / (20 + 5 * borrowed.mean())
    assert 90 < unseen < 100
    assert total(truth, truth, cost_fn=costs, cost_fp=0).high == pytest.approx(THREE * unseen)


def test_without_a_positive_a_miss_would_cost_as_the_other_rows_do():
    found = total([0] * 4, [0] * 4, cost_fn=[0, 0, 1, 3], cost_fp=0)
    assert found.high == pytest.approx(THREE * 10 / 4)


@pytest.mark.parametrize(("weights", "miss"), [([1, 1, 50], 50), ([1, 50, 50], 1)])
def test_an_unseen_miss_weighs_as_the_way_of_sampling_implies(weights, miss):
    given = {"count": [100, 20, 200], "sample_weight": weights, "cost_fn": 7, "cost_fp": 0}
    assert total([1, 0, 0], [1, 1, 0], **given).high == pytest.approx(THREE * 7 * miss)


def test_at_a_prevalence_each_class_moves_the_total_by_its_new_weight():
    truth, flagged = np.repeat([[1, 1, 0, 0], [1, 0, 1, 0]], [45, 5, 2, 48], axis=1)
    paid = np.where(truth, 20, 1) * (truth != flagged)

    def cost(weights):
        return 100 * mean(paid, at_prevalence(0.02, truth == 1, weights))

    # A positive weighs 0.04 and costs 2 on average. A negative weighs 1.96 and costs 0.04.
    size = kish(np.repeat([0.04, 1.96], 50))
    expected = score_ends(cost(np.ones(100)), moves(cost, np.ones(100)), 0.08, 1.96 * 0.96, size)
    found = total(truth, flagged, cost_fn=20, cost_fp=1, prevalence=0.02)
    assert ends(found) == pytest.approx(expected)


def test_with_no_error_the_unseen_ones_may_come_in_whole_groups():
    found = of_counts(200, 0, 0, 200, cost_fn=7, cost_fp=1, group=np.arange(400) % 50)
    assert (found.high, found.method) == (pytest.approx(THREE * 7 * 4), "group-poisson")


def test_errors_that_are_spread_over_large_groups_count_nearly_as_single_ones():
    random = np.random.default_rng(0)
    truth = np.arange(5000) % 2
    flagged = truth ^ (random.random(5000) < 0.02)
    single = total(truth, flagged, cost_fn=3, cost_fp=1)
    grouped = total(truth, flagged, cost_fn=3, cost_fp=1, group=np.arange(5000) // 100)
    assert np.ptp(ends(grouped)) == pytest.approx(np.ptp(ends(single)), rel=0.25)


@pytest.mark.parametrize(("cost_unit", "weight_unit"), [(1e-150, 1), (1e150, 1), (1, 1e-200)])
def test_neither_merging_rows_nor_a_scale_changes_the_interval(cost_unit, weight_unit):
    random = np.random.default_rng(0)
    truth, flagged = random.integers(0, 2, (2, 200))
    costs = random.choice([1.0, 5, 40], 200)
    weights = random.lognormal(size=200)
    by_row = total(truth, flagged, cost_fn=costs, cost_fp=1, sample_weight=weights, id=range(200))
    scaled = {"cost_fn": costs * cost_unit, "cost_fp": cost_unit}
    merged = total(truth, flagged, **scaled, sample_weight=weights * weight_unit)
    assert np.divide(ends(merged), cost_unit * weight_unit) == pytest.approx(ends(by_row))


@pytest.mark.slow
@pytest.mark.parametrize("spread", [1, 2])
def test_costs_with_a_heavy_tail_are_covered(spread):
    random = np.random.default_rng(spread)
    expected = 1000 * (0.05 * norm.cdf(-1) * np.exp(3 + spread**2 / 2) + 0.95 * norm.sf(1))
    covered = []
    for _ in range(400):
        truth = random.random(1000) < 0.05
        costs = random.lognormal(3, spread, 1000)
        found = total(truth, random.normal(2 * truth) > 1, cost_fn=costs, cost_fp=1)
        covered.append(found.low <= expected <= found.high)
    assert np.mean(covered) >= 0.93


def difference(truth, first, second, level=0.95, **given):
    a, b = (priced(truth, flagged, id=range(len(truth)), **given) for flagged in (first, second))
    totals = a.value, b.value
    return difference_in_totals(totals, a.priced_cases, b.priced_cases, Settings(level=level))


TRUTH = np.arange(400) < 100
FIRST = (np.arange(400) >= 20) & (np.arange(400) < 110)
SECOND = (np.arange(400) >= 5) & (np.arange(400) < 130)
"""It catches 15 more positives than `FIRST`, at 20 more false alarms."""


def test_a_difference_rests_on_the_cases_that_the_models_answer_differently():
    changes = np.repeat([-8, 1, 0], [15, 20, 365])
    low, high = score_ends(-100, changes + 0.25, down=7.75, up=8.25)
    normal_high = -100 + Z * standard_error(changes + 0.25, 400)
    assert high < normal_high  # which the skew does not narrow
    expected = low, normal_high
    found = difference(TRUTH, FIRST, SECOND, cost_fn=8, cost_fp=1)
    assert (ends(found.change), found.change.method) == (pytest.approx(expected), "paired-poisson")
    swapped = difference(TRUTH, SECOND, FIRST, cost_fn=8, cost_fp=1)
    assert ends(swapped.mirrored().change) == pytest.approx(expected)
    assert swapped.p_value == pytest.approx(found.p_value)


def test_the_p_value_is_where_the_interval_reaches_zero():
    p_value = difference(TRUTH, FIRST, SECOND, cost_fn=8, cost_fp=1).p_value
    at_that_level = difference(TRUTH, FIRST, SECOND, 1 - p_value, cost_fn=8, cost_fp=1)
    assert at_that_level.change.high == pytest.approx(0, abs=1e-6)


def test_models_that_agree_may_yet_differ_in_a_few_costly_cases():
    found = difference(TRUTH, FIRST, FIRST, cost_fn=8, cost_fp=1)
    assert (*ends(found.change), found.p_value) == pytest.approx((-8 * THREE, 8 * THREE, 1))


@pytest.mark.parametrize(("miss", "is_clear"), [(2, True), (100, False)])
def test_fewer_false_alarms_win_unless_an_unseen_miss_would_cost_more(miss, is_clear):
    found = difference(TRUTH, np.arange(400) < 140, TRUTH, cost_fn=miss, cost_fp=1)
    assert found.is_clear(Settings()) == is_clear


def test_a_p_value_too_small_to_work_out_is_a_bound():
    found = difference(TRUTH, ~TRUTH, TRUTH, cost_fn=1, cost_fp=1)
    assert (found.p_value, found.is_p_bound) == (1e-15, True)
