"""Metrics of scores: how well they rank, and their mean losses as probabilities."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from fourfold._kernels import Array
from fourfold._kernels.sums import running_sum
from fourfold._metrics.confusion import ratio
from fourfold._metrics.count_arrays import CountArrays
from fourfold._support.records import record

OUT_OF_RANGE = "the scores do not lie between 0 and 1, so they are not probabilities"
_ROUNDING = 1e-3
"""How far outside 0 to 1 rounding can push a probability: one step of a 16-bit float."""
_SINGLE_ROUNDING = 1e-6
"""How far below 0 rounding can push even a tiny probability: a few steps of a 32-bit float."""


def is_probability(scores: Array | float) -> Array:
    """Which scores lie between 0 and 1, give or take rounding."""
    return np.asarray((scores >= -_ROUNDING) & (scores <= 1 + _ROUNDING))


def are_probabilities(lowest: float, highest: float) -> bool:
    """Whether a range of scores lies between 0 and 1, give or take rounding."""
    # Scores that are all tiny, and as often below 0 as above, are margins.
    is_signed = lowest < -max(_ROUNDING * highest, _SINGLE_ROUNDING)
    return bool(is_probability(lowest) and is_probability(highest) and not is_signed)


def clip_probabilities(probability: Array) -> Array:
    """Probabilities in 64 bits, with any that rounding has pushed past 0 or 1 put back there."""
    return np.asarray(np.clip(probability, 0, 1, dtype=np.float64))


@record()
class ScoreCounts:
    """Distinct scores in the order that they are flagged. A second axis holds resamples."""

    scores: Array
    positives: Array
    negatives: Array

    @cached_property
    def cumulative(self) -> CountArrays:
        """The four counts at each threshold index. Index i flags the first i scores."""
        tp, fp = running_sum(self.positives), running_sum(self.negatives)
        if tp.dtype.kind != "f":
            return CountArrays(tp=tp, fp=fp, fn=tp[-1] - tp, tn=fp[-1] - fp)
        # Summed from the other end, since a difference of floats would cancel.
        fn, tn = running_sum(self.positives[::-1]), running_sum(self.negatives[::-1])
        return CountArrays(tp=tp, fp=fp, fn=fn[::-1], tn=tn[::-1])


def roc_auc(counts: ScoreCounts) -> Array:
    """The chance that a positive outranks a negative, a tie counting as half."""
    c = counts.cumulative
    share = ratio(counts.positives, c.tp[-1])
    negatives = np.where(c.fp[-1] > 0, c.fp[-1], np.nan)
    wins = (share * ((c.tn[1:] + c.tn[:-1]) / negatives)).sum(0)
    losses = (share * ((c.fp[1:] + c.fp[:-1]) / negatives)).sum(0)
    return ratio(wins, wins + losses)  # exactly 1 without losses, whatever the rounding


def average_precision(counts: ScoreCounts) -> Array:
    """The mean, over the positives, of the precision at the threshold that first flags each."""
    c = counts.cumulative
    precision = np.nan_to_num(ratio(c.tp[1:], c.tp[1:] + c.fp[1:]), copy=False)
    positives = counts.positives.astype(np.float64)
    return ratio((positives * precision).sum(0), positives.sum(0))


def placements(counts: ScoreCounts) -> tuple[Array, Array]:
    """At each score, the share of the other class that a positive, and a negative, outranks."""
    c = counts.cumulative
    return ratio(c.tn[1:] / 2 + c.tn[:-1] / 2, c.tn[0]), ratio(
        c.tp[1:] / 2 + c.tp[:-1] / 2, c.fn[0]
    )


def roc_auc_influence(counts: ScoreCounts, area: float) -> tuple[Array, Array]:
    """How far one unit of positives, and one of negatives, at each score moves ROC AUC."""
    c, (of_positives, of_negatives) = counts.cumulative, placements(counts)
    return ratio(of_positives - area, c.fn[0]), ratio(of_negatives - area, c.tn[0])


def average_precision_influence(counts: ScoreCounts, area: float) -> tuple[Array, Array]:
    """How far one unit of positives, and one of negatives, at each score moves the area."""
    c = counts.cumulative
    flagged = c.tp[1:] + c.fp[1:]
    precision = np.nan_to_num(ratio(c.tp[1:], flagged), copy=False)
    # A case also changes the precision at every later positive.
    later = np.nan_to_num(ratio(counts.positives / c.fn[0], flagged), copy=False)[::-1]
    raised, lowered = (np.cumsum(later * share[::-1])[::-1] for share in (1 - precision, precision))
    return (precision - area) / c.fn[0] + raised, -lowered


def squared_error(probability: Array, is_positive: Array | bool) -> Array:
    """Each case's part in the Brier score."""
    return np.asarray(np.square(np.subtract(probability, is_positive, dtype=np.float64)))


