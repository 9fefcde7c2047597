"""Intervals for the areas under curves, and for points on the ROC curve."""

import math
from dataclasses import replace

import numpy as np

from fourfold._data.design import SamplingDesign
from fourfold._data.evaluation import Evaluation
from fourfold._intervals.bisection import last_where
from fourfold._intervals.bootstrap import Bootstrap
from fourfold._intervals.delta import estimate_mean
from fourfold._intervals.estimate import Estimate, Estimates, Settings, Values, bounded, widest
from fourfold._intervals.influence import Influence, variance_of
from fourfold._intervals.proportions import as_proportion_of, ends_within
from fourfold._intervals.roc_curve import recall_at, recall_ends
from fourfold._intervals.score_bins import ScoreBins
from fourfold._intervals.spread import Spread
from fourfold._intervals.unseen import unseen_count, widened_by
from fourfold._intervals.unseen_scores import (
    counts_with_thinly_sampled_cases,
    with_room_for_heavy_cases,
)
from fourfold._kernels import Array
from fourfold._kernels.encoding import hash_rows
from fourfold._metrics.confusion import ratio
from fourfold._metrics.count_arrays import CELLS
from fourfold._metrics.entry import AreaMetric
from fourfold._metrics.prevalence import scores_at_prevalence
from fourfold._metrics.scores import placements
from fourfold._metrics.statistic import Statistic
from fourfold._tables.scores import ScoreTable

_FEW_POSITIVES = 100
_VERY_FEW_POSITIVES = 20
_FEW_NEGATIVES = 5
_NEGATIVES_FOR_DESIGN_EFFECT = 10
_RATES_FOR_DESIGN_EFFECTS = (0.001, 0.01, 0.1, 0.5)
"""The band's sizes are worked out at these false positive rates, and interpolated between them."""
_STRIPS = 100
"""At how many false positive rates the band is taken, to find the area under its ends."""
# ROC AUC rests on about (cases in the smaller class) * (its distance from 0 or 1) misranked cases.
_MISRANKED_FOR_SYMMETRY = 10
_MISRANKED_FOR_DELONG_ALONE = 3


def class_sizes(evaluation: Evaluation) -> list[float]:
    """How many independent cases the positives, and the negatives, of one score are worth."""
    sizes = [
        half.weights.effective_size for half in evaluation.binary_score.score_table.sorted_by_class
    ]
    if not evaluation.design.is_grouped:
        return sizes
    return [min(pair) for pair in zip(sizes, evaluation.cases.groups_by_class, strict=True)]


def area_metric(statistic: Statistic) -> AreaMetric:
    """The metric of a statistic that is an area under a curve, or a point on one."""
    if not isinstance(statistic.metric, AreaMetric):
        raise TypeError(f"{statistic.name} is not a metric of a curve.")
    return statistic.metric


@with_room_for_heavy_cases
def by_delong(values: Values, evaluation: Evaluation, settings: Settings) -> Estimates:
    """DeLong's interval for ROC AUC as pROC gives it, or a safer one where few cases decide it.

    DeLong, DeLong and Clarke-Pearson (1988), "Comparing the areas under two or more correlated
    receiver operating characteristic curves", Biometrics. With groups the variance is
    cluster-robust, as in Obuchowski (1997), "Nonparametric analysis of clustered ROC curve data".
    """
    ((statistic, area),) = values.items()
    table = evaluation.binary_score.score_table
    sizes = class_sizes(evaluation)
    if min(sizes) < 2 or area in (0, 1) or settings.method == "newcombe":
        return {statistic: _newcombe(area, sizes, settings)}
    if evaluation.design.needs_rows:
        variance = variance_of(statistic, area, evaluation)
        standard_error = variance.standard_error
        degrees_of_freedom = min(sizes) - 1
        method = Spread(variance).method
    else:
        terms = _delong_variance_terms(table)
        standard_error = math.sqrt(sum(terms))
        degrees_of_freedom = _welch_degrees_of_freedom(terms, sizes)
        method = "delong"
    if standard_error == 0:
        return {statistic: _newcombe(area, sizes, settings)}
    # Uneven weights, which pROC does not take, skew the area more than a symmetric interval allows.
    cases = [half.weights.total_cases for half in table.sorted_by_class]
    is_skewed = any(size < count * (1 - 1e-9) for size, count in zip(sizes, cases, strict=True))
    misranked = min(sizes) * min(area, 1 - area)
    if settings.method == "delong" or (misranked >= _MISRANKED_FOR_SYMMETRY and not is_skewed):
        half_width = settings.z * standard_error
        return {statistic: bounded(area, (area - half_width, area + half_width), (0, 1), method)}
    half_width = settings.student(max(degrees_of_freedom, 1)) * standard_error
    estimate = bounded(area, ends_within(area, half_width, (0, 1)), (0, 1), f"{method}-logit")
    if misranked < _MISRANKED_FOR_DELONG_ALONE:
        # So few leave room for some cases of the smaller class that rank no better than chance.
        unseen_share = unseen_count(settings) / (min(sizes) + unseen_count(settings))
        estimate = widened_by(estimate, [unseen_share * (0.5 - area)], (0, 1))
    return {statistic: estimate}


