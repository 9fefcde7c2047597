"""Closed-form intervals for proportions and their ratios. Sample sizes may be effective ones."""

import math
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from fourfold._columns.weights import Weights
from fourfold._data.evaluation import Evaluation
from fourfold._intervals.estimate import (
    Estimate,
    Estimates,
    Settings,
    Values,
    bounded,
)
from fourfold._kernels import Array
from fourfold._metrics.confusion import ratio
from fourfold._metrics.entry import CountMetric, Metric
from fourfold._metrics.statistic import Statistic, count_metric
from fourfold._tables.confusion import ConfusionTable
from fourfold._tables.label_counts import LabelCounts
from fourfold._tables.outcome import Outcome, hits_and_misses

_LARGEST_EXPONENT = 300
_FEW_HITS = 3.5
"""Wilson's lower end is too high for up to three hits: Brown, Cai and DasGupta (2001)."""
_HEAVY = 2
"""Few hits get the exact lower end if each weighs over so many times as much as a miss."""
_EQUAL_TO_ACCURACY = ("micro_precision", "micro_recall", "micro_f1", "weighted_recall")
_ABOUT_FLAGGED_CASES = ("lr_positive", "precision")
"""The likelihood ratio and the predictive value of a flag. The other two are of its absence."""


def binomial_ends(share: ArrayLike, cases: ArrayLike, settings: Settings) -> tuple[Array, Array]:
    """The ends of the interval of a proportion `share` among so many independent cases.

    It is the score interval of Wilson (1927), JASA; or if the method is "exact", that of Clopper
    and Pearson (1934), Biometrika.
    """
    share = np.asarray(share, np.float64)
    cases = np.asarray(cases, np.float64)
    with np.errstate(all="ignore"):
        if settings.method == "exact":
            from scipy.special import betaincinv

            hits = share * cases
            misses = (1 - share) * cases
            low = betaincinv(hits, misses + 1, settings.tail)
            high = betaincinv(hits + 1, misses, 1 - settings.tail)
        else:
            shrinkage = settings.z**2 / cases
            centre = share + shrinkage / 2
            half_width = np.sqrt(shrinkage * (share * (1 - share) + shrinkage / 4))
            low = (centre - half_width) / (1 + shrinkage)
            high = (centre + half_width) / (1 + shrinkage)
    return np.where(share == 0, 0.0, low), np.where(share == 1, 1.0, high)


def weighted_ends(hits: Outcome, misses: Outcome, settings: Settings) -> tuple[Array, Array]:
    """The ends of the interval of a weighted proportion. Equal weights give `binomial_ends`."""
    low = _weighted_lower_end(hits, misses, settings)
    low_of_complement = _weighted_lower_end(misses, hits, settings)
    return low, 1 - low_of_complement


def _weighted_lower_end(hits: Outcome, misses: Outcome, settings: Settings) -> Array:
    """The lower end of a weighted proportion: how far it falls if some misses went unseen.

    Hits and misses are each counted in cases of their own weight, the misses' with caution. The
    binomial end for those two counts is then turned back into a share of the weight.
    """
    hit_weight = np.where(hits.amount > 0, hits.typical_weight, 1)
    hit_count = ratio(hits.amount, hit_weight)
    miss_weight = misses.with_spread_of(hits).cautious_weight
    cases = hit_count + ratio(misses.amount + misses.tail_excess, miss_weight)
    share_of_cases, _ = binomial_ends(ratio(hit_count, cases), cases, settings)
    has_few_heavy_hits = (hit_count < _FEW_HITS) & (hit_weight > _HEAVY * miss_weight)
    if has_few_heavy_hits.any():
        exact, _ = binomial_ends(ratio(hit_count, cases), cases, replace(settings, method="exact"))
        share_of_cases = np.where(has_few_heavy_hits, exact, share_of_cases)
    hit_amount = share_of_cases * hit_weight
    return ratio(hit_amount, hit_amount + (1 - share_of_cases) * miss_weight)


