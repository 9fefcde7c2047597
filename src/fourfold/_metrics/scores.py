"""Metrics of a binary score: how well it ranks the cases, and its mean loss as a probability."""

from collections.abc import Callable
from functools import cached_property
from typing import TypeAlias

import numpy as np

from fourfold._kernels import Array
from fourfold._kernels.sums import running_sum
from fourfold._metrics.confusion import ratio
from fourfold._metrics.count_arrays import CountArrays
from fourfold._support.records import record

InfluenceByScore: TypeAlias = tuple[Array, Array]
"""A metric's derivative with respect to the weight of the positives at each distinct score, and
with respect to the weight of the negatives. It is the influence function over the total weight."""

EVEN_ODDS = 0.5
"""The default threshold of scores between 0 and 1."""
OUT_OF_RANGE = "the scores do not lie between 0 and 1, so they are not probabilities"
_FLOAT16_ROUNDING = 1e-3
"""How far outside 0 to 1 rounding can push a probability: one step of a 16-bit float."""
_FLOAT32_ROUNDING = 1e-6
"""How far below 0 rounding can push even a tiny probability: a few steps of a 32-bit float."""


def is_probability(scores: Array | float) -> Array:
    """A mask of the scores that lie between 0 and 1, allowing for rounding."""
    return np.asarray((scores >= -_FLOAT16_ROUNDING) & (scores <= 1 + _FLOAT16_ROUNDING))


def are_probabilities(lowest: float, highest: float) -> bool:
    """Whether scores with this minimum and maximum lie between 0 and 1, allowing for rounding."""
    # Tiny scores that go about as far below 0 as above it are margins, not rounded probabilities.
    is_signed = lowest < -max(_FLOAT16_ROUNDING * highest, _FLOAT32_ROUNDING)
    return bool(is_probability(lowest) and is_probability(highest) and not is_signed)


def clip_probabilities(probability: Array) -> Array:
    """Probabilities as float64, clipped to 0 to 1 in case rounding pushed any outside."""
    return np.asarray(np.clip(probability, 0, 1, dtype=np.float64))


@record()
class ScoreCounts:
    """The weight of the positives and of the negatives at each distinct score.

    The scores are in the order that they are flagged, the most positive first. A second axis of
    `positives` and `negatives` holds resamples.
    """

    scores: Array
    positives: Array
    negatives: Array

    @cached_property
    def cumulative(self) -> CountArrays:
        """The four counts at each threshold index. Index i flags the first i distinct scores."""
        tp = running_sum(self.positives)
        fp = running_sum(self.negatives)
        if tp.dtype.kind != "f":
            return CountArrays(tp=tp, fp=fp, fn=tp[-1] - tp, tn=fp[-1] - fp)
        # Floats are summed from the other end, since a difference would lose precision.
        fn = running_sum(self.positives[::-1])[::-1]
        tn = running_sum(self.negatives[::-1])[::-1]
        return CountArrays(tp=tp, fp=fp, fn=fn, tn=tn)


def roc_auc(counts: ScoreCounts) -> Array:
    """ROC AUC: the probability that a positive outranks a negative, a tie counting as half.

    Hanley and McNeil (1982), "The meaning and use of the area under a receiver operating
    characteristic (ROC) curve", Radiology.
    """
    cumulative = counts.cumulative
    tn = cumulative.tn
    fp = cumulative.fp
    proportion_of_positives = ratio(counts.positives, cumulative.tp[-1])
    negatives = np.where(fp[-1] > 0, fp[-1], np.nan)
    wins = (proportion_of_positives * ((tn[1:] + tn[:-1]) / negatives)).sum(0)
    losses = (proportion_of_positives * ((fp[1:] + fp[:-1]) / negatives)).sum(0)
    return ratio(wins, wins + losses)  # exactly 1 without losses, whatever the rounding


def average_precision(counts: ScoreCounts) -> Array:
    """The mean, over the positives, of the precision at the threshold that first flags each."""
    cumulative = counts.cumulative
    precision = ratio(cumulative.tp[1:], cumulative.tp[1:] + cumulative.fp[1:])
    precision = np.nan_to_num(precision, copy=False)
    positives = counts.positives.astype(np.float64)
    return ratio((positives * precision).sum(0), positives.sum(0))


def placements(counts: ScoreCounts) -> tuple[Array, Array]:
    """DeLong's placement values of a positive, and of a negative, at each score.

    A positive's is the proportion of the negatives that it outranks. A negative's is the proportion
    of the positives that outrank it. A tie counts as half. DeLong, DeLong and Clarke-Pearson
    (1988), Biometrics.
    """
    cumulative = counts.cumulative
    of_positives = ratio(cumulative.tn[1:] / 2 + cumulative.tn[:-1] / 2, cumulative.tn[0])
    of_negatives = ratio(cumulative.tp[1:] / 2 + cumulative.tp[:-1] / 2, cumulative.fn[0])
    return of_positives, of_negatives


def roc_auc_influence(counts: ScoreCounts, area: float) -> InfluenceByScore:
    """The influence of a positive and of a negative at each score on the ROC AUC, `area`.

    It is the placement value less the area, over the size of the case's class. DeLong, DeLong and
    Clarke-Pearson (1988), Biometrics.
    """
    positives, negatives = _class_totals(counts)
    of_positives, of_negatives = placements(counts)
    return ratio(of_positives - area, positives), ratio(of_negatives - area, negatives)