@with_room_for_heavy_cases
def by_influence(values: Values, evaluation: Evaluation, settings: Settings) -> Estimates:
    """The delta method in log odds, for average precision and partial AUC.

    Few cases do not show their own variance, so their interval is at least one from their number.
    """
    estimates = {}
    for statistic, area in values.items():
        positives, negatives = class_sizes(evaluation)
        rate = area_metric(statistic).fpr
        variance = variance_of(statistic, area, evaluation)
        spread = Spread(variance, deciding_cases=min(positives, negatives * rate))
        estimate = spread.estimate(area, (0, 1), settings)
        is_partial = statistic.name.startswith("partial_auc")
        if positives < _FEW_POSITIVES or negatives * rate < _FEW_NEGATIVES:
            positives, negatives = _effective_sizes(evaluation, rate, settings)
        if estimate.method != spread.method:  # the area has no variance
            estimate = _interval_without_variance(statistic, area, evaluation, settings)
        elif is_partial and negatives * rate < _FEW_NEGATIVES:
            estimate = widest(
                estimate, _interval_without_variance(statistic, area, evaluation, settings)
            )
        elif positives < _FEW_POSITIVES:
            estimate = widest(
                estimate, _as_share_of_positives(statistic, area, positives, settings)
            )
        estimates[statistic] = estimate
    return estimates


def by_bootstrap(values: Values, evaluation: Evaluation, settings: Settings) -> Estimates:
    """The bootstrap for metrics of one score's curves. Each resample finds a cut-off again."""
    estimates = {}
    for statistic, area in values.items():
        metric = area_metric(statistic)
        bootstrap, draws = _resample_area(metric, area, evaluation, settings)
        estimate = bootstrap.estimate(area, draws, (0, 1))
        if estimate is None:
            estimate = _interval_without_variance(statistic, area, evaluation, settings)
        elif metric.influence is None:  # a recall, whose cut-off may lie beyond any resample's
            estimate = widest(
                estimate, _interval_without_variance(statistic, area, evaluation, settings)
            )
        estimates[statistic] = estimate
    return estimates


@with_room_for_heavy_cases
def by_order_statistics(values: Values, evaluation: Evaluation, settings: Settings) -> Estimates:
    """The intervals of the recall at false positive rates, which allow for finding the cut-off."""
    return {
        statistic: _interval_without_variance(statistic, recall, evaluation, settings)
        for statistic, recall in values.items()
    }


def roc_band(evaluation: Evaluation, settings: Settings) -> tuple[Array, Array, Array]:
    """A pointwise band around the ROC curve: false positive rates, and the recall's two ends."""
    rates = np.linspace(0, 1, 201) ** 2
    table = evaluation.binary_score.score_table
    at_some_rates = [
        _effective_sizes(evaluation, rate, settings) for rate in _RATES_FOR_DESIGN_EFFECTS
    ]
    sizes = [
        np.interp(rates, _RATES_FOR_DESIGN_EFFECTS, each)
        for each in zip(*at_some_rates, strict=True)
    ]
    low, high = recall_ends(table.counts, rates, sizes, settings, is_interpolated=True)
    if not evaluation.design.weights.weighted:
        return rates, low, high
    recalls = recall_at(table.counts, rates, is_interpolated=True)
    changes = [np.zeros(len(rates))]
    for counts in counts_with_thinly_sampled_cases(evaluation, settings):
        changes.append(recall_at(counts, rates, is_interpolated=True) - recalls)
    low = recalls - np.hypot(recalls - low, np.min(changes, 0))
    high = recalls + np.hypot(high - recalls, np.max(changes, 0))
    return rates, low.clip(0), high.clip(0, 1)


