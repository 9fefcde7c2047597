"""The scale of the scores that a threshold was set on. On another, the threshold means nothing."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from fourfold._kernels import Array
from fourfold._metrics.scores import are_probabilities, is_probability

_BEYOND_CHANCE = 1e-6
"""New scores are refused only if the old scale would give the like less often than this."""
_FEWEST_FOR_A_RANGE = 30
"""With fewer distinct scores, old or new, most new ones may lie outside the old range by chance."""
_MOST_INSPECTED = 2000


@dataclass(frozen=True)
class ScoreScale:
    """Where some scores lay."""

    lowest: float
    highest: float
    distinct: int
    """How many distinct scores there were."""
    between_0_and_1: int
    """How many of those lay between 0 and 1."""

    @classmethod
    def of(cls, distinct_scores: Array) -> Self:
        """The scale of some distinct scores."""
        return cls(
            lowest=float(distinct_scores.min()),
            highest=float(distinct_scores.max()),
            distinct=len(distinct_scores),
            between_0_and_1=int(np.count_nonzero(is_probability(distinct_scores))),
        )

    def mismatch(self, scores: Array) -> str | None:
        """What the old scores were, in words, if new ones are plainly on another scale."""
        if are_probabilities(self.lowest, self.highest):
            fits = are_probabilities(scores.min(), scores.max())
            return None if fits else "probabilities, between 0 and 1"
        # Laplace's rule of succession, so that a few old scores rule nothing out.
        share_between_0_and_1 = (self.between_0_and_1 + 1) / (self.distinct + 2)
        if _became_probabilities(scores, share_between_0_and_1) or self._excludes_most_of(scores):
            return f"scores from {self.lowest:.4g} to {self.highest:.4g}"
        return None

    def _excludes_most_of(self, scores: Array) -> bool:
        inspected = _some_distinct(scores)
        if min(len(inspected), self.distinct) < _FEWEST_FOR_A_RANGE:
            return False
        is_outside = (inspected < self.lowest) | (inspected > self.highest)
        return bool(is_outside.mean() > 0.5)


def mismatch_by_threshold(
    threshold: float, share_above: float, cases: int, scores: Array, amounts: Array | None
) -> str | None:
    """As `ScoreScale.mismatch`, for a decision that recorded no scale.

    All that it tells of the old scores is that, of so many `cases`, a `share_above` lay above the
    threshold. `amounts` are the weights of the new scores.
    """
    smoothed_above = (share_above * cases + 1) / (cases + 2)
    if not is_probability(threshold):
        share_on_side_of_0_to_1 = 1 - smoothed_above if threshold > 1 else smoothed_above
        is_other = _became_probabilities(scores, share_on_side_of_0_to_1)
        return f"scores around its threshold of {threshold:.4g}" if is_other else None
    if scores.min() < 0:  # A threshold between 0 and 1 may well be on logits.
        return None
    # No more of the old scores lay above 1 than above the threshold. Double the odds, for drift.
    most_over_1 = 2 * smoothed_above / (1 + smoothed_above)
    share_over_1 = float(np.average(~is_probability(scores), weights=amounts))
    if (
        share_over_1 > most_over_1
        and _binomial_tail(share_over_1, len(scores), most_over_1) < _BEYOND_CHANCE
    ):
        return "scores of which far fewer lay above 1"
    return None


def _binomial_tail(share: float, trials: int, chance: float) -> float:
    """The probability that at least a share of some trials succeed."""
    from scipy.special import bdtrc

    return float(bdtrc(round(share * trials) - 1, trials, chance))


def _became_probabilities(scores: Array, old_share: float) -> bool:
    """Whether all scores lie between 0 and 1, where at most `old_share` of the old ones did."""
    if not are_probabilities(scores.min(), scores.max()):
        return False
    return bool(old_share ** len(_some_distinct(scores)) < _BEYOND_CHANCE)


def _some_distinct(scores: Array) -> Array:
    """The distinct values among scores taken evenly from all the rows."""
    return np.unique(scores[:: math.ceil(len(scores) / _MOST_INSPECTED)])
