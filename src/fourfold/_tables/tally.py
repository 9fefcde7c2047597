"""The sorted scores of one class."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from fourfold._columns.mass import Mass
from fourfold._kernels import Array
from fourfold._kernels.scores import flags, sort_by_class, sort_scores, sorting_order
from fourfold._kernels.sums import Summands, run_starts, sum_runs
from fourfold._kernels.threads import side_by_side, threads_for
from fourfold._tables import binning


@dataclass(frozen=True)
class Tally:
    """Scores in ascending order with their mass. A score may repeat until `compacted`."""

    scores: Array
    mass: Mass

    def __len__(self) -> int:
        return len(self.scores)

    @classmethod
    def sorted(cls, scores: Array, mass: Mass) -> Self:
        """A tally of scores in any order."""
        if mass.plain:
            return cls(sort_scores(scores), mass)
        order = sorting_order(scores)
        return cls(scores[order], mass.take(order))

    @classmethod
    def merged(cls, parts: Sequence[Self]) -> Self:
        """Several tallies as one."""
        if len(parts) == 1:
            return parts[0]
        scores = np.concatenate([part.scores for part in parts])
        return cls.sorted(scores, Mass.stacked([part.mass for part in parts])).shrunk()

    def shrunk(self) -> Self:
        """The same, compacted where that saves memory."""
        repeats = np.count_nonzero(self.scores[1:] == self.scores[:-1])
        return self.compacted() if 2 * repeats > len(self) else self

    def binned(self, *, lower_is_positive: bool) -> Self:
        """The same with its scores on the grid, which keeps their order."""
        scores = binning.binned(self.scores, lower_is_positive=lower_is_positive)
        return type(self)(scores, self.mass).shrunk()

    def compacted(self) -> Self:
        """The same with each score once."""
        starts = run_starts(self.scores)

        def add(summands: Summands) -> tuple[Array, list[Array]]:
            return self.scores[starts], sum_runs(starts, len(self), summands)

        return type(self)(*self.mass.pooled(add))

    def split(self, threshold: float, *, lower_is_positive: bool) -> tuple[Mass, Mass]:
        """The mass that a threshold flags, and the rest."""
        cut = cut_at(self.scores, threshold, lower_is_positive=lower_is_positive)
        low, high = self.mass.take(slice(None, cut)), self.mass.take(slice(cut, None))
        return (low, high) if lower_is_positive else (high, low)


def tallies_by_class(scores: Array, is_positive: Array, mass: Mass) -> list[Tally]:
    """The positives' tally and the negatives'."""
    if mass.plain:
        return [Tally(half, Mass(len(half))) for half in sort_by_class(scores, is_positive)]

    def tally(side: Array) -> Tally:
        rows = np.flatnonzero(side)
        return Tally.sorted(scores[rows], mass.take(rows))

    return side_by_side(tally, (is_positive, ~is_positive), threads_for(len(scores)))


def cut_at(ascending: Array, threshold: float, *, lower_is_positive: bool) -> int:
    """Where a threshold divides sorted scores.

    `searchsorted` would widen float32 0.7 and put it below 0.7.
    """

    def is_above(place: int) -> bool:
        flagged = flags(
            ascending[place : place + 1], threshold, lower_is_positive=lower_is_positive
        )
        return bool(flagged[0]) != lower_is_positive

    return bisect_left(range(len(ascending)), True, key=is_above)
