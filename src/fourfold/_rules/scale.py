"""Detect new scores on another scale than a threshold was set on, where it would mean nothing."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from fourfold._kernels import Array
from fourfold._metrics.scores import are_probabilities, is_probability
from fourfold._support.number_format import percent

_ALPHA = 1e-6
"""The significance level at which new scores are refused as being on another scale."""
_FEWEST_FOR_A_RANGE = 30
"""With fewer distinct scores, old or new, most new ones may lie outside the old range by chance."""
_NEAR_0_TO_1 = (-1, 5)
"""Scores within this range, such as cosines or a biomarker's, may well fill a batch in [0, 1]."""
_HIGHEST_USUAL_PROBABILITY = 1 - 1e-6
"""The probability at a logit of 13.8. Larger logits are rare."""
_SAMPLE_SIZE = 2000


@dataclass(frozen=True)
class ScoreScale:
    """The range of the original scores, on which a threshold was set."""

    lowest: float
    highest: float
    distinct: int
    """How many distinct scores there were."""
    between_0_and_1: int
    """How many of the distinct scores lay between 0 and 1."""

    @classmethod
    def from_scores(cls, distinct_scores: Array) -> Self:
        """Summarise the scale of an array of distinct scores."""
        return cls(
            lowest=float(distinct_scores.min()),
            highest=float(distinct_scores.max()),
            distinct=len(distinct_scores),
            between_0_and_1=int(np.count_nonzero(is_probability(distinct_scores))),
        )

    def in_words(self) -> str:
        """A description of the original scores, for an error message."""
        if are_probabilities(self.lowest, self.highest):
            return "probabilities, between 0 and 1"
        return f"scores from {self.lowest:.4g} to {self.highest:.4g}"

    def rules_out(self, scores: Array) -> bool:
        """Whether new scores are clearly on another scale than the original ones."""
        if are_probabilities(self.lowest, self.highest):
            return not are_probabilities(scores.min(), scores.max())
        share_between_0_and_1 = _smoothed_proportion(self.between_0_and_1, self.distinct)
        near_low, near_high = _NEAR_0_TO_1
        is_wide = self.lowest < near_low or self.highest > near_high
        if is_wide and _became_probabilities(scores, share_between_0_and_1):
            return True
        return self.excludes_most_of(scores)

    def excludes_most_of(self, scores: Array) -> bool:
        """Whether most new scores lie outside the original range, given enough scores to tell."""
        sample = _distinct_in_systematic_sample(scores)
        if min(len(sample), self.distinct) < _FEWEST_FOR_A_RANGE:
            return False
        is_outside = (sample < self.lowest) | (sample > self.highest)
        return bool(is_outside.mean() > 0.5)


@dataclass(frozen=True)
class ThresholdScale:
    """What a decision saved without a scale implies about its original scores."""

    threshold: float
    share_above: float
    """The share of the original cases whose score lay above the threshold."""
    cases: int

    def in_words(self) -> str:
        """A description of the original scores, for an error message."""
        return f"scores of which {percent(self.share_above)} lay above {self.threshold:.4g}"

    def rules_out(self, scores: Array, amounts: Array | None) -> bool:
        """Whether new scores, with weights `amounts`, are clearly on another scale."""
        share_above = _smoothed_proportion(self.share_above * self.cases, self.cases)
        if is_probability(self.threshold):
            # With negative scores, a threshold between 0 and 1 may well be on logits.
            return bool(scores.min() >= 0) and _too_many_exceed_1(scores, amounts, share_above)
        most_between_0_and_1 = 1 - share_above if self.threshold > 1 else share_above
        return _became_probabilities(scores, most_between_0_and_1)


def rules_out_logits(old: ScoreScale | None, probabilities: Array) -> bool:
    """Whether scores that should be logits look more like percentages or points.

    `probabilities` are the new scores after the sigmoid or softmax. `old` is the scale of the
    original probabilities, if it was saved.
    """
    if old is not None and old.excludes_most_of(probabilities):
        return True
    had_negative_logits = old is None or old.lowest < 0.5
    has_only_positive_logits = probabilities.min() >= 0.5
    is_extreme = probabilities.max() > _HIGHEST_USUAL_PROBABILITY
    is_enough = len(probabilities) >= _FEWEST_FOR_A_RANGE
    return bool(had_negative_logits and has_only_positive_logits and is_extreme and is_enough)


def _too_many_exceed_1(scores: Array, amounts: Array | None, old_bound: float) -> bool:
    """Whether significantly more than a share `old_bound` of non-negative scores lie above 1.

    The test is a one-sided binomial test, with `amounts` as weights. The bound's odds are doubled
    first, so that a mere rise in prevalence passes.
    """
    bound = 2 * old_bound / (1 + old_bound)
    share_above_1 = float(np.average(~is_probability(scores), weights=amounts))
    if share_above_1 <= bound:
        return False
    from scipy.special import bdtrc

    p_value = bdtrc(round(share_above_1 * len(scores)) - 1, len(scores), bound)
    return bool(p_value < _ALPHA)


def _became_probabilities(scores: Array, old_share: float) -> bool:
    """Whether all new scores lie in [0, 1], and are too many for that to be chance.

    `old_share` is an upper bound on the share of the original scores that lay in [0, 1].
    """
    if not are_probabilities(scores.min(), scores.max()):
        return False
    p_value = old_share ** len(_distinct_in_systematic_sample(scores))
    return bool(p_value < _ALPHA)


def _smoothed_proportion(successes: float, trials: int) -> float:
    """A proportion by Laplace's rule of succession, so that a few scores rule nothing out."""
    return (successes + 1) / (trials + 2)


def _distinct_in_systematic_sample(scores: Array) -> Array:
    """The distinct values among at most 2,000 evenly spaced scores."""
    return np.unique(scores[:: math.ceil(len(scores) / _SAMPLE_SIZE)])
