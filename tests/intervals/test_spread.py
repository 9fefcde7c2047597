"""From the sums of the powers of the cases' influence to a standard error and an interval."""

from math import inf, sqrt

import numpy as np
import pytest
from scipy.stats import ttest_1samp

from fourfold._data.variance import Variance
from fourfold._intervals.estimate import Settings
from fourfold._intervals.spread import Spread

from .asking import assert_interval, ends
from .textbook import SIDES, in_log_odds, t_value, wilson


def from_moments(second, fourth, size, deciding=inf):
    return Spread(Variance.from_moments(second, fourth, size), deciding)


SPREAD = from_moments(second=4, fourth=2, size=20)  # as if 8 of 20 cases made it up
REACH = t_value(8) * sqrt(4 / 19 / 20)
STILL = from_moments(second=0, fourth=0, size=20)


@pytest.mark.parametrize("values", [[1, 4], [1, 4, 9], [1, 4, 9, 2, 2], [0, 1] * 6])
def test_few_or_even_cases_get_students_interval_of_a_mean(values):
    gaps = values - np.mean(values)
    spread = from_moments(np.sum(gaps**2), np.sum(gaps**4), len(values))
    found = spread.estimate(np.mean(values), (-inf, inf), Settings(level=0.9))
    assert_interval(found, ttest_1samp(values, 0).confidence_interval(0.9), "delta")


@pytest.mark.parametrize(
    ("spread", "freedom"),
    [
        (SPREAD, 8),
        (from_moments(4, 2, 20, deciding=7), 6),
        (from_moments(4, 2, 6), 5),
        (from_moments(4, 16, 20), 4),
        (STILL, 4),
    ],
)
def test_the_freedom_is_that_of_the_fewest_cases_that_decide_but_at_least_four(spread, freedom):
    assert spread.degrees_of_freedom == freedom


def test_without_two_cases_there_is_no_standard_error():
    assert (
        from_moments(4, 2, 1.9).variance.standard_error
        == from_moments(4, 2, 1).half_width(Settings())
        == 0
    )


def test_no_move_at_all_counts_as_one_case():
    assert STILL.variance.effective_terms == 1


def test_a_range_with_two_ends_is_taken_in_log_odds():
    assert_interval(SPREAD.estimate(0.3, (0, 1), Settings()), in_log_odds(0.3, REACH), "delta")
    expected = 4 * in_log_odds(0.4, REACH / 4) - 1
    assert_interval(SPREAD.estimate(0.6, (-1, 3), Settings()), expected, "delta")


def test_a_range_with_one_end_is_taken_in_logarithms():
    expected = 2.5 * np.exp(SIDES * REACH / 2.5)
    assert_interval(SPREAD.estimate(2.5, (0, inf), Settings()), expected, "delta")


def test_a_tiny_value_with_a_large_error_may_be_anything():
    assert_interval(SPREAD.estimate(1e-9, (0, 1), Settings()), (0, 1), "delta")


def test_a_tiny_value_with_a_tiny_error_keeps_its_digits():
    tiny = from_moments(second=4e-30, fourth=2e-60, size=20).estimate(2.5e-15, (0, inf), Settings())
    assert np.divide(ends(tiny), 1e-15) == pytest.approx(2.5 * np.exp(SIDES * REACH / 2.5))


@pytest.mark.parametrize(
    ("spread", "value"),
    [(STILL, 0.3), (from_moments(1e-30, 1e-61, 20), 0.3), (SPREAD, 0), (SPREAD, 1)],
)
def test_a_value_that_nothing_moves_or_that_is_at_an_end_counts_as_a_share(spread, value):
    assert_interval(spread.estimate(value, (0, 1), Settings()), wilson(value, 20), "wilson")


def test_a_value_that_nothing_moves_may_be_anything_in_an_open_range():
    assert_interval(STILL.estimate(2, (0, inf), Settings()), (0, inf), "none")
    assert_interval(STILL.estimate(2, (-inf, inf), Settings()), (-inf, inf), "delta")