def surprise(probability: Array) -> Array:
    """Each case's part in the log loss, from the probability of what came true. It may be inf."""
    with np.errstate(divide="ignore"):
        return np.asarray(0 - np.log(clip_probabilities(probability)))


def binary_surprise(probability: Array, is_positive: Array | bool) -> Array:
    """Each case's part in the log loss, from the probability of the positive class."""
    if is_positive is True:
        return surprise(probability)
    with np.errstate(divide="ignore"):
        of_negative: Array = 0 - np.log1p(-clip_probabilities(probability))
    if is_positive is False:
        return of_negative
    return np.where(is_positive, surprise(probability), of_negative)


def mean_loss(counts: ScoreCounts, loss: Callable[[Array, bool], Array]) -> Array:
    """The mean of a loss over the cases. An infinite one counts only where there is a case."""
    total = counts.positives.sum() + counts.negatives.sum()
    return np.asarray(
        sum(
            loss(counts.scores[amounts > 0], is_positive) @ (amounts[amounts > 0] / total)
            for amounts, is_positive in ((counts.positives, True), (counts.negatives, False))
        )
    )


def partial_roc_auc(counts: ScoreCounts, fpr: float) -> Array:
    """The area up to a false positive rate, on McClish's scale: 0.5 is chance and 1 is perfect."""
    share = ratio(counts.positives, counts.cumulative.tp[-1])
    area = (share * _width_after(_rates(counts)[0], fpr)).sum(0)
    return np.asarray(np.minimum(0.5 + (area - fpr**2 / 2) / (2 * fpr - fpr**2), 1))


def partial_roc_auc_influence(counts: ScoreCounts, area: float, fpr: float) -> tuple[Array, Array]:
    """How far one unit of positives, and one of negatives, at each score moves the partial area."""
    (alarms, recalls), c = _rates(counts), counts.cumulative
    reached = float(np.interp(fpr, alarms, recalls))
    moves = _width_after(alarms, fpr), -_width_after(recalls, reached)
    sides = zip(moves, (counts.positives, counts.negatives), (c.fn[0], c.tn[0]), strict=True)
    up, down = (
        (m - m @ amounts / total) / total / (2 * fpr - fpr**2) for m, amounts, total in sides
    )
    return up, down


def recall_at_fpr(counts: ScoreCounts, fpr: float) -> Array:
    """The best recall of any real threshold whose false positive rate is at most this."""
    alarms, recalls = _rates(counts)
    best = np.where(alarms <= fpr * (1 + 1e-12), recalls, 0).max(0)
    return np.where(np.isnan(alarms[-1] + recalls[-1]), np.nan, best)


def _rates(counts: ScoreCounts) -> tuple[Array, Array]:
    """The false positive rate and the recall at each threshold index."""
    c = counts.cumulative
    return ratio(c.fp, c.fp[-1]), ratio(c.tp, c.tp[-1])


def _width_after(rates: Array, limit: float) -> Array:
    """At each score, how far a rising rate is below a limit, on average while it passes there."""
    before, after = (np.maximum(limit - ends, 0) for ends in (rates[:-1], rates[1:]))
    crosses = (before > 0) & (after == 0)
    return np.where(crosses, ratio(before**2, 2 * np.diff(rates, axis=0)), (before + after) / 2)