def average_precision_influence(counts: ScoreCounts, area: float) -> InfluenceByScore:
    """The influence of a positive and of a negative at each score on average precision, `area`."""
    cumulative = counts.cumulative
    positives, _ = _class_totals(counts)
    flagged = cumulative.tp[1:] + cumulative.fp[1:]
    precision = np.nan_to_num(ratio(cumulative.tp[1:], flagged), copy=False)
    # A case also changes the precision at every positive that is flagged with it or after it.
    # A positive adds (1 - precision) / flagged, and a negative subtracts precision / flagged.
    recall_per_flag = np.nan_to_num(ratio(counts.positives / positives, flagged), copy=False)
    raised = _sum_to_end(recall_per_flag * (1 - precision))
    lowered = _sum_to_end(recall_per_flag * precision)
    return (precision - area) / positives + raised, -lowered


def squared_error(probability: Array, is_positive: Array | bool) -> Array:
    """Each case's squared error as a probability of being positive. The mean is the Brier score.

    Brier (1950), "Verification of forecasts expressed in terms of probability", Monthly Weather
    Review.
    """
    return np.asarray(np.square(np.subtract(probability, is_positive, dtype=np.float64)))


def case_log_loss(probability: Array) -> Array:
    """Each case's log loss, -ln(p), from the probability p of its true class. It may be infinite.

    This is the logarithmic score of Good (1952), "Rational decisions", JRSS B.
    """
    with np.errstate(divide="ignore"):
        return np.asarray(0 - np.log(clip_probabilities(probability)))  # negating would give -0.0


def binary_log_loss(probability: Array, is_positive: Array | bool) -> Array:
    """Each case's log loss, from the probability of the positive class and the true outcome."""
    if is_positive is True:
        return case_log_loss(probability)
    with np.errstate(divide="ignore"):
        loss_if_negative: Array = 0 - np.log1p(-clip_probabilities(probability))
    if is_positive is False:
        return loss_if_negative
    return np.where(is_positive, case_log_loss(probability), loss_if_negative)


def mean_loss(counts: ScoreCounts, loss: Callable[[Array, bool], Array]) -> Array:
    """The weighted mean over the cases of `loss(probability, is_positive)`."""
    total = counts.positives.sum() + counts.negatives.sum()
    mean = 0.0
    for amounts, is_positive in ((counts.positives, True), (counts.negatives, False)):
        has_cases = amounts > 0  # an infinite loss counts only where there is a case
        mean += loss(counts.scores[has_cases], is_positive) @ (amounts[has_cases] / total)
    return np.asarray(mean)


def partial_roc_auc(counts: ScoreCounts, fpr: float) -> Array:
    """The ROC area up to the false positive rate `fpr`, scaled so that 0.5 is chance and 1 perfect.

    McClish (1989), "Analyzing a portion of the ROC curve", Medical Decision Making.
    """
    proportion_of_positives = ratio(counts.positives, counts.cumulative.tp[-1])
    false_positive_rates = ratio(counts.cumulative.fp, counts.cumulative.fp[-1])
    area = (proportion_of_positives * _mean_distance_below(false_positive_rates, fpr)).sum(0)
    area_by_chance = fpr**2 / 2
    return np.asarray(np.minimum(0.5 + (area - area_by_chance) / (2 * fpr - fpr**2), 1))


def partial_roc_auc_influence(counts: ScoreCounts, area: float, fpr: float) -> InfluenceByScore:
    """The influence of a positive and of a negative at each score on the partial ROC AUC."""
    false_positive_rates, recalls = _roc_curve(counts)
    recall_at_limit = float(np.interp(fpr, false_positive_rates, recalls))
    positives, negatives = _class_totals(counts)

    def influence(contributions: Array, amounts: Array, class_total: float) -> Array:
        """One class's contributions to the area, centred and put on McClish's scale."""
        centred: Array = contributions - contributions @ amounts / class_total
        return centred / class_total / (2 * fpr - fpr**2)

    return (
        influence(_mean_distance_below(false_positive_rates, fpr), counts.positives, positives),
        influence(-_mean_distance_below(recalls, recall_at_limit), counts.negatives, negatives),
    )


def recall_at_fpr(counts: ScoreCounts, fpr: float) -> Array:
    """The best recall of a threshold with a false positive rate up to `fpr`, not interpolated."""
    false_positive_rates, recalls = _roc_curve(counts)
    best = np.where(false_positive_rates <= fpr * (1 + 1e-12), recalls, 0).max(0)
    lacks_a_class = np.isnan(false_positive_rates[-1] + recalls[-1])
    return np.where(lacks_a_class, np.nan, best)


def _class_totals(counts: ScoreCounts) -> tuple[float, float]:
    """The total weight of the positives, and of the negatives."""
    return counts.cumulative.fn[0], counts.cumulative.tn[0]


def _sum_to_end(values: Array) -> Array:
    """For each element, the sum of that element and all later ones."""
    return np.cumsum(values[::-1])[::-1]


def _roc_curve(counts: ScoreCounts) -> tuple[Array, Array]:
    """The false positive rate and the recall at each threshold index."""
    cumulative = counts.cumulative
    return ratio(cumulative.fp, cumulative.fp[-1]), ratio(cumulative.tp, cumulative.tp[-1])


def _mean_distance_below(rates: Array, limit: float) -> Array:
    """The mean of `max(limit - rate, 0)` along each straight segment between two rising rates.

    `rates` is one coordinate of a ROC curve, so there is a segment for each distinct score.
    """
    at_start = np.maximum(limit - rates[:-1], 0)
    at_end = np.maximum(limit - rates[1:], 0)
    crosses_limit = (at_start > 0) & (at_end == 0)
    if_crossing = ratio(at_start**2, 2 * np.diff(rates, axis=0))
    return np.where(crosses_limit, if_crossing, (at_start + at_end) / 2)
