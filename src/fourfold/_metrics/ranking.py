"""Metrics of scores, from the mass of each class at each distinct score."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fourfold._kernels import Array
from fourfold._kernels.sums import running_sum
from fourfold._metrics.multiclass import ratio
from fourfold._metrics.outcomes import Outcomes


@dataclass(frozen=True)
class Steps:
    """Distinct scores in the order that they are flagged. A second axis holds resamples."""

    scores: Array
    positives: Array
    negatives: Array

    @cached_property
    def outcomes(self) -> Outcomes:
        """The counts in each state: state i flags the first i scores."""
        tp, fp = running_sum(self.positives), running_sum(self.negatives)
        if tp.dtype.kind != "f":
            return Outcomes(tp=tp, fp=fp, fn=tp[-1] - tp, tn=fp[-1] - fp)
        # Summed from the other end, since a difference of floats would cancel.
        fn, tn = running_sum(self.positives[::-1]), running_sum(self.negatives[::-1])
        return Outcomes(tp=tp, fp=fp, fn=fn[::-1], tn=tn[::-1])


def roc_auc(steps: Steps) -> Array:
    """The chance that a positive outranks a negative, a tie counting as half."""
    c = steps.outcomes
    share = ratio(steps.positives, c.tp[-1])
    negatives = np.where(c.fp[-1] > 0, c.fp[-1], np.nan)
    wins = (share * ((c.tn[1:] + c.tn[:-1]) / negatives)).sum(0)
    losses = (share * ((c.fp[1:] + c.fp[:-1]) / negatives)).sum(0)
    return ratio(wins, wins + losses)  # exactly 1 without losses, whatever the rounding


def average_precision(steps: Steps) -> Array:
    """The mean, over the positives, of the precision at the threshold that first flags each."""
    c = steps.outcomes
    precision = np.nan_to_num(ratio(c.tp[1:], c.tp[1:] + c.fp[1:]), copy=False)
    positives = steps.positives.astype(np.float64)
    return ratio((positives * precision).sum(0), positives.sum(0))
