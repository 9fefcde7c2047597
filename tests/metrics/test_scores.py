"""Metrics of probabilities and of rankings, against their definitions."""

from fractions import Fraction
from math import inf, isnan, log

import numpy as np
import oracle
import pytest
from strategies import close_to

import fourfold as ff
from fourfold._metrics import calibration
from fourfold._metrics import scores as of_scores

sweep_of = ff.Sweep.from_scores
TRUTH = [1, 0, 1, 1, 0, 0, 1]
SCORES = [0.95, 0.92, 0.7, 0.7, 0.7, 0.1, 0.05]
WEIGHTS = pytest.mark.parametrize(
    "weights", [None, [3, 1, 2, 1, 4, 2, 1], [0.5, 2, 0.25] * 2 + [1]]
)
TYPES = pytest.mark.parametrize("dtype", ["float64", "float32", "float16"])


def rows_of(scores, weights):
    """The oracle's cases, as (truth, score, weight), for `TRUTH` with these scores."""
    return list(zip(TRUTH, scores.tolist(), weights or [1] * len(TRUTH), strict=True))


@WEIGHTS
@TYPES
def test_a_loss_is_a_weighted_mean_in_double_precision(dtype, weights):
    scores = np.array(SCORES, dtype)
    sweep = sweep_of(TRUTH, scores, sample_weight=weights)
    rows = rows_of(scores, weights)
    total = sum(weight for _, _, weight in rows)
    brier = sum(weight * (p - true) ** 2 for true, p, weight in rows)
    surprise = sum(-weight * log(p if true else 1 - p) for true, p, weight in rows)
    assert sweep.metric("brier") == close_to(brier / total)
    assert sweep.metric("log_loss") == close_to(surprise / total)


@WEIGHTS
@TYPES
@pytest.mark.parametrize(
    ("name", "bins"),
    [
        ("ece", [[0, 1], [2, 3, 4], [5, 6]]),
        ("ece_2", [[0, 1, 2, 3, 4], [5, 6]]),
        ("ece_20", [[0, 1], [2, 3, 4], [5], [6]]),
    ],
)
def test_calibration_error_adds_the_gaps_of_the_bins(dtype, weights, name, bins):
    scores = np.array(SCORES, dtype)
    rows = rows_of(scores, weights)
    gaps = [weight * (p - true) for true, p, weight in rows]
    expected = sum(abs(sum(gaps[row] for row in each)) for each in bins) / sum(r[2] for r in rows)
    assert sweep_of(TRUTH, scores, sample_weight=weights).metric(name) == close_to(expected)


@TYPES
def test_a_score_on_an_edge_belongs_to_the_bin_below(dtype):
    tenths = (np.arange(11) / 10).astype(dtype)
    assert calibration.bin_of(tenths, 10).tolist() == [0, *range(10)]
    assert calibration.bin_of(np.nextafter(tenths[:-1], tenths[1:]), 10).tolist() == [*range(10)]


def test_whole_scores_fall_in_the_outer_bins():
    assert calibration.bin_of(np.array([0, 1]), 10).tolist() == [0, 9]


def test_certainty_costs_nothing_when_right_and_everything_when_wrong():
    assert repr(sweep_of([0, 1], [0.0, 1.0]).metric("log_loss")) == "0.0"
    assert sweep_of([1, 1], [0.0, 1.0]).metric("log_loss") == inf
    assert sweep_of([0, 0], [0.0, 1.0]).metric("log_loss") == inf


def test_a_tiny_probability_of_a_negative_keeps_its_loss():
    assert sweep_of([0], [1e-30]).metric("log_loss") == 1e-30


@pytest.mark.parametrize(
    ("scores", "lower", "reason"),
    [
        ([0, 1], False, None),
        ([-0.1, 1], False, "the scores do not lie between 0 and 1, so they are not probabilities"),
        ([0, 1.1], True, "the scores do not lie between 0 and 1, so they are not probabilities"),
        ([0, 1], True, "a lower score means positive, so the scores are not its probabilities"),
    ],
)
def test_only_probabilities_have_a_loss(scores, lower, reason):
    sweep = sweep_of([0, 1], scores, lower_is_positive=lower)
    assert sweep._storage.why_not_probabilities == reason
    assert isnan(sweep.metric("brier")) == bool(reason)


def test_each_bin_has_its_amount_its_promise_and_its_outcome():
    scores = np.array([0.125, 0.1875, 0.75], np.float16)
    sweep = sweep_of([1, 0, 1], scores, sample_weight=[0.1, 0.3, 2])
    actual = calibration.Reliability.from_counts(sweep._storage.counts)

    def in_bins(second, eighth, empty=None):
        return close_to([empty, second, *[empty] * 5, eighth, empty, empty])

    assert actual.amounts == in_bins(0.4, 2, empty=0)
    assert actual.promised == in_bins(11 / 64, 0.75)
    assert actual.observed == in_bins(1 / 4, 1)


@pytest.mark.parametrize("unit", [1, 2**59, 0.1])
def test_each_resample_has_its_own_areas(unit):
    positives = np.array([[2, 0, 0, 1, 1], [1, 0, 0, 1, 0], [0, 1, 0, 0, 0], [1, 3, 0, 2, 0]])
    negatives = np.array([[1, 0, 1, 0, 0], [2, 1, 1, 0, 0], [0, 2, 0, 0, 0], [3, 0, 1, 0, 1]])
    steps = of_scores.ScoreCounts(np.array([4, 3, 2, 1]), positives * unit, negatives * unit)
    resamples = [
        [
            (true, 4 - step, Fraction(int(mass[step, resample])))
            for true, mass in ((1, positives), (0, negatives))
            for step in range(4)
        ]
        for resample in range(5)
    ]
    assert of_scores.roc_auc(steps) == close_to(list(map(oracle.roc_auc, resamples)))
    assert of_scores.average_precision(steps) == close_to(
        list(map(oracle.average_precision, resamples))
    )


def test_the_only_positive_may_have_the_lowest_score():
    steps = of_scores.ScoreCounts(np.array([2, 1]), np.array([0, 1]), np.array([1, 1]))
    assert of_scores.roc_auc(steps) == 1 / 4
