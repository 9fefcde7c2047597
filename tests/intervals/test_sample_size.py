"""How many cases would settle a difference between two models."""

from dataclasses import replace
from math import inf, log, nan, sqrt

import numpy as np
import pytest

from fourfold import Estimate
from fourfold._intervals.estimate import Settings
from fourfold._intervals.model import Model
from fourfold._intervals.sample_size import cases_needed
from fourfold._metrics.statistic import COST, Statistic

from .asking import evaluated
from .textbook import SIDES, Z

ACCURACY = Statistic.named("accuracy")
OPEN = Estimate(0.125, -0.125, 0.5, "any")  # 0 lies half way to its lower end


def models(fixed=3, broken=1, n=16, **given):
    rows = np.arange(n)
    truth, mistakes = rows % 2, (rows < fixed, rows >= n - broken)
    return [Model(evaluated(truth, truth ^ wrong, **given)) for wrong in mistakes]


def needed(change, bound, pair, statistic=ACCURACY):
    return cases_needed(statistic, *pair, change, bound, Settings())


def bonett_and_price(fixed, broken, n):
    up, down = (fixed + 1) / (n + 2), (broken + 1) / (n + 2)
    return up - down + SIDES * Z * sqrt((up + down - (up - down) ** 2) / (n + 2))


@pytest.mark.parametrize(
    ("bound", "cases"),
    [(0, 64), (0.25, 150), (-0.0625, 29)],  # 16 times 2², 3² and (4/3)², rounded up
)
def test_an_interval_of_groups_narrows_with_the_root_of_the_cases(bound, cases):
    assert needed(OPEN, bound, models(group=np.arange(16))) == cases


@pytest.mark.parametrize(
    ("fixed", "broken", "n", "bound"),
    [(0, 0, 50, -0.01), (1, 1, 50, 0.01), (3, 1, 50, 0), (30, 26, 200, 0), (2, 4, 100, 0)],
)
def test_the_interval_just_leaves_out_the_bound_at_about_that_size(fixed, broken, n, bound):
    def is_open(size):
        low, high = bonett_and_price(fixed * size / n, broken * size / n, size)
        return low <= bound <= high

    change = Estimate((fixed - broken) / n, *bonett_and_price(fixed, broken, n), "mcnemar")
    size = needed(change, bound, models(fixed, broken, n))
    assert is_open(0.8 * size)
    assert not is_open(1.25 * size)


def test_the_pace_of_narrowing_is_measured_past_the_size_that_the_root_would_need():
    # The bound is half way to the end, so the root would need 4 times the cases.
    reach, later = bonett_and_price(0, 0, 4)[1], bonett_and_price(0, 0, 5 * 4)[1]
    expected = 4 * 2 ** (log(5) / log(reach / later))
    found = needed(Estimate(0, -reach, reach, "mcnemar"), reach / 2, models(0, 0, 4))
    assert found - 1 < expected <= found


def test_an_interval_that_just_touches_the_bound_needs_one_more_case():
    assert needed(OPEN, OPEN.low, models()) == 17


def test_an_interval_narrows_at_most_in_proportion_to_the_cases():
    assert needed(Estimate(0, -1, 1, "any"), 0.5, models(0, 0, 16)) == 32


def test_an_interval_narrows_at_least_with_the_root_of_the_cases():
    assert needed(Estimate(0, -0.25, 0.25, "any"), 0.125, models(8, 8, 16)) == 64


@pytest.mark.parametrize("refitted", [0, 1])
def test_a_fitted_threshold_is_not_tried_on_repeated_rows(refitted):
    pair = models(0, 0)
    pair[refitted] = replace(pair[refitted], refit=object())
    assert needed(Estimate(0, -1, 1, "any"), 0.5, pair) == 64


def test_more_cases_settle_which_costs_less_but_not_by_what_amount():
    assert needed(OPEN, 0, models(), COST) == 64
    assert needed(OPEN, 0.25, models(), COST) is None


def test_more_cases_do_not_settle_a_comparison_of_folds():
    assert needed(OPEN, 0, models(fold=np.arange(16) // 4)) is None


@pytest.mark.parametrize(
    ("change", "bound"),
    [
        pytest.param(OPEN, -0.25, id="settled already"),
        pytest.param(OPEN, 0.125, id="on the bound"),
        pytest.param(Estimate(1e-13, -1e-13, 1e-12, "any"), 0, id="on it but for rounding"),
        pytest.param(OPEN, 0.125 - 5e-7, id="over a trillion cases"),
        pytest.param(replace(OPEN, low=-inf), 0, id="no end"),
        pytest.param(Estimate(nan, nan, nan, "none"), 0, id="undefined"),
    ],
)
def test_no_size_is_given_where_none_would_help(change, bound):
    assert needed(change, bound, models()) is None


def test_a_number_of_cases_grows_with_them_so_only_its_sign_can_be_settled():
    flagged, change = Statistic.named("flagged"), Estimate(1, -1, 4, "any")
    assert needed(change, 0.5, models(), flagged) is None
    assert needed(change, 0, models(), flagged) == 16 * 2**2
