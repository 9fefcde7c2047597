"""Calibration of a binary score: by equal-width bins, logistic regression and isotonic regression.

Each metric has an influence function for the delta method. It takes the metric's value, and gives
the metric's derivative with respect to the weight of the positives and negatives at each score.
"""

import math
from typing import Self

import numpy as np

from fourfold._kernels import Array
from fourfold._kernels.sums import sum_by
from fourfold._metrics.confusion import ratio
from fourfold._metrics.scores import InfluenceByScore, ScoreCounts, clip_probabilities
from fourfold._support.records import record

BINS = 10
_MOST_NEWTON_STEPS = 100


def bin_of(probability: Array, bins: int) -> Array:
    """The index of each probability's bin, among equal-width bins that are closed on the right."""
    return np.asarray(_inner_bin_edges(probability, bins).searchsorted(probability))


def bin_bounds(ascending: Array, bins: int) -> list[int]:
    """The index at which each equal-width bin starts in sorted probabilities, then their length."""
    starts = ascending.searchsorted(_inner_bin_edges(ascending, bins), "right")
    return [0, *starts.tolist(), len(ascending)]


def _inner_bin_edges(probability: Array, bins: int) -> Array:
    """The edges between equal-width bins of 0 to 1, in the precision of the probabilities."""
    edges = np.arange(1, bins) / bins
    if probability.dtype.kind == "f":
        return edges.astype(probability.dtype)
    return edges


@record()
class Reliability:
    """The points of a reliability diagram, one for each bin. An empty bin has NaN for its means."""

    amounts: Array
    """The total weight of the bin's cases."""
    promised: Array
    """The mean predicted probability."""
    observed: Array
    """The observed proportion of positives."""

    @classmethod
    def from_counts(cls, counts: ScoreCounts) -> Self:
        """The reliability diagram of the counts at each score, in `BINS` equal-width bins."""
        bin_index = bin_of(counts.scores, BINS)
        cases = counts.positives + counts.negatives
        amounts = sum_by(bin_index, cases, BINS)
        expected = sum_by(bin_index, cases * counts.scores.astype(np.float64), BINS)
        observed = sum_by(bin_index, counts.positives, BINS)
        return cls(amounts, ratio(expected, amounts), ratio(observed, amounts))


def calibration_error(counts: ScoreCounts, bins: int) -> Array:
    """The expected calibration error (ECE) over equal-width bins.

    It is the mean, over cases, of the absolute difference between the mean probability and the
    proportion of positives in the case's bin. Naeini, Cooper and Hauskrecht (2015), "Obtaining
    well calibrated probabilities using Bayesian binning", AAAI.
    """
    cases = counts.positives + counts.negatives
    excess = cases * counts.scores.astype(np.float64) - counts.positives
    excess_by_bin = sum_by(bin_of(counts.scores, bins), excess, bins)
    return ratio(np.abs(excess_by_bin).sum(), cases.sum())


def calibration_error_influence(counts: ScoreCounts, error: float, bins: int) -> InfluenceByScore:
    """The influence of a positive and of a negative at each score on the calibration error.

    It holds as long as no bin changes from overestimating to underestimating, or back.
    """
    probability = clip_probabilities(counts.scores)
    proportions = _joint_proportions(counts)
    bin_index = bin_of(counts.scores, bins)
    excess_by_bin = sum_by(bin_index, proportions.sum(0) * probability - proportions[0], bins)
    signs = np.sign(excess_by_bin)[bin_index]
    return _per_unit_weight(counts, signs * (probability - 1) - error, signs * probability - error)


def observed_over_expected(counts: ScoreCounts) -> Array:
    """The O/E ratio: the number of positives over the sum of the predicted probabilities."""
    proportions = _joint_proportions(counts)
    observed = proportions[0].sum()
    expected = proportions.sum(0) @ clip_probabilities(counts.scores)
    return ratio(observed, expected)


def observed_over_expected_influence(counts: ScoreCounts, value: float) -> InfluenceByScore:
    """The influence of a positive and of a negative at each score on the O/E ratio, `value`."""
    probability = clip_probabilities(counts.scores)
    expected = _joint_proportions(counts).sum(0) @ probability
    return _per_unit_weight(
        counts, (1 - value * probability) / expected, -value * probability / expected
    )


