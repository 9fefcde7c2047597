"""How the weights of two classes vary with the score, and so what an unseen case would weigh."""

import math
from functools import cached_property
from typing import Self

import numpy as np

from fourfold._columns.weights import Weights
from fourfold._kernels import Array
from fourfold._kernels.sums import sum_by
from fourfold._metrics.scores import ScoreCounts
from fourfold._support.records import record
from fourfold._tables.outcome import NOTABLY_HEAVIER

_ROUNDING_ERROR = 1e-9
_MOST_MATCHES = 50_000


@record()
class _Ratio:
    """A ratio of two weights, as the sample shows it."""

    estimate: float
    at_least: float
    """Two standard errors below the estimate, so that chance does not pass for a design."""


@record()
class WeightsByScore:
    """One class's cases at each distinct score."""

    cases: Array
    shares: Array
    """Their shares of the weight of both classes."""
    squares: Array
    """The sums of the squares of the cases' shares."""

    @classmethod
    def from_weights(cls, weights: Weights, places: Array, size: int, total: float) -> Self:
        """The sums of some weights by their `places` among `size` scores, as shares of `total`."""
        shares = weights.amounts / total
        columns = weights.counts, shares, np.square(shares) / weights.effective_counts
        return cls(*(sum_by(places, column, size) for column in columns))

    def reversed(self) -> Self:
        """The class's sums by score, with the scores in the opposite order."""
        return type(self)(self.cases[::-1], self.shares[::-1], self.squares[::-1])

    def mean_weight(self, places: Array) -> Array:
        """The mean share of a case at each of some scores that have cases."""
        return np.asarray(self.shares[places] / self.cases[places])

    @cached_property
    def typical_weight(self) -> float:
        """Σw² / Σw, as a share: what a case weighs in the class's effective sample size."""
        return float(self.squares.sum() / self.shares.sum())


@record()
class ClassAgainstRival:
    """One class against the other, its rival. The scores run from the best for the class."""

    counts: ScoreCounts
    total: float
    """The weight of both classes."""
    is_positive: bool
    own: WeightsByScore
    rival: WeightsByScore

    @cached_property
    def relative_weight(self) -> _Ratio | None:
        """How many times a case of the class outweighs a rival with the same score.

        Each score of the class is matched with the nearest rival's that is at least as good. It is
        None if there is none, since separate classes do not show how they were sampled.
        """
        own_places = np.flatnonzero(self.own.shares)
        own_places = own_places[:: math.ceil(len(own_places) / _MOST_MATCHES)]
        rival_places = np.flatnonzero(self.rival.shares)
        matches = rival_places.searchsorted(own_places, "right") - 1
        own_places = own_places[matches >= 0]
        matches = matches[matches >= 0]
        if not len(matches):
            return None
        ratios = self.own.mean_weight(own_places) / self.rival.mean_weight(rival_places[matches])
        log_ratios = np.log(ratios)
        once_for_each_rival = 1 / np.bincount(matches)[matches]
        log_ratio = np.average(log_ratios, weights=once_for_each_rival)
        variance = np.average(np.square(log_ratios - log_ratio), weights=once_for_each_rival)
        standard_error = math.sqrt(variance / once_for_each_rival.sum())
        return _Ratio(math.exp(log_ratio), math.exp(log_ratio - 2 * standard_error))

    @cached_property
    def rank_association(self) -> float:
        """The chance that a rival outranks one drawn by squared weight, less one half.

        It is 0 if weights have nothing to do with scores, and above 0 if the heavy rivals are those
        that are least like the class.
        """
        case_shares = self.rival.cases / self.rival.cases.sum()
        mid_ranks = case_shares.cumsum() - case_shares / 2
        return float(mid_ranks @ self.rival.squares / self.rival.squares.sum()) - 0.5

    @property
    def weights_depend_on_score(self) -> bool:
        """Whether `rank_association` is over two standard errors. A rank's variance is 1 / 12."""
        has_rivals = self.rival.cases > 0
        shares = self.rival.squares[has_rivals] / self.rival.squares.sum()
        cases = self.rival.cases[has_rivals]
        # Equal weights would leave the mean rank at one half, so only their differences count.
        variance = float(np.sum(np.square(shares - cases / cases.sum()) / cases)) / 12
        return self.rank_association > 2 * math.sqrt(variance) + _ROUNDING_ERROR

    def in_thinly_sampled_scores(self) -> Array | None:
        """One unseen case that scores as the heavy rivals do, as a share at each score.

        Only the weight beyond that of the class's own cases counts. It is None if there is little.
        """
        relative = self.relative_weight or _Ratio(1, 1)
        if (
            relative.at_least * self.rival.typical_weight
            < NOTABLY_HEAVIER * self.own.typical_weight
        ):
            return None
        excess = relative.estimate * self.rival.typical_weight - self.own.typical_weight
        # No case is taken to outweigh the whole sample.
        return np.asarray(min(excess, 1) * self.rival.squares / self.rival.squares.sum())

    def among_rivals(self, prevalence: float | None) -> Array | None:
        """One unseen case that scores as any rival does, as a share at each score.

        Only the weight beyond that of a rival counts. It is None if there is little.
        """
        own_total = self.own.shares.sum()
        rival_total = self.rival.shares.sum()
        adjustment = 1.0  # by how much a target prevalence raises the class against its rival
        if prevalence is not None:
            own_target = prevalence if self.is_positive else 1 - prevalence
            rival_target = 1 - prevalence if self.is_positive else prevalence
            adjustment = own_target / own_total / (rival_target / rival_total)
        rival_weight = rival_total / self.rival.cases.sum()
        of_all_cases = own_total / self.own.cases.sum() / rival_weight
        relative = self.relative_weight or _Ratio(of_all_cases, of_all_cases)
        if relative.at_least * adjustment < NOTABLY_HEAVIER:
            return None
        excess = rival_weight * (relative.estimate - 1 / adjustment)
        return np.asarray(min(excess, 1) * self.rival.shares / rival_total)

    def counts_with(self, shares: Array) -> ScoreCounts:
        """The counts by score, with more cases of the class."""
        counts = self.counts
        amounts = shares * self.total
        if self.is_positive:
            return ScoreCounts(counts.scores, counts.positives + amounts, counts.negatives)
        return ScoreCounts(counts.scores, counts.positives, counts.negatives + amounts[::-1])