def averages_by_bootstrap(values: Values, evaluation: Evaluation, settings: Settings) -> Estimates:
    """The bootstrap for averages of every class's area. It resamples the rows, or the groups."""
    areas = evaluation.class_areas
    weights = evaluation.design.weights
    cells = (ranking.cells for ranking in filter(None, areas.rankings()))
    row_hashes = hash_rows(cells, weights.size)  # they order the rows by their content
    units = evaluation.design.resampling_units(settings.seed, row_hashes)
    shares = (weights.amounts / weights.total)[:, None]
    bootstrap = Bootstrap(units, settings, width=weights.size)
    draws = bootstrap.run(lambda times: areas.resampled(shares * times[units.unit_of_row]))
    estimates = {}
    for statistic, value in values.items():
        resampled = bootstrap.estimate(value, draws[statistic.name], (0, 1), is_biased=True)
        estimates[statistic] = resampled or estimate_mean(statistic, value, evaluation, settings)
    return estimates


def _delong_variance_terms(table: ScoreTable) -> list[float]:
    """The positives' term and the negatives' term in DeLong's variance, for independent cases."""
    if table.fast_path:
        return table.fast_path.roc_auc_variances
    classes = zip(
        placements(table.counts), table.distinct_score_indexes, table.sorted_by_class, strict=True
    )
    return [
        SamplingDesign(half.weights).variance_of_mean(placement_by_score[places])
        for placement_by_score, places, half in classes
    ]


def _welch_degrees_of_freedom(terms: list[float], sizes: list[float]) -> float:
    """The degrees of freedom of a sum of variances from samples of these sizes (Welch 1947)."""
    denominator = sum(term**2 / (size - 1) for term, size in zip(terms, sizes, strict=True))
    return sum(terms) ** 2 / denominator if denominator else 1


def _resample_area(
    metric: AreaMetric, value: float, evaluation: Evaluation, settings: Settings
) -> tuple[Bootstrap, Array]:
    """A bootstrap of the binned scores, and a metric's value in each resample."""
    bins = ScoreBins.for_metric(evaluation.binary_score.score_table, metric)
    units, amounts = bins.resampler(evaluation.binary_score, settings.seed)

    def areas(times: Array) -> dict[str, Array]:
        """The metric in each resample, at the target prevalence."""
        counts = scores_at_prevalence(bins.counts(amounts(times)), evaluation.design.prevalence)
        return {"area": metric.compute(counts)}

    bootstrap = Bootstrap(units, settings, width=bins.size)
    draws = bootstrap.run(areas)["area"]
    binned_value = areas(units.original_sample)["area"]
    return bootstrap, draws - binned_value + value  # binning moves all the resamples alike


def _effective_sizes(evaluation: Evaluation, rate: float, settings: Settings) -> list[float]:
    """How many independent cases each class is worth, near one false positive rate.

    With groups, a class's size is divided by the design effect on the share of it that is flagged
    there, and by what Student's t adds for few groups: Korn and Graubard (1998), "Confidence
    intervals for proportions with small expected number of positive counts estimated from survey
    data", Survey Methodology. The effect is multiplied by 1 + r, where r is any positive
    correlation between the two classes' errors over the groups. A size is never less than if the
    cases of each group were all alike.
    """
    if_alike = class_sizes(evaluation)
    design = evaluation.design
    if not design.is_grouped or min(if_alike) < 2:
        return if_alike
    score = evaluation.binary_score
    table = score.score_table
    if_independent = [half.weights.effective_size for half in table.sorted_by_class]
    # A design effect shows only where the negatives on each side of the cut-off are not too few.
    rate = min(max(rate, _NEGATIVES_FOR_DESIGN_EFFECT / if_independent[1]), 0.5)
    cut_off = _cut_off_at(rate, table)
    is_flagged = score.score <= cut_off if table.lower_is_positive else score.score >= cut_off
    cells = 2 * score.cases.is_positive.view(np.uint8) + is_flagged
    if design.gains_by_merging(len(CELLS)):
        cells, design = design.merged_within_groups(cells)
    is_positive = cells >= 2
    is_flagged = cells % 2 == 1
    is_wrong = is_flagged != is_positive
    influences = []
    for is_of_class in (is_positive, ~is_positive):
        error_rate = np.average(is_wrong[is_of_class], weights=design.weights.amounts[is_of_class])
        influences.append(Influence(is_of_class * (is_wrong - error_rate), design))
    # The two errors add up if a group that is hard in one class is hard in the other too.
    covariance = design.covariance_of([influence.of_row for influence in influences])
    correlation = ratio(covariance[0, 1], math.prod(np.sqrt(covariance.diagonal())))
    joint_effect = 1 + float(np.fmax(correlation, 0))
    sizes = []
    for cases, groups, influence in zip(if_independent, if_alike, influences, strict=True):
        design_effect = influence.design_effect(cases / groups) * joint_effect
        for_few_groups = (settings.student(groups - 1) / settings.z) ** 2
        sizes.append(max(cases / design_effect / for_few_groups, groups))
    return sizes


