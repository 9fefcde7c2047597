"""Intervals that follow from proportions by a formula. Cases may be effective ones."""

import math
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from fourfold._data.evaluation import Evaluation
from fourfold._intervals.estimate import Estimate, Estimates, Settings, Values, bounded, combined
from fourfold._kernels import Array
from fourfold._metrics.averages import occurring
from fourfold._metrics.entry import CountMetric, Metric
from fourfold._metrics.statistic import Statistic, count_metric
from fourfold._tables.confusion import LabelCounts

FEW_CLASSES = 10
"""With more, no single class decides a mean."""
_LIKE_ACCURACY = ("micro_precision", "micro_recall", "micro_f1", "weighted_recall")
IS_OF_FLAGGED = {"lr_positive": True, "lr_negative": False, "precision": True, "npv": False}
"""For the likelihood ratios and the predictive values, whether each is about the flagged cases."""


def proportion(share: ArrayLike, cases: ArrayLike, settings: Settings) -> tuple[Array, Array]:
    """Wilson's score interval, or Clopper and Pearson's if the method is "exact"."""
    share, cases = np.asarray(share, np.float64), np.asarray(cases, np.float64)
    with np.errstate(all="ignore"):
        if settings.method == "exact":
            from scipy.special import betaincinv

            hits, misses = share * cases, (1 - share) * cases
            low = betaincinv(hits, misses + 1, settings.tail)
            high = betaincinv(hits + 1, misses, 1 - settings.tail)
        else:
            pull = settings.z**2 / cases
            spread = np.sqrt(pull * (share * (1 - share) + pull / 4))
            low, high = ((share + pull / 2 + side * spread) / (1 + pull) for side in (-1, 1))
    return np.where(share == 0, 0.0, low), np.where(share == 1, 1.0, high)


def as_share_of(
    cases: float, value: float, within: tuple[float, float], settings: Settings
) -> Estimate:
    """The interval that a value would have as a share of so many cases, stretched to its range."""
    low, high = within
    if math.isinf(high):
        return bounded(value, within, within, "none")
    ends = np.array(proportion((value - low) / (high - low), cases, settings))
    return bounded(value, low + (high - low) * ends, within, settings.binomial_method)


def on_logit_scale(share: float, reach: float) -> tuple[float, float]:
    """`share` plus and minus `reach`, taken in log odds so that it leans away from 0 and 1."""
    factor = math.exp(-reach / (share * (1 - share)))
    return share * factor / (share * factor + (1 - share)), share / (share + (1 - share) * factor)


def is_share_of_class(metric: Metric) -> bool:
    """Whether one class's value is a proportion, or rises with one as F1 does with Jaccard."""
    return isinstance(metric, CountMetric) and (metric.trials is not None or metric.name == "f1")


def is_share_of_all(statistic: Statistic, evaluation: Evaluation) -> bool:
    """Whether a statistic of the whole matrix is a share of all its cases."""
    if evaluation.classes.is_multilabel:
        return False
    if statistic.average:
        return statistic.name in _LIKE_ACCURACY and not evaluation.confusion.counts.invalid
    return statistic.name == "baseline_accuracy" or is_share_of_class(statistic.metric)


def ends_of_each_class(
    metric: CountMetric, counts: LabelCounts, settings: Settings
) -> tuple[Array, Array, str]:
    """The ends of a share for every class at once, and their method."""
    share = count_metric("jaccard") if metric.name == "f1" else metric
    low, high = proportion(share.values(counts.amounts), counts.effective_trials(share), settings)
    if share is metric:
        return low, high, settings.binomial_method
    with np.errstate(invalid="ignore"):  # a class whose weights vanish has no ends
        return 2 * low / (1 + low), 2 * high / (1 + high), f"{settings.binomial_method}-jaccard"


