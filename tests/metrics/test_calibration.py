"""Fits to probabilities, and the early part of the ROC curve, on a few scores."""

from math import isclose, isnan, log

import numpy as np
import pytest
from scipy.optimize import brentq
from scipy.special import expit, logit
from sklearn.isotonic import IsotonicRegression
from sklearn.metrics import roc_auc_score
from strategies import close_to

from fourfold._metrics import calibration
from fourfold._metrics.catalog import METRICS
from fourfold._metrics.scores import ScoreCounts, binary_log_loss
from fourfold._metrics.statistic import Statistic


def counts(scores, positives, negatives):
    """ScoreCounts from lists of descending scores and each class's weight at them."""
    return ScoreCounts(*map(np.array, (scores, positives, negatives)))


def value(name, steps):
    """A named metric's value for the counts at each score."""
    return Statistic.named(name).metric.compute(steps)


def rows_of(steps):
    """The truth, the score and the weight of a row for each class at each score."""
    truth = np.repeat([1, 0], len(steps.scores))
    return truth, np.tile(steps.scores, 2), np.append(steps.positives, steps.negatives)


# The shares of positives are 3/4, then 1/3, 1/2 and 4/5, which pool to 3/5, and then 0 and 1/4.
UNEVEN = counts([0.9, 0.7, 0.6, 0.5, 0.3, 0.1], [3, 1, 1, 4, 0, 1], [1, 2, 1, 1, 2, 3])


def test_the_isotonic_curve_has_a_corner_at_each_end_of_a_step():
    scores, fitted = calibration.isotonic_fit(UNEVEN)
    assert scores.tolist() == [0.1, 0.3, 0.5, 0.7, 0.9]
    assert fitted == close_to([1 / 6, 1 / 6, 3 / 5, 3 / 5, 3 / 4])


def test_a_first_step_of_several_scores_has_both_its_corners():
    scores, fitted = calibration.isotonic_fit(counts([0.9, 0.7, 0.5], [1, 1, 0], [1, 0, 1]))
    assert (scores.tolist(), fitted) == ([0.5, 0.7, 0.9], close_to([0, 2 / 3, 2 / 3]))


def test_noise_gains_twice_the_variance_of_each_step():
    noise = Statistic.named("brier_miscalibration").metric.bias_times_size
    assert noise(UNEVEN) == close_to(2 * (3 / 16 + 6 / 25 + 5 / 36))


@pytest.mark.parametrize("scale", [1, 1e-305, 1e305])
@pytest.mark.parametrize("dtype", ["float64", "float16"])
def test_the_parts_of_the_brier_score_agree_with_scikit_learn(scale, dtype):
    steps = counts(UNEVEN.scores.astype(dtype), UNEVEN.positives * scale, UNEVEN.negatives * scale)
    truth, _, weight = rows_of(UNEVEN)
    score = rows_of(steps)[1].astype(float)
    fitted = IsotonicRegression().fit(score, truth, weight).predict(score)
    given, best, flat = (np.average((p - truth) ** 2, weights=weight) for p in (score, fitted, 0.5))
    assert value("brier_miscalibration", steps) == close_to(given - best)
    assert value("brier_discrimination", steps) == close_to(flat - best)


@pytest.mark.parametrize("scores", [(0.8, 0.3), (0.51, 0.5), (1 - 1e-6, 1e-6), (1e-7, 1e-9)])
@pytest.mark.parametrize("positives", [(6, 1), (1, 6), (500, 3)])
def test_a_line_through_two_scores_meets_both_shares(scores, positives):
    steps = counts(scores, positives, (2, 5))
    shares = np.divide(positives, np.add(positives, (2, 5)))
    slope = np.diff(logit(shares)) / np.diff(logit(scores))
    assert value("calibration_slope", steps) == pytest.approx(slope.item(), rel=1e-9)


@pytest.mark.parametrize("scores", [(0.8, 0.3), (0.999, 0.99), (1e-7, 1e-9), (0.9999, 0.01)])
@pytest.mark.parametrize(("positives", "negatives"), [((6, 1), (2, 5)), ((3, 0), (0, 1))])
def test_the_intercept_makes_the_promised_positives_come_true(scores, positives, negatives):
    def excess(intercept):
        return np.add(positives, negatives) @ expit(logit(scores) + intercept) - sum(positives)

    actual = value("calibration_intercept", counts(scores, positives, negatives))
    assert actual == pytest.approx(brentq(excess, -40, 40), rel=1e-9)