def _cut_off_at(rate: float, table: ScoreTable) -> Array:
    """The strictest threshold whose false positive rate is at least `rate`."""
    strictest_first = slice(None, None, 1 if table.lower_is_positive else -1)
    false_positives = table.negatives.weights.amounts[strictest_first].cumsum()
    place = false_positives.searchsorted(rate * false_positives[-1])
    return np.asarray(table.negatives.scores[strictest_first][place])


def _interval_without_variance(
    statistic: Statistic, area: float, evaluation: Evaluation, settings: Settings
) -> Estimate:
    """An interval that needs no variance, but only the curve and the sizes of the classes."""
    if statistic.name == "roc_auc":
        return _newcombe(area, class_sizes(evaluation), settings)
    limit = area_metric(statistic).fpr
    sizes = _effective_sizes(evaluation, limit, settings)
    if statistic.name == "average_precision":
        return _as_share_of_positives(statistic, area, sizes[0], settings)
    counts = evaluation.binary_score.score_table.counts
    if statistic.name.startswith("recall_at_fpr"):
        low, high = recall_ends(counts, np.array([limit]), sizes, settings, is_interpolated=False)
        return bounded(area, (low[0], high[0]), (0, 1), "order-statistics")
    rates = limit * (np.arange(_STRIPS) + 0.5) / _STRIPS
    mean_recalls = np.mean(recall_ends(counts, rates, sizes, settings, is_interpolated=True), 1)
    on_mcclish_scale = 0.5 + (mean_recalls - limit / 2) / (2 - limit)
    return bounded(area, on_mcclish_scale, (0, 1), "order-statistics")


def _as_share_of_positives(
    statistic: Statistic, area: float, positives: float, settings: Settings
) -> Estimate:
    """Average precision or partial AUC as a binomial proportion of so many positives.

    Boyd, Eng and Page (2013), "Area under the precision-recall curve: point estimates and
    confidence intervals".
    """
    if statistic.name.startswith("partial_auc"):  # whose scale is halved, with chance at one half
        rescaled = as_proportion_of(positives, max(2 * area - 1, 0), (0, 1), settings)
        ends = (1 + rescaled.low) / 2, (1 + rescaled.high) / 2
        return bounded(area, ends, (0, 1), rescaled.method)
    if positives < _VERY_FEW_POSITIVES:
        settings = replace(settings, method="exact")
    return as_proportion_of(positives, area, (0, 1), settings)


def _newcombe(auc: float, sizes: list[float], settings: Settings) -> Estimate:
    """Newcombe's score interval for ROC AUC, from the area and the two classes' sizes alone.

    Newcombe (2006), "Confidence intervals for an effect size measure based on the Mann-Whitney
    statistic. Part 2: asymptotic methods and evaluation", Statistics in Medicine.
    """
    positives, negatives = sizes
    squared_z = settings.z**2
    mean_size_less_one = (positives + negatives) / 2 - 1

    def is_plausible(area: float) -> bool:
        """Whether the observed AUC is within z standard errors of this true area."""
        shape = 1 + mean_size_less_one * ((1 - area) / (2 - area) + area / (1 + area))
        variance = area * (1 - area) * shape / positives / negatives
        return (auc - area) ** 2 <= squared_z * variance

    low, high = (last_where(is_plausible, auc, limit, steps=60) for limit in (0, 1))
    return bounded(auc, (low, high), (0, 1), "newcombe")