def of_shares(values: Values, evaluation: Evaluation, settings: Settings) -> Estimates:
    """The intervals of proportions, and of F1."""
    found, confusion = {}, evaluation.confusion
    for statistic, value in values.items():
        metric, row = statistic.metric, statistic.row_in(evaluation.classes)
        if row is None:
            found[statistic] = as_share_of(
                confusion.weights.effective_size, value, (0, 1), settings
            )
        else:
            assert isinstance(metric, CountMetric)
            low, high, method = ends_of_each_class(metric, confusion.label_counts, settings)
            found[statistic] = bounded(value, (low[row], high[row]), (0, 1), method)
    return found


def of_ratios(values: Values, evaluation: Evaluation, settings: Settings) -> Estimates:
    """The log method: Simel's for the likelihood ratios, and Woolf's for the odds ratio."""
    return {
        s: bounded(value, _ratio_ends(s, evaluation, settings), (0, math.inf), "log")
        for s, value in values.items()
    }


def of_mean_of_shares(
    statistic: Statistic, value: float, evaluation: Evaluation, settings: Settings
) -> Estimate:
    """The classes' own intervals combined, which holds up for a tiny class."""
    metric = count_metric("recall") if statistic.name == "balanced_accuracy" else statistic.metric
    assert isinstance(metric, CountMetric)
    counts = evaluation.confusion.label_counts
    support = counts.amounts.tp + counts.amounts.fn
    shares = {"macro": occurring(counts.amounts), "weighted": support}.get(
        statistic.average or "", support > 0
    )
    if np.count_nonzero(shares) <= FEW_CLASSES:
        settings = replace(settings, method="exact")
    low, high, _ = ends_of_each_class(metric, counts, settings)
    return combined(value, shares, metric.values(counts.amounts), (low, high), metric.worst)


def of_predictive_values(values: Values, evaluation: Evaluation, settings: Settings) -> Estimates:
    """Mercaldo's interval at a set prevalence: Bayes' rule on the likelihood ratio's ends."""
    found, prevalence = {}, evaluation.design.prevalence
    assert prevalence is not None
    for statistic, value in values.items():
        # These are not made into odds, as the other class of a tiny prevalence has a share of 1.
        positives = prevalence * _ratio_ends(statistic, evaluation, settings)
        negatives = 1 - prevalence
        if IS_OF_FLAGGED[statistic.name]:
            ends = positives / (positives + negatives)
        else:
            ends = negatives / (positives[::-1] + negatives)
        found[statistic] = bounded(value, ends, (0, 1), "logit")
    return found


def ratio_of_shares(hits: Array, misses: Array, settings: Settings) -> Array:
    """The log method's ends for one share over another."""
    hits, misses = _without_empty_cell(hits, misses)
    first, second = hits / (hits + misses)
    return _on_log_scale(first / second, (1 / hits - 1 / (hits + misses)).sum(), settings)


def _ratio_ends(statistic: Statistic, evaluation: Evaluation, settings: Settings) -> Array:
    c = evaluation.confusion.label_counts.effective_counts(1)
    flagged, passed = np.array([[c.tp, c.fp], [c.fn, c.tn]], np.float64)
    if statistic.name != "dor":
        hits, misses = (flagged, passed) if IS_OF_FLAGGED[statistic.name] else (passed, flagged)
        return ratio_of_shares(hits, misses, settings)
    cells = _without_empty_cell(flagged, passed)
    (tp, fp), (fn, tn) = cells
    return _on_log_scale(tp * tn / (fp * fn), (1 / cells).sum(), settings)


def _without_empty_cell(hits: Array, misses: Array) -> Array:
    """Half a case is added to each cell if one is all but empty, which would leave no end."""
    cells = np.array([hits, misses])
    return cells + 0.5 if cells.min() < 0.5 else cells


def _on_log_scale(ratio: float, variance: float, settings: Settings) -> Array:
    reach = settings.z * math.sqrt(max(variance, 0))
    return np.asarray(ratio * np.exp([-reach, reach]))