def logistic_coefficient(counts: ScoreCounts, *, is_slope: bool) -> Array:
    """The calibration slope or intercept, or NaN if it has no finite estimate.

    The slope is that of a logistic regression of the outcome on logit(probability). The intercept
    is that of the same regression with the slope fixed at 1. Cox (1958), "Two further applications
    of a model for binary regression", Biometrika.
    """
    if not _has_finite_logistic_fit(counts, is_slope=is_slope):
        return np.asarray(math.nan)
    return np.asarray(_fit_logistic(counts, is_slope=is_slope).coefficient)


def logistic_coefficient_influence(
    counts: ScoreCounts, value: float, *, is_slope: bool
) -> InfluenceByScore:
    """The influence of a positive and of a negative at each score on a calibration coefficient.

    The coefficient is the slope or the intercept of `logistic_coefficient`, and must be defined.
    """
    fit = _fit_logistic(counts, is_slope=is_slope)
    return _per_unit_weight(
        counts, fit.effect_of_residual * (1 - fit.fitted), -fit.effect_of_residual * fit.fitted
    )


def has_score_of_zero_or_one(counts: ScoreCounts) -> bool:
    """Whether a probability is exactly 0 or 1, and so has no finite logit."""
    return bool(counts.scores[0] >= 1 or counts.scores[-1] <= 0)


def are_classes_separated(counts: ScoreCounts) -> bool:
    """Whether one class's scores are all at or above the other's, so a logistic slope is infinite.

    This is complete or quasi-complete separation. Albert and Anderson (1984), Biometrika.
    """
    of_positives = np.flatnonzero(counts.positives)
    of_negatives = np.flatnonzero(counts.negatives)
    return bool(of_positives[-1] <= of_negatives[0] or of_negatives[-1] <= of_positives[0])


def brier_component(counts: ScoreCounts, *, is_miscalibration: bool) -> Array:
    """The miscalibration or the discrimination component of the Brier score (CORP decomposition).

    Miscalibration is how far isotonic recalibration lowers the Brier score. Discrimination is how
    far the recalibrated Brier score is below that of always predicting the prevalence. Dimitriadis,
    Gneiting and Jordan (2021), "Stable reliability diagrams for probabilistic classifiers", PNAS.
    """
    gains = _brier_gains_of_isotonic_fit(counts, over_scores=is_miscalibration)
    mean_gain = float((_joint_proportions(counts) * gains).sum())
    return np.asarray(max(mean_gain, 0))


def brier_component_influence(
    counts: ScoreCounts, value: float, *, is_miscalibration: bool
) -> InfluenceByScore:
    """The influence of a positive and of a negative at each score on a Brier score component.

    The isotonic fit is held fixed: it minimises the Brier score, so its change has no first-order
    effect.
    """
    centred_gains = _brier_gains_of_isotonic_fit(counts, over_scores=is_miscalibration) - value
    return _per_unit_weight(counts, centred_gains[0], centred_gains[1])


def isotonic_optimism(counts: ScoreCounts) -> float:
    """How far overfitting lowers the isotonic fit's Brier score, times the number of cases.

    It is about twice the sum of the Bernoulli variances of the fit's steps, since each step is one
    degree of freedom. Meyer and Woodroofe (2000), "On the degrees of freedom in shape-restricted
    regression", Annals of Statistics.
    """
    fitted, step_starts = _isotonic_regression(counts)
    step_heights = fitted[step_starts]
    return 2 * float(step_heights @ (1 - step_heights))


def isotonic_fit(counts: ScoreCounts) -> tuple[Array, Array]:
    """The corners of the isotonic calibration curve: ascending scores, and their fitted values."""
    fitted, step_starts = _isotonic_regression(counts)
    step_ends = np.append(step_starts[1:], len(fitted)) - 1
    corners = np.union1d(step_starts, step_ends)[::-1]
    return clip_probabilities(counts.scores)[corners], fitted[corners]


