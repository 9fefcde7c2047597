"""How many cases would settle a difference between two models four times in five."""

from dataclasses import replace
from math import inf, nan, sqrt

import numpy as np
import pytest
from scipy import stats
from scipy.optimize import brentq

import fourfold as ff
from fourfold import Estimate
from fourfold._intervals.estimate import Settings
from fourfold._intervals.model import Model
from fourfold._intervals.sample_size import cases_needed
from fourfold._metrics.statistic import COST, Statistic

from .asking import evaluated
from .textbook import SIDES, Z

Z_OF_POWER = stats.norm.ppf(0.8)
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


def size_by_students_t(half_width, margin, cases=16):
    """The size for 80% power, if t² - z² falls in proportion to the size."""
    t = stats.t.ppf(0.975, cases - 1)

    def shortfall(growth):
        critical_value = sqrt(Z**2 + (t**2 - Z**2) / growth)
        return (critical_value + Z_OF_POWER) * half_width / t / sqrt(growth) - margin

    return cases * brentq(shortfall, 1, 1e6)


def is_rounded_up(size, exact):
    """Whether a size is the exact one, rounded up to two digits."""
    return exact <= size < 1.1 * exact + 1


@pytest.mark.parametrize(
    ("bound", "half_width", "margin"),
    [(0, 0.25, 0.125), (0.25, 0.375, 0.125), (-0.125, 0.25, 0.25)],
)
def test_more_groups_also_bring_students_t_down(bound, half_width, margin):
    size = needed(OPEN, bound, models(group=np.arange(16)))
    assert is_rounded_up(size, size_by_students_t(half_width, margin))


@pytest.mark.parametrize(
    ("fixed", "broken", "n", "bound"),
    [(1, 1, 50, -0.01), (3, 1, 50, 0), (30, 26, 200, 0), (12, 20, 300, 0), (5, 6, 100, -0.04)],
)
def test_four_samples_in_five_of_that_size_leave_out_the_bound(fixed, broken, n, bound):
    change = Estimate((fixed - broken) / n, *bonett_and_price(fixed, broken, n), "mcnemar")
    size = needed(change, bound, models(fixed, broken, n))
    shares = np.array([fixed, broken, n - fixed - broken]) / n
    samples = np.random.default_rng(0).multinomial(size, shares, 4000)
    low, high = np.array([bonett_and_price(up, down, size) for up, down, _ in samples]).T
    power = np.mean(low > bound if change.value > bound else high < bound)
    assert 0.78 < power < 0.85


def test_a_large_sample_needs_the_textbook_size():
    fixed, broken, n = 1030, 1000, 20_000
    change = Estimate((fixed - broken) / n, *bonett_and_price(fixed, broken, n), "mcnemar")
    variance = (fixed + broken) / n - change.value**2
    textbook = (Z + Z_OF_POWER) ** 2 * variance / change.value**2
    assert is_rounded_up(needed(change, 0, models(fixed, broken, n)), textbook)


def test_models_that_always_agree_need_no_allowance_for_a_difference_that_moves():
    change = Estimate(0, *bonett_and_price(0, 0, 200), "mcnemar")
    just_enough = Z * sqrt(2) / 0.005  # at which the half-width is the margin
    assert just_enough < needed(change, -0.005, models(0, 0, 200)) < 1.15 * just_enough


@pytest.mark.parametrize("refitted", [0, 1])
def test_a_fitted_threshold_is_not_tried_on_repeated_rows(refitted):
    pair = models(0, 0)
    pair[refitted] = replace(pair[refitted], refit=object())
    assert is_rounded_up(needed(Estimate(0, -1, 1, "any"), 0.5, pair), size_by_students_t(1, 0.5))


def test_more_cases_settle_which_costs_less_but_not_by_what_amount():
    assert is_rounded_up(needed(OPEN, 0, models(), COST), size_by_students_t(0.25, 0.125))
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
    assert is_rounded_up(needed(change, 0, models(), flagged), size_by_students_t(2, 1))


def test_positives_that_all_lie_in_one_group_give_no_size():
    random = np.random.default_rng(0)
    truth = np.arange(400) < 120
    scores = tuple(random.normal(gap * truth) for gap in (2, 3))
    group = np.where(truth, 99, np.arange(400) % 25)
    (pair,) = ff.compare(truth, y_score=scores, threshold=1, group=group).to_dict()["ranking"][
        "pairs"
    ]
    assert "cases_needed" not in pair