def proportion_of_rows(
    value: float, is_hit: Array, weights: Weights, settings: Settings
) -> Estimate:
    """The binomial interval of `value`, the share of the weight in the rows that are hits."""
    if not weights.weighted:
        return as_proportion_of(weights.total_cases, value, (0, 1), settings)
    ends = weighted_ends(*hits_and_misses(is_hit, weights), settings)
    return bounded(value, ends, (0, 1), settings.binomial_method)


def as_proportion_of(
    cases: float, value: float, within: tuple[float, float], settings: Settings
) -> Estimate:
    """The binomial interval of a value among so many cases, with its range scaled to 0 and 1."""
    lowest, highest = within
    if math.isinf(highest):
        return bounded(value, within, within, "none")
    span = highest - lowest
    ends = np.array(binomial_ends((value - lowest) / span, cases, settings))
    return bounded(value, lowest + span * ends, within, settings.binomial_method)


def ends_within(value: float, half_width: float, within: tuple[float, float]) -> Array:
    """`value` plus and minus `half_width`, on a scale on which the ends stay inside a range.

    That is the logit scale, the log scale if the range has no upper limit, and the plain one if it
    has no lower limit. The value must lie strictly inside the range.
    """
    lowest, highest = within
    signs = np.array([-1, 1])
    if math.isinf(lowest):
        return np.asarray(value + signs * half_width)
    height = value - lowest
    span = highest - lowest
    share_above = 1 - height / span  # which is 1 without an upper limit, giving the log scale
    odds_ratios = np.exp(signs * min(half_width / (height * share_above), _LARGEST_EXPONENT))
    return np.asarray(lowest + height * odds_ratios / (share_above + height * odds_ratios / span))


def is_binomial_for_class(metric: Metric) -> bool:
    """Whether one class's value is a proportion, or rises with one as F1 does with Jaccard."""
    return isinstance(metric, CountMetric) and (metric.trials is not None or metric.name == "f1")


def proportion_behind(metric: Metric) -> CountMetric:
    """The binomial proportion that decides a metric: Jaccard's index for F1, and else itself."""
    return count_metric("jaccard" if metric.name == "f1" else metric.name)


def f1_from_jaccard(jaccard: Array) -> Array:
    """F1 = 2J / (1 + J)."""
    return np.asarray(2 * jaccard / (1 + jaccard))


def is_proportion_of_all_cases(statistic: Statistic, evaluation: Evaluation) -> bool:
    """Whether a statistic of the whole matrix is a proportion of all its cases, like accuracy."""
    if evaluation.classes.is_multilabel:
        return False
    if statistic.average:
        return statistic.name in _EQUAL_TO_ACCURACY and not evaluation.confusion.counts.invalid
    return statistic.name == "baseline_accuracy" or is_binomial_for_class(statistic.metric)


def ends_of_each_class(
    metric: Metric, counts: LabelCounts, settings: Settings
) -> tuple[Array, Array, str]:
    """Every class's lower and upper binomial end for a metric, and the name of the method."""
    proportion = proportion_behind(metric)
    if counts.is_weighted:
        low, high = weighted_ends(*counts.hits_and_misses(proportion), settings)
    else:
        shares = proportion.values(counts.amounts)
        low, high = binomial_ends(shares, counts.effective_trials(proportion), settings)
    if metric.name != "f1":
        return low, high, settings.binomial_method
    return f1_from_jaccard(low), f1_from_jaccard(high), f"{settings.binomial_method}-jaccard"


def estimate_proportions(values: Values, evaluation: Evaluation, settings: Settings) -> Estimates:
    """The binomial intervals of proportions such as accuracy and recall, and of F1."""
    confusion = evaluation.confusion
    estimates = {}
    for statistic, value in values.items():
        class_index = statistic.class_index_in(evaluation.classes)
        if class_index is None:
            is_hit = _hit_cells(statistic, confusion)
            estimates[statistic] = proportion_of_rows(value, is_hit, confusion.weights, settings)
            continue
        low, high, method = ends_of_each_class(statistic.metric, confusion.label_counts, settings)
        estimates[statistic] = bounded(value, (low[class_index], high[class_index]), (0, 1), method)
    return estimates


