"""Intervals for the calibration of a probability."""

import math
from itertools import pairwise

import numpy as np

from fourfold._columns.weights import Weights
from fourfold._data.evaluation import Evaluation
from fourfold._data.predictions import BinaryScore
from fourfold._data.proportion import DesignEffect, pooled_correlation
from fourfold._data.variance import Variance
from fourfold._intervals.auc import class_sizes
from fourfold._intervals.estimate import Estimate, Estimates, Settings, Values, bounded
from fourfold._intervals.influence import Influence, fast_path, influence_on
from fourfold._intervals.proportions import binomial_ends, weighted_ends
from fourfold._intervals.spread import Spread
from fourfold._intervals.unseen_scores import (
    relative_weight_of_positives,
    with_room_for_heavy_cases,
)
from fourfold._kernels import Array
from fourfold._kernels.sums import rows_by_code
from fourfold._metrics.calibration import BINS, bin_bounds, bin_of
from fourfold._metrics.entry import ProbabilityMetric
from fourfold._metrics.statistic import Statistic
from fourfold._support.records import record
from fourfold._tables.many_scores import ManyScores
from fourfold._tables.outcome import Outcome
from fourfold._tables.scores import ScoreTable


@record()
class ReliabilityBin:
    """A point of a reliability diagram: a tenth of the range of probabilities, and its cases."""

    low: float
    high: float
    share: float
    """The bin's share of all the cases' weight."""
    promised: float
    """The mean probability."""
    observed: float
    """The proportion of positives. `observed_low` and `observed_high` are its interval's ends."""
    cases: int
    observed_low: float
    observed_high: float


def reliability_bins(evaluation: Evaluation, settings: Settings) -> list[ReliabilityBin]:
    """The bins of one score that have cases, each with an interval for its share of positives."""
    score = evaluation.binary_score
    table = evaluation.adjusted_scores or score.score_table
    reliability = table.reliability
    has_intervals = settings.method != "none"
    design_effects = _design_effects_of_bins(score) if has_intervals else {}
    correlation = pooled_correlation([effect for effect in design_effects.values() if effect])
    ranges = _ranges_of_bins(table)
    relative_weight = relative_weight_of_positives(score.score_table, evaluation.design.prevalence)
    bins = []
    for index in np.flatnonzero(reliability.amounts).tolist():
        positives = table.positives.weights.take(ranges[index][0])
        negatives = table.negatives.weights.take(ranges[index][1])
        low = high = math.nan
        if has_intervals:
            inflation = _variance_inflation(design_effects.get(index), correlation, settings)
            low, high = _ends_of_bin(positives, negatives, relative_weight, inflation, settings)
        bins.append(
            ReliabilityBin(
                low=index / BINS,
                high=(index + 1) / BINS,
                share=float(reliability.amounts[index] / reliability.amounts.sum()),
                promised=float(reliability.promised[index]),
                observed=float(reliability.observed[index]),
                cases=positives.total_cases + negatives.total_cases,
                observed_low=low,
                observed_high=high,
            )
        )
    return bins


def _ranges_of_bins(table: ScoreTable) -> list[tuple[slice, slice]]:
    """For each bin, where it lies among the sorted scores of the positives and of the negatives."""
    of_positives, of_negatives = (
        [slice(start, end) for start, end in pairwise(bin_bounds(half.scores, BINS))]
        for half in table.sorted_by_class
    )
    return list(zip(of_positives, of_negatives, strict=True))


def _design_effects_of_bins(score: BinaryScore) -> dict[int, DesignEffect | None]:
    """The design effect of each bin that has cases, by its index. Independent cases have none."""
    design = score.cases.design
    if not design.needs_rows:
        return {}
    table = score.score_table
    if table.fast_path:
        # The score table has sorted the positives, and then the negatives, by score. So each bin
        # is one range of its positives and one range of its negatives.
        offset = len(table.positives)
        return {
            index: score.design_in_table_order.design_effect(
                positives, slice(offset + negatives.start, offset + negatives.stop)
            )
            for index, (positives, negatives) in enumerate(_ranges_of_bins(table))
            if positives.stop > positives.start or negatives.stop > negatives.start
        }
    cells = 2 * bin_of(score.score, BINS).astype(np.uint8) + score.cases.is_positive
    rows = rows_by_code(cells, 2 * BINS)
    return {
        index: design.design_effect(positives, negatives)
        for index, (negatives, positives) in enumerate(zip(rows[::2], rows[1::2], strict=True))
        if len(positives) or len(negatives)
    }


