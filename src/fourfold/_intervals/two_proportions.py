"""A share among some cases against the same share among others, with weights and groups.

Weights enter as effective sizes. Groups divide both sizes by the design effect: how many times
more the difference varies by group than it would by case.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from fourfold._data.design import SamplingDesign
from fourfold._intervals.estimate import Estimate, Settings, bounded, without_interval
from fourfold._intervals.proportions import proportion, ratio_of_shares
from fourfold._intervals.tails import fisher_tail
from fourfold._kernels import Array
from fourfold._kernels.encoding import encode_numbers
from fourfold._support.records import record

_NOISE = 1e-9


@dataclass(frozen=True)
class Share:
    """Hits among some cases."""

    sums: Array
    """The amount, the amount of hits and the squared weights, each with a column for each group."""
    is_grouped: bool

    def __add__(self, other: Self) -> Self:
        return replace(self, sums=self.sums + other.sums)

    @cached_property
    def amount(self) -> float:
        """That of all its cases."""
        return float(self.sums[0].sum())

    @cached_property
    def rate(self) -> float:
        """The share itself, or NaN without cases."""
        return min(float(self.sums[1].sum()) / self.amount, 1) if self.amount else math.nan

    @cached_property
    def size(self) -> float:
        """How many cases of equal weight it is worth, if they are independent."""
        squares = float(self.sums[2].sum())
        return self.amount**2 / squares if squares else 0

    @cached_property
    def groups(self) -> int:
        """How many groups have a case in it."""
        return int(np.count_nonzero(self.sums[0]))

    @property
    def moves(self) -> Array:
        """How far each group moves the share. Its own rate is the centre, or failing were noise."""
        excess = (self.sums[1] - self.rate * self.sums[0]) / self.amount
        return np.asarray(excess * math.sqrt(self.groups / max(self.groups - 1, 1)))

    @property
    def correlation(self) -> float | None:
        """That of two cases of one group, if these cases can tell it."""
        mates = float(self.sums[0] @ self.sums[0] / self.sums[2].sum()) - 1
        if self.groups < 2 or mates < _NOISE or not _NOISE < self.rate < 1 - _NOISE:
            return None
        effect = float(self.moves @ self.moves) * self.size / (self.rate * (1 - self.rate))
        return min(max((effect - 1) / mates, 0), 1)


@record()
class Trials:
    """Which rows a share is among, and which of those are hits."""

    design: SamplingDesign
    is_trial: Array
    is_hit: Array

    def among(self, rows: Array) -> Share:
        """The share in the rows at some positions."""
        rows = rows[self.is_trial[rows]]
        weights = self.design.weights.take(rows)
        amounts = weights.amounts / self._unit
        squares = np.square(weights.norms / self._unit) if weights.weighted else amounts
        columns = amounts, amounts * self.is_hit[rows], squares
        if self._groups is None:
            return Share(np.array([[column.sum()] for column in columns]), is_grouped=False)
        codes, count = self._groups[rows], self.design.group_count or 0
        return Share(np.stack([np.bincount(codes, c, count) for c in columns]), is_grouped=True)

    def against_rest(self, rows: Array) -> "TwoProportions":
        """The share in some rows, and in all the others."""
        inside, whole = self.among(rows), self.whole.sums
        rest = whole - inside.sums
        if (rest.sum(1) < whole.sum(1) / 4)[::2].any():  # the difference may have lost its digits
            return TwoProportions(inside, self.among(np.delete(np.arange(len(self.is_hit)), rows)))
        return TwoProportions(
            inside, replace(inside, sums=np.where(rest > _NOISE * whole, rest, 0))
        )

    @cached_property
    def whole(self) -> Share:
        """The share in all the rows."""
        return self.among(np.arange(len(self.is_hit)))

    @cached_property
    def _unit(self) -> float:
        return self.design.weights.unit

    @cached_property
    def _groups(self) -> Array | None:
        return None if self.design.group is None else encode_numbers(self.design.group)[0]


@record()
class TwoProportions:
    """One share in two sets of cases. They have no case in common, but may have groups."""

    first: Share
    second: Share

    @property
    def are_defined(self) -> bool:
        """Whether both have cases."""
        return bool(self.first.size and self.second.size)

    @property
    def p_of_lower(self) -> float:
        """The chance that noise puts the first as far below the second, by Fisher's exact test.

        With groups, Student's t must agree, since few groups say little of how groups vary.
        """
        if not (self.are_defined and self.first.rate < self.second.rate):
            return 1
        misses = np.rint((1 - self._rates) * self._sizes)
        exact = fisher_tail(*misses.tolist(), *np.rint(self._sizes).tolist())
        if not self.first.is_grouped:
            return exact
        from scipy.special import stdtr

        if not self._degrees_of_freedom:
            return 1
        error, gap = math.sqrt(self._variance_by_group), self.first.rate - self.second.rate
        return max(exact, float(stdtr(self._degrees_of_freedom, gap / error)) if error else 0)

    @property
    def p_value(self) -> float:
        """The two-sided p-value."""
        return min(2 * min(self.p_of_lower, TwoProportions(self.second, self.first).p_of_lower), 1)

    def difference(self, settings: Settings) -> Estimate:
        """The first less the second, with Newcombe's interval."""
        value = self.first.rate - self.second.rate
        if settings.method == "none" or not self.are_defined:
            return without_interval(value)
        low, high = proportion(self._rates, self._sizes_at(settings), settings)
        below, above = self._rates - low, high - self._rates
        ends = value - math.hypot(below[0], above[1]), value + math.hypot(above[0], below[1])
        return bounded(value, ends, (-1, 1), "newcombe")

    def ratio(self, settings: Settings) -> Estimate:
        """The first over the second, with the log method's interval."""
        value = self.first.rate / self.second.rate if self.second.rate else math.nan
        if settings.method == "none" or math.isnan(value):
            return without_interval(value)
        sizes = self._sizes_at(settings)
        hits = self._rates * sizes
        ends = ratio_of_shares(hits, sizes - hits, settings)
        return bounded(value, ends, (0, math.inf), "log")

    @property
    def _rates(self) -> Array:
        return np.array([self.first.rate, self.second.rate])

    @property
    def _degrees_of_freedom(self) -> int:
        return min(self.first.groups, self.second.groups) - 1

    @cached_property
    def _variance_by_group(self) -> float:
        moves = self.first.moves - self.second.moves
        return float(moves @ moves)

    @cached_property
    def _sizes(self) -> Array:
        first, second = self.first, self.second
        sizes = np.array([first.size, second.size])
        if not first.is_grouped:
            return sizes
        by_case = float((self._rates * (1 - self._rates) / sizes).sum())
        seen = self._variance_by_group / by_case if by_case > _NOISE / sizes.sum() else 1
        # A part that is always right or always wrong shows no spread, however alike its cases are.
        own = first.correlation
        correlation = 1 if own is None else max(own, second.correlation or 0)
        pulls = first.sums[0] / first.amount - second.sums[0] / second.amount
        expected = 1 - correlation + correlation * float(pulls @ pulls / (1 / sizes).sum())
        return np.asarray(sizes / max(seen, expected, 1))

    def _sizes_at(self, settings: Settings) -> Array:
        """Sizes at which a normal interval is as wide as Student's for the groups."""
        if not self.first.is_grouped:
            return self._sizes
        if not self._degrees_of_freedom:
            return np.full(2, _NOISE)
        stretch = settings.student(self._degrees_of_freedom) / settings.z
        return np.asarray(self._sizes / stretch**2)
