"""The hits, or the misses, of a weighted proportion, and what one more of them would weigh.

A sample with few misses hides how much a miss weighs. If one unflagged case in 50 was labelled, no
miss among them is weak evidence, though the hits that were seen all weigh 1.
"""

from functools import cached_property

import numpy as np

from fourfold._columns.weights import Weights
from fourfold._kernels import Array
from fourfold._metrics.confusion import ratio
from fourfold._support.records import record

NOTABLY_HEAVIER = 1.25
"""An unseen case that is heavier by a smaller factor than this changes too little to matter."""
_PSEUDO_CASES = 2
"""How many cases of the unseen weight are averaged with those that were seen, at any level."""


@record()
class Outcome:
    """Sums over the cases that have one outcome. Each may be an array with a value a class."""

    cases: Array
    amount: Array
    """The sum of the weights."""
    squares: Array
    """The sum of the squared weights."""
    expected_weight: Array
    """What a case with this outcome should weigh, to judge by the other cases."""

    @cached_property
    def typical_weight(self) -> Array:
        """Σw² / Σw, or NaN without cases. It is the amount over Kish's effective sample size."""
        return ratio(self.squares, self.amount)

    @cached_property
    def unseen_weight(self) -> Array:
        """What a case with this outcome may weigh, if it is not in the sample.

        Weights that vary have a tail, which a sample seldom shows. For that, Σw³ / Σw² is taken
        from a log-normal distribution with the same mean and variance. No weight is above √Σw².
        """
        mean_weight = ratio(self.amount, self.cases)
        in_tail = self.typical_weight * ratio(self.typical_weight, mean_weight)
        heaviest_own = np.fmax(np.fmin(in_tail, np.sqrt(self.squares)), self.typical_weight)
        return np.asarray(np.fmax(self.expected_weight, heaviest_own))

    @cached_property
    def cautious_weight(self) -> Array:
        """The typical weight if a few unseen cases are added. It is never below the typical one."""
        unseen_amount = _PSEUDO_CASES * self.unseen_weight
        return ratio(self.squares + unseen_amount * self.unseen_weight, self.amount + unseen_amount)

    @property
    def cautious_count(self) -> Array:
        """How many cases of the cautious weight the amount is worth."""
        return ratio(self.amount, self.cautious_weight)


def hits_and_misses(is_hit: Array, weights: Weights) -> tuple[Outcome, Outcome]:
    """The outcomes of a proportion of all the rows. An unseen case should weigh as any other."""
    amounts = weights.amounts / weights.safe_scale
    squares = np.square(weights.root_sum_squares / weights.safe_scale)
    expected_weight = ratio(squares.sum(), amounts.sum())
    hits, misses = (
        Outcome(
            weights.counts[rows].sum(), amounts[rows].sum(), squares[rows].sum(), expected_weight
        )
        for rows in (is_hit, ~is_hit)
    )
    return hits, misses


def effective_trials(hits: Outcome, misses: Outcome) -> Array:
    """How many trials of equal weight would give a proportion the same variance.

    A proportion p of the total weight T has the variance p (1 - p) w / T, where w is 1 - p times
    the weight of a hit plus p times that of a miss. So it is worth T / w trials.
    """
    total = hits.amount + misses.amount
    share = ratio(hits.amount, total)
    return ratio(total, (1 - share) * hits.cautious_weight + share * misses.cautious_weight)
