"""A total cost gets Fay and Feuer's gamma interval."""

import numpy as np
import pytest
from scipy.stats import gamma

from fourfold._intervals.estimate import Settings
from fourfold._intervals.totals import of_total

from .asking import assert_interval, evaluated
from .textbook import Z, delta_reach

COSTS = np.repeat([0.0, 1, 10], [28, 9, 3])


def total(costs, within, **given):
    rows = evaluated(*[np.arange(len(costs)) % 2] * 2, **given).cases
    return of_total(costs.sum(), costs, rows, within, Settings())


def quantile(chance, mean, variance):
    return gamma.ppf(chance, mean**2 / variance, scale=variance / mean)


def fay_and_feuer(costs, largest, group=None):
    """The upper end has half a case more of the largest cost, in its mean and in its variance."""
    variance = (delta_reach(costs - costs.mean(), group=group) / Z) ** 2
    high = quantile(0.975, costs.sum() + largest / 2, variance + largest**2 / 2)
    return np.array([quantile(0.025, costs.sum(), variance), high])


@pytest.mark.parametrize("costs", [COSTS, np.repeat([0.0, 16], 20)])
def test_the_upper_end_allows_for_a_cost_that_was_not_seen(costs):
    assert_interval(total(costs, (0, 16)), fay_and_feuer(costs, 16), "gamma")


def test_a_price_that_every_case_pays_only_moves_the_interval():
    assert_interval(total(COSTS + 5, (5, 21)), 200 + fay_and_feuer(COSTS, 16), "gamma")


def test_a_total_near_the_top_of_its_range_leans_downwards():
    assert_interval(total(16 - COSTS, (0, 16)), 640 - fay_and_feuer(COSTS, 16)[::-1], "gamma")


def test_with_groups_the_unseen_cost_is_that_of_a_whole_group():
    group = np.arange(40) // 2
    expected = fay_and_feuer(COSTS, 2 * 16, group)
    assert_interval(total(COSTS, (0, 16), group=group), expected, "group-gamma")


def test_no_cost_so_far_leaves_room_for_some():
    assert_interval(total(np.zeros(40), (0, 16)), (0, quantile(0.975, 8, 128)), "gamma")


def test_equal_costs_within_the_range_leave_room_on_both_sides():
    # Of 640 at the most, 160 are paid and 480 are spared.
    expected = 640 - quantile(0.975, 480 + 8, 128), quantile(0.975, 160 + 8, 128)
    assert_interval(total(np.full(40, 4.0), (0, 16)), expected, "gamma")


def test_a_total_keeps_within_what_its_cases_could_cost():
    assert_interval(total(np.array([4.0, 4.0]), (3, 5)), (6, 10), "gamma")
    assert_interval(total(np.array([4.0, 4.0]), (4, 4)), (8, 8), "gamma")