def _isotonic_regression(counts: ScoreCounts) -> tuple[Array, Array]:
    """The isotonic fit of the outcome at each score, and the index at which each step starts.

    It is found by pooling adjacent violators. Ayer, Brunk, Ewing, Reid and Silverman (1955),
    Annals of Mathematical Statistics.
    """
    from scipy.optimize import isotonic_regression

    cases = counts.positives + counts.negatives
    weights = np.maximum(cases / cases.max(), 1e-300)
    # The scores descend, so a fit that rises with the score is a decreasing sequence.
    fit = isotonic_regression(counts.positives / cases, weights=weights, increasing=False)
    return fit.x, fit.blocks[:-1]


def _brier_gains_of_isotonic_fit(counts: ScoreCounts, *, over_scores: bool) -> Array:
    """How far the isotonic fit lowers the squared error of a positive (row 0) and a negative (1).

    There is a column for each score. The fit is compared with the scores if `over_scores`, and
    otherwise with always predicting the prevalence.
    """
    if over_scores:
        reference = clip_probabilities(counts.scores)
    else:
        reference = _joint_proportions(counts)[0].sum()
    fitted, _ = _isotonic_regression(counts)
    outcomes = np.array([[1], [0]])
    return np.asarray(np.square(reference - outcomes) - np.square(fitted - outcomes))


@record()
class _LogisticFit:
    """A logistic regression of the outcome on the logits of the scores."""

    coefficient: float
    """The slope, or the intercept if the slope was fixed at 1."""
    fitted: Array
    """The fitted probability at each score."""
    effect_of_residual: Array
    """The change in the coefficient for a unit residual at each score."""


def _has_finite_logistic_fit(counts: ScoreCounts, *, is_slope: bool) -> bool:
    """Whether the calibration slope, or intercept, has a finite maximum-likelihood estimate.

    It has none if a probability is exactly 0 or 1, if a class is absent or, for the slope, if the
    scores separate the classes.
    """
    if has_score_of_zero_or_one(counts):
        return False
    has_both_classes = _joint_proportions(counts).any(axis=1).all()
    if not has_both_classes:
        return False
    return not (is_slope and are_classes_separated(counts))


def _fit_logistic(counts: ScoreCounts, *, is_slope: bool) -> _LogisticFit:
    """Regress the outcome on logit(probability), by Newton's method with step halving.

    With `is_slope` both an intercept and a slope are fitted. Without, the logits are an offset.
    """
    from scipy.special import expit, log_expit, logit

    logits = logit(clip_probabilities(counts.scores))
    positives, negatives = _joint_proportions(counts)
    offset: Array | int
    if is_slope:
        predictors = np.stack([np.ones_like(logits), logits])
        offset = 0
    else:
        predictors = np.ones((1, len(logits)))
        offset = logits

    def log_likelihood(coefficients: Array) -> float:
        """The mean log-likelihood of the outcomes under these coefficients."""
        log_odds = coefficients @ predictors + offset
        return float(positives @ log_expit(log_odds) + negatives @ log_expit(-log_odds))

    cases = positives + negatives
    coefficients = np.zeros(len(predictors))
    for _ in range(_MOST_NEWTON_STEPS):
        fitted = expit(coefficients @ predictors + offset)
        information = predictors * (cases * fitted * (1 - fitted)) @ predictors.T
        inverse_information = np.linalg.pinv(information)
        step = inverse_information @ predictors @ (positives - cases * fitted)
        before_step = log_likelihood(coefficients)
        while log_likelihood(coefficients + step) < before_step - 1e-13:
            step /= 2
        coefficients += step
        if np.abs(step).max() < 1e-10:
            break
    return _LogisticFit(float(coefficients[-1]), fitted, inverse_information[-1] @ predictors)


def _joint_proportions(counts: ScoreCounts) -> Array:
    """The proportion of all cases that are positive (row 0) and negative (row 1) at each score."""
    amounts = np.stack([counts.positives, counts.negatives])
    return np.asarray(amounts / amounts.sum())


def _per_unit_weight(
    counts: ScoreCounts, of_positive: Array, of_negative: Array
) -> InfluenceByScore:
    """Influence functions divided by the total weight, to give the effect of one unit of weight."""
    total = counts.positives.sum() + counts.negatives.sum()
    return of_positive / total, of_negative / total