def _hit_cells(statistic: Statistic, table: ConfusionTable) -> Array:
    """Which of a table's cells are the hits of a proportion of all its cases."""
    if statistic.name == "baseline_accuracy":
        return np.asarray(table.true == np.bincount(table.true, table.weights.amounts).argmax())
    is_right = np.asarray(table.true == table.pred)
    return ~is_right if statistic.name == "error_rate" else is_right


def estimate_ratios(values: Values, evaluation: Evaluation, settings: Settings) -> Estimates:
    """The intervals of the likelihood ratios and the diagnostic odds ratio, on the log scale.

    Simel, Samsa and Matchar (1991), "Likelihood ratios with confidence", Journal of Clinical
    Epidemiology; and for the odds ratio Woolf (1955), Annals of Human Genetics.
    """
    return {
        statistic: bounded(
            value, _ratio_ends(statistic, evaluation, settings), (0, math.inf), "log"
        )
        for statistic, value in values.items()
    }


def estimate_predictive_values(
    values: Values, evaluation: Evaluation, settings: Settings
) -> Estimates:
    """The intervals of precision and NPV at a target prevalence: Bayes' rule on a ratio's ends.

    Mercaldo, Lau and Zhou (2007), "Confidence intervals for predictive values with an emphasis to
    case-control studies", Statistics in Medicine.
    """
    prevalence = evaluation.design.prevalence
    if prevalence is None:
        raise TypeError("Without a target prevalence, a predictive value is a proportion.")
    estimates = {}
    for statistic, value in values.items():
        # These are not made into odds, as the other class of a tiny prevalence has a share of 1.
        positives = prevalence * _ratio_ends(statistic, evaluation, settings)
        negatives = 1 - prevalence
        if statistic.name in _ABOUT_FLAGGED_CASES:
            ends = positives / (positives + negatives)
        else:
            ends = negatives / (positives[::-1] + negatives)
        estimates[statistic] = bounded(value, ends, (0, 1), "logit")
    return estimates


def ratio_of_proportions_ends(hits: Array, misses: Array, settings: Settings) -> Array:
    """The ends for the first of two proportions over the second, on the log scale.

    Katz, Baptista, Azen and Pike (1978), Biometrics.
    """
    hits, misses = _with_continuity_correction(hits, misses)
    first, second = hits / (hits + misses)
    return _log_ends(first / second, (1 / hits - 1 / (hits + misses)).sum(), settings)


def _ratio_ends(statistic: Statistic, evaluation: Evaluation, settings: Settings) -> Array:
    """The ends of the odds ratio, of a likelihood ratio, or of that behind a predictive value."""
    counts = evaluation.confusion.label_counts.effective_counts(1)
    flagged = np.array([counts.tp, counts.fp], np.float64)
    unflagged = np.array([counts.fn, counts.tn], np.float64)
    if statistic.name == "dor":
        cells = _with_continuity_correction(flagged, unflagged)
        (tp, fp), (fn, tn) = cells
        return _log_ends(tp * tn / (fp * fn), (1 / cells).sum(), settings)
    if statistic.name in _ABOUT_FLAGGED_CASES:
        return ratio_of_proportions_ends(flagged, unflagged, settings)
    return ratio_of_proportions_ends(unflagged, flagged, settings)


def _with_continuity_correction(hits: Array, misses: Array) -> Array:
    """A table of hits and misses, with half a case added to each cell if one is all but empty.

    An empty cell would leave a ratio without an end. Haldane (1956), Annals of Human Genetics.
    """
    cells = np.array([hits, misses])
    return cells + 0.5 if cells.min() < 0.5 else cells


def _log_ends(ratio: float, variance_of_log: float, settings: Settings) -> Array:
    """The ends of the interval of a ratio whose logarithm is normal."""
    half_width = settings.z * math.sqrt(max(variance_of_log, 0))
    return np.asarray(ratio * np.exp([-half_width, half_width]))
