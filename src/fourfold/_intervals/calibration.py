"""Intervals for the calibration of a probability."""

import math

import numpy as np

from fourfold._data.evaluation import Evaluation
from fourfold._data.variance import Variance
from fourfold._intervals.estimate import Estimate, Estimates, Settings, Values, bounded
from fourfold._intervals.influence import Influence, fast_path, influence_on
from fourfold._intervals.spread import Spread
from fourfold._kernels import Array
from fourfold._metrics.calibration import bin_of
from fourfold._metrics.entry import ProbabilityMetric
from fourfold._metrics.statistic import Statistic
from fourfold._tables.many_scores import ManyScores


def estimate_fits(values: Values, evaluation: Evaluation, settings: Settings) -> Estimates:
    """The intervals of the calibration slope and intercept, O/E, and the Brier score's parts."""
    return {
        statistic: _estimate_fit(statistic, value, evaluation, settings)
        for statistic, value in values.items()
    }


def _estimate_fit(
    statistic: Statistic, value: float, evaluation: Evaluation, settings: Settings
) -> Estimate:
    """The delta method's interval, or on request the bootstrap's, for a fit to the probabilities.

    Where overfitting biases the metric upwards, the lower end is lowered by that bias.
    """
    metric = _probability_metric(statistic)
    table = evaluation.binary_score.score_table.at_prevalence(evaluation.design.prevalence)
    influence = influence_on(statistic, value, evaluation, in_row_order=False)
    rarer_class = min(half.weights.effective_size for half in table.halves)
    spread = Spread(influence.variance, deciding_cases=max(rarer_class, 2))
    resampled = None
    if settings.method == "bootstrap":
        bootstrap, shifts = influence.resampled(settings)
        resampled = bootstrap.estimate(value, value + shifts, metric.range)
    if metric.noise is None:
        return resampled or spread.estimate(value, metric.range, settings)
    if resampled is None:
        half_width = spread.half_width(settings)
        method = spread.method
    else:
        half_width = (resampled.high - resampled.low) / 2
        method = resampled.method
    size = influence.design.independent_size
    half_width = max(half_width, 1 / size)
    bias = metric.noise(table.counts) / size
    return bounded(value, (value - bias - half_width, value + half_width), metric.range, method)


def estimate_errors(values: Values, evaluation: Evaluation, settings: Settings) -> Estimates:
    """The intervals of expected calibration errors, each with its own number of bins."""
    return {
        statistic: _estimate_error(_probability_metric(statistic).bins, value, evaluation, settings)
        for statistic, value in values.items()
    }


def _estimate_error(
    bins: int, value: float, evaluation: Evaluation, settings: Settings
) -> Estimate:
    """The normal interval of a calibration error, with its lower end lowered by the error's bias.

    Even a calibrated bin misses its mean probability by chance. The mean of that half-normal gap
    is its standard deviation times the root of 2 / π.
    """
    many_scores = fast_path(evaluation)
    if many_scores is not None and settings.method != "bootstrap":
        variance, bin_variances = _error_variances_of_many_scores(many_scores, bins, value)
        influence = None
    else:
        influence, bin_variances = _error_influence(evaluation, bins, value)
        variance = influence.variance
    if influence is not None and settings.method == "bootstrap":
        bootstrap, shifts = influence.resampled(settings)
        standard_error = float(shifts.std())
        method = f"{bootstrap.method.removesuffix('-normal')}-normal"
    else:
        standard_error = variance.standard_error
        method = Spread(variance).method
    half_width = settings.z * max(standard_error, 1 / variance.independent_size)
    bias = np.sqrt(bin_variances * 2 / math.pi).sum()
    return bounded(value, (value - bias - half_width, value + half_width), (0, 1), method)


def _error_influence(evaluation: Evaluation, bins: int, value: float) -> tuple[Influence, Array]:
    """The rows' influence on a calibration error, and the variance of each bin's term in it."""
    cases = evaluation.cases
    score = evaluation.binary_score.score
    gaps = score.astype(np.float64) - cases.is_positive
    bin_of_row = bin_of(score, bins)
    weights = Influence.from_cases(gaps, cases).design.weights  # at the target prevalence
    signs = np.sign(np.bincount(bin_of_row, weights.amounts / weights.total * gaps))
    bin_variances = np.bincount(bin_of_row, np.square(weights.norms / weights.total * gaps))
    return Influence.from_cases(signs[bin_of_row] * gaps - value, cases), bin_variances


def _error_variances_of_many_scores(
    many_scores: ManyScores, bins: int, value: float
) -> tuple[Variance, Array]:
    """The variance of a calibration error, and of each bin's term in it, by the fast path."""
    gaps, squared_gaps = many_scores.gaps(bins)
    size = many_scores.size
    sum_of_squares = max(float(squared_gaps[gaps != 0].sum()) - size * value**2, 0)
    return Variance.from_moments(sum_of_squares, 0, size), squared_gaps / size**2


def _probability_metric(statistic: Statistic) -> ProbabilityMetric:
    """The metric of a statistic that measures calibration."""
    if not isinstance(statistic.metric, ProbabilityMetric):
        raise TypeError(f"{statistic.name} is not a metric of probabilities.")
    return statistic.metric
