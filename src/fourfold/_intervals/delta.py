"""Intervals by the delta method, for statistics that are means over cases or nearly so."""

import math

import numpy as np

from fourfold._data.evaluation import Evaluation
from fourfold._data.predictions import StatisticKind
from fourfold._intervals.estimate import Estimate, Estimates, Settings, Values, bounded
from fourfold._intervals.influence import influence_on, variance_of
from fourfold._intervals.proportions import proportion_of_rows
from fourfold._intervals.spread import Spread
from fourfold._intervals.unseen_scores import with_room_for_heavy_cases
from fourfold._metrics.confusion import ratio
from fourfold._metrics.statistic import Statistic
from fourfold._tables.class_areas import ClassAreas

_CASES_FOR_NO_BIAS = 100


@with_room_for_heavy_cases
def estimate_means(values: Values, evaluation: Evaluation, settings: Settings) -> Estimates:
    """The intervals of means over cases, such as the Brier score, and of averaged areas."""
    return {
        statistic: estimate_mean(statistic, value, evaluation, settings)
        for statistic, value in values.items()
    }


def estimate_mean(
    statistic: Statistic, value: float, evaluation: Evaluation, settings: Settings
) -> Estimate:
    """The interval of one mean, by the delta method or on request by the bootstrap.

    A mean that is a proportion of independent cases, such as top-k accuracy, is binomial.
    """
    within = evaluation.range_of(statistic)
    if math.isinf(value):
        return bounded(value, within, within, "delta")
    if settings.method == "bootstrap" and evaluation.kind_of(statistic) is StatisticKind.MEAN:
        influence = influence_on(statistic, value, evaluation)
        bootstrap, shifts = influence.resampled(settings)
        resampled = bootstrap.estimate(value, value + shifts, within)
        return resampled or Spread(influence.variance).estimate(value, within, settings)
    is_proportion = statistic.name == "subset_accuracy" or statistic.name.startswith("top_")
    if is_proportion and not evaluation.design.needs_rows:
        hits, cases = evaluation.case_values(statistic)
        return proportion_of_rows(value, hits.astype(bool), cases.design.weights, settings)
    estimate = Spread(variance_of(statistic, value, evaluation)).estimate(value, within, settings)
    if statistic.average and evaluation.kind_of(statistic) is StatisticKind.MEAN_AREA:
        return _allowing_for_small_classes(statistic, estimate, evaluation.class_areas)
    return estimate


def _allowing_for_small_classes(
    statistic: Statistic, estimate: Estimate, areas: ClassAreas
) -> Estimate:
    """The estimate of a mean of areas, with room for the biases that small classes give it.

    A class that never occurs in the truth counts as 0 in a macro average, but may have any area.
    """
    low = estimate.low
    high = estimate.high
    if statistic.metric.name == "average_precision":
        low -= _bias_of_mean_average_precision(statistic, areas)
    if statistic.average == "macro":
        has_no_area = np.array([table is None for table in areas.tables])
        high += float(has_no_area[areas.occurs].mean())
    return bounded(estimate.value, (low, high), (0, 1), estimate.method)


def _bias_of_mean_average_precision(statistic: Statistic, areas: ClassAreas) -> float:
    """How much a mean of average precisions gains because each positive counts itself as a hit.

    That is little for any one class. But unlike the classes' errors it does not average out, so it
    matters in a mean over many small ones.
    """
    biases = []
    supports = []
    for table in filter(None, areas.tables):
        weights = table.positives.weights
        supports.append(weights.total)
        if weights.total_cases >= _CASES_FOR_NO_BIAS:
            biases.append(0.0)
            continue
        counts = table.counts
        hits = counts.cumulative.tp[1:]
        flagged = hits + counts.cumulative.fp[1:]
        own_weight = np.minimum(counts.positives, weights.total / weights.effective_size)
        gains = ratio(hits, flagged) - ratio(hits - own_weight, flagged - own_weight)
        biases.append(float(np.nansum(gains * (counts.positives / weights.total))))
    if statistic.average == "weighted":
        return float(np.average(biases, weights=supports))
    return sum(biases) / int(np.count_nonzero(areas.occurs))