def _variance_inflation(
    effect: DesignEffect | None, correlation: float, settings: Settings
) -> float:
    """What divides a bin's sample size: its design effect, corrected for few groups.

    A bin with a rare outcome often lacks the few groups that make up most of its variance. So its
    design effect is at least that of `correlation`, the intraclass correlation of all the bins.

    The correction is the square of Student's t over z: Korn and Graubard (1998), "Confidence
    intervals for proportions with small expected number of positive counts estimated from survey
    data", Survey Methodology. It stops at the effect of groups whose cases are all alike.
    """
    if effect is None:
        return 1
    estimated = max(effect.observed, effect.at_correlation(correlation), 1)
    groups = effect.group_count
    if groups < 2:
        return max(effect.if_alike, estimated)
    correction = groups / (groups - 1) * (settings.student(groups - 1) / settings.z) ** 2
    return max(min(estimated * correction, effect.if_alike), estimated)


def _ends_of_bin(
    positives: Weights,
    negatives: Weights,
    relative_weight: float,
    inflation: float,
    settings: Settings,
) -> tuple[float, float]:
    """The ends of the interval of a bin's share of positives, from the weights of its cases.

    It is binomial, with the variance multiplied by `inflation`. A positive that was not seen is
    expected to weigh `relative_weight` times as much as the bin's negatives do, and the reverse.
    """
    total = positives.total + negatives.total
    if not (positives.weighted or negatives.weighted):
        low, high = binomial_ends(positives.total / total, total / inflation, settings)
        return float(low), float(high)

    def typical_share(weights: Weights) -> float:
        """The share of the bin's weight that one independent case stands for, or 0 for none."""
        return weights.total / total / weights.effective_size * inflation if weights.size else 0

    def outcome(weights: Weights, expected_share: float) -> Outcome:
        """One class's cases in the bin."""
        share = weights.total / total
        cases = weights.total_cases / inflation
        return Outcome(*np.array([cases, share, share * typical_share(weights), expected_share]))

    hits = outcome(positives, typical_share(negatives) * relative_weight)
    misses = outcome(negatives, typical_share(positives) / relative_weight)
    low, high = weighted_ends(hits, misses, settings)
    return float(low), float(high)


@with_room_for_heavy_cases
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
    rarer_class = min(class_sizes(evaluation))
    spread = Spread(influence.variance, deciding_cases=max(rarer_class, 2))
    resampled = None
    if settings.method == "bootstrap":
        bootstrap, shifts = influence.resampled(settings)
        resampled = bootstrap.estimate(value, value + shifts, metric.range)
    if metric.bias_times_size is None:
        return resampled or spread.estimate(value, metric.range, settings)
    if resampled is None:
        half_width = spread.half_width(settings)
        method = spread.method
    else:
        half_width = (resampled.high - resampled.low) / 2
        method = resampled.method
    size = influence.design.independent_size
    half_width = max(half_width, 1 / size)
    bias = metric.bias_times_size(table.counts) / size
    return bounded(value, (value - bias - half_width, value + half_width), metric.range, method)


@with_room_for_heavy_cases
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
    is its standard deviation times the root of 2 / π. Groups take Student's t in place of z.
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
    if variance.independent_size < 2:  # which shows no variance
        return bounded(value, (0, 1), (0, 1), method)
    critical_value = settings.z
    size = variance.independent_size
    if influence is not None and variance.is_cluster_robust:
        critical_value = settings.student(Spread(variance).degrees_of_freedom)
        cases = influence.design.weights.effective_size
        size = cases / influence.design_effect(cases / size)
    half_width = critical_value * max(standard_error, 1 / size)
    bias = np.sqrt(bin_variances * 2 / math.pi).sum()
    return bounded(value, (value - bias - half_width, value + half_width), (0, 1), method)


def _error_influence(evaluation: Evaluation, bins: int, value: float) -> tuple[Influence, Array]:
    """The rows' influence on a calibration error, and the variance of each bin's term in it."""
    cases = evaluation.cases
    score = evaluation.binary_score.score
    gaps = score.astype(np.float64) - cases.is_positive
    bin_of_row = bin_of(score, bins)
    design = Influence.from_cases(gaps, cases).design  # reweighted to the target prevalence
    weights = design.weights
    signs = np.sign(np.bincount(bin_of_row, weights.amounts / weights.total * gaps))
    bin_variances = design.variance_of_each_part(gaps, bin_of_row)
    return Influence.from_cases(signs[bin_of_row] * gaps - value, cases), bin_variances


def _error_variances_of_many_scores(
    many_scores: ManyScores, bins: int, value: float
) -> tuple[Variance, Array]:
    """The variance of a calibration error, and of each bin's term in it, by the fast path."""
    gaps, squared_gaps = many_scores.calibration_gaps(bins)
    size = many_scores.size
    sum_of_squares = max(float(squared_gaps[gaps != 0].sum()) - size * value**2, 0)
    # The fourth moment serves only for degrees of freedom, which a normal interval does not use.
    return Variance.from_moments(sum_of_squares, 0, size), squared_gaps / size**2


def _probability_metric(statistic: Statistic) -> ProbabilityMetric:
    """The metric of a statistic that measures calibration."""
    if not isinstance(statistic.metric, ProbabilityMetric):
        raise TypeError(f"{statistic.name} is not a metric of probabilities.")
    return statistic.metric