@pytest.mark.parametrize("name", ["calibration_slope", "calibration_intercept"])
@pytest.mark.parametrize(
    "steps",
    [
        counts([1, 0.5, 0.2], [1, 1, 1], [1, 1, 1]),
        counts([0.7, 0.5, 0], [1, 1, 1], [1, 1, 1]),
        counts([0.7, 0.5], [1, 1], [0, 0]),
        counts([0.7, 0.5], [0, 0], [1, 1]),
    ],
)
def test_a_line_needs_both_classes_and_a_logit_of_every_score(name, steps):
    assert isnan(value(name, steps))


@pytest.mark.parametrize(
    ("first", "second", "are_apart"),
    [
        ([1, 1, 0, 0], [0, 0, 1, 1], True),
        ([1, 1, 1, 0], [0, 0, 1, 1], True),
        ([1, 0, 0, 0], [1, 0, 1, 1], True),
        ([1, 0, 1, 0], [0, 1, 0, 1], False),
        ([1, 1, 0, 1], [0, 1, 1, 0], False),
    ],
)
def test_a_slope_needs_classes_that_overlap_in_more_than_a_tie(first, second, are_apart):
    for sides in ((first, second), (second, first)):
        steps = counts([0.8, 0.6, 0.4, 0.2], *sides)
        assert isnan(value("calibration_slope", steps)) == are_apart


@pytest.mark.parametrize("dtype", ["float64", "float16"])
def test_sorted_scores_are_cut_into_bins_that_are_closed_on_the_right(dtype):
    ascending = np.array([0, 0.2, 0.2, 0.3, 0.8, 0.9, 1], dtype)
    assert calibration.bin_bounds(ascending, 5) == [0, 3, 4, 4, 5, 7]


def test_each_case_is_surprised_by_its_own_outcome():
    actual = binary_log_loss(np.array([0.25, 0.25]), np.array([True, False]))
    assert actual == close_to([log(4), log(4 / 3)])


@pytest.mark.parametrize("rate", [0.05, 0.1, 0.35, 0.7, 1])
def test_a_partial_area_agrees_with_scikit_learn(rate):
    truth, score, weight = rows_of(UNEVEN)
    expected = roc_auc_score(truth, score, sample_weight=weight, max_fpr=rate)
    assert value(f"partial_auc_{rate}", UNEVEN) == close_to(expected)


@pytest.mark.parametrize(("rate", "caught"), [(0, 0), (0.1, 3), (0.29, 3), (0.3, 4), (1, 10)])
@pytest.mark.parametrize("unit", [1, 0.1])
def test_recall_at_a_rate_is_that_of_the_last_threshold_within_it(rate, caught, unit):
    steps = counts(UNEVEN.scores, UNEVEN.positives * unit, UNEVEN.negatives * unit)
    assert value(f"recall_at_fpr_{rate}", steps) == close_to(caught / 10)


@pytest.mark.parametrize("rate", [0.01, 0.07, 0.3, 0.9])
def test_rounding_never_takes_a_partial_area_past_one(rate):
    for positives in np.random.default_rng(0).random((10, 3)):
        perfect = counts([4, 3, 2, 1], [*positives, 0], [0, 0, 0, 1])
        assert 1 - 1e-12 < value(f"partial_auc_{rate}", perfect) <= 1


def test_a_rate_of_zero_allows_the_positives_above_every_negative():
    assert value("recall_at_fpr_0", counts([2, 1], [1, 3], [0, 5])) == 1 / 4


def test_each_resample_has_its_own_early_curve():
    """They are perfect, tied at the top, without negatives and without positives."""
    steps = counts([2, 1], [[2, 1, 1, 0], [0, 1, 1, 0]], [[0, 1, 0, 1], [3, 1, 0, 1]])
    assert value("recall_at_fpr_0.5", steps) == close_to([1, 1 / 2, None, None])
    assert value("partial_auc_0.5", steps) == close_to([1, 1 / 2, None, None])


def test_the_observed_positives_are_set_against_the_promised_ones():
    assert value("observed_expected", counts([0.5, 0.25], [1, 0], [3, 4])) == close_to(1 / 3)


@pytest.mark.parametrize(
    "metric", [m for m in METRICS if getattr(m, "influence", None)], ids=lambda m: m.name
)
def test_an_influence_is_the_slope_of_its_metric(metric):
    random = np.random.default_rng(0)
    scores = np.linspace(0.95, 0.05, 12)
    sides = random.uniform(1, 9, (2, 12))
    sides[0] *= scores
    value = float(metric.compute(ScoreCounts(scores, *sides)))
    influence = metric.influence(ScoreCounts(scores, *sides), value)
    for side, place in np.ndindex(2, 12):
        more = sides.copy()
        more[side, place] += 1e-6
        slope = (float(metric.compute(ScoreCounts(scores, *more))) - value) / 1e-6
        assert isclose(influence[side][place], slope, abs_tol=1e-6), (side, place)
