"""The hits, or the misses, of a weighted proportion, and what one more of them would weigh.

A sample with few misses hides how much a miss weighs. If one unflagged case in 50 was labelled, no
miss among them is weak evidence, though the hits that were seen all weigh 1.
"""

from dataclasses import replace
from functools import cached_property
from typing import Self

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
        """The size-biased mean weight, Σw² / Σw, or NaN without cases."""
        return ratio(self.squares, self.amount)

    @property
    def mean_weight(self) -> Array:
        """Σw / n, or NaN without cases."""
        return ratio(self.amount, self.cases)

    @property
    def design_effect(self) -> Array:
        """Kish's design effect of the weights: one plus their squared coefficient of variation."""
        return ratio(self.typical_weight, self.mean_weight)

    def with_spread_of(self, other: Self) -> Self:
        """The outcome, with its weights taken to vary about their mean as much as the other's.

        A few misses seldom show how much they vary. Their mean weight times the hits' design effect
        is the typical weight v that this implies. If v exceeds the expected weight e, the other
        cases understate the misses' tail too. So e becomes v times v / e, or at most v times that
        design effect, which is the tail of a log-normal distribution.
        """
        implied_weight = self.mean_weight * other.design_effect
        tail_factor = ratio(implied_weight, self.expected_weight)
        tail_factor = np.fmax(np.fmin(tail_factor, other.design_effect), 1)
        expected_weight = np.fmax(self.expected_weight, implied_weight * tail_factor)
        return replace(self, expected_weight=expected_weight)

    @cached_property
    def unseen_weight(self) -> Array:
        """What a case with this outcome may weigh, if it is not in the sample.

        Weights that vary have a tail, which a sample seldom shows. For that, Σw³ / Σw² is taken
        from a log-normal distribution with the same mean and variance. No weight is above √Σw².
        """
        in_tail = self.typical_weight * self.design_effect
        heaviest_own = np.fmax(np.fmin(in_tail, np.sqrt(self.squares)), self.typical_weight)
        return np.asarray(np.fmax(self.expected_weight, heaviest_own))

    @cached_property
    def cautious_weight(self) -> Array:
        """Σw² / Σw with two pseudo-cases of the unseen weight. It is at least the typical one."""
        unseen_amount = _PSEUDO_CASES * self.unseen_weight
        return ratio(self.squares + unseen_amount * self.unseen_weight, self.amount + unseen_amount)

    @property
    def tail_excess(self) -> Array:
        """How much more a case from the tail weighs than a typical or an expected one.

        An end of an interval allows for one such case, as that of Fay and Feuer (1997), Statistics
        in Medicine, allows for one of the largest weight.
        """
        return np.asarray(self.unseen_weight - np.fmax(self.expected_weight, self.typical_weight))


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
