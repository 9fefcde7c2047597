"""Cut numbers into ranges at round values near their quantiles."""

from collections.abc import Iterable
from decimal import ROUND_FLOOR, Decimal
from typing import Self

import numpy as np

from fourfold._columns.column import Column
from fourfold._input.parsing.dates import period_name
from fourfold._kernels import Array
from fourfold._kernels.encoding import encode_numbers
from fourfold._support.number_format import all_digits
from fourfold._support.records import record
from fourfold._tables.scores import shortest_equal_numbers

QUANTILES = {"quartile": np.arange(1, 4) / 4, "decile": np.arange(1, 10) / 10}
_TOLERANCE = 0.001
"""The share of the cases by which an edge may miss its quantile, to be a rounder number."""


@record()
class Distribution:
    """A column of numbers, with the empirical distribution of its cases."""

    values: Array
    """The number of each row, or NaN for a blank."""
    distinct: Array
    """The distinct finite numbers, ascending."""
    cumulative_cases: Array
    """How many cases have a finite number up to and including each distinct one."""
    are_days: bool = False

    @classmethod
    def from_column(cls, column: Column, cases: Array | None, *, are_days: bool = False) -> Self:
        """The distribution of a column. `cases` is how many each row stands for, or None for 1."""
        values = column.data if column.data.dtype.kind == "f" else column.data.astype(np.float64)
        if column.missing is not None:
            values = np.where(column.missing, np.nan, values)
        is_finite = np.isfinite(values)
        if cases is None:
            distinct, frequencies = np.unique(values[is_finite], return_counts=True)
        else:
            codes, distinct = encode_numbers(values[is_finite])
            frequencies = np.bincount(codes, cases[is_finite])
        return cls(values, distinct, frequencies.cumsum(), are_days)

    @property
    def are_whole(self) -> bool:
        """Whether every finite number is a whole number."""
        return bool((self.distinct == np.floor(self.distinct)).all())

    def edges(self, probabilities: Iterable[float], tolerance: float = _TOLERANCE) -> list[float]:
        """Round values near the quantiles at the given probabilities, ascending.

        To be rounder, an edge may miss its quantile by the share `tolerance` of the cases. Equal
        numbers are never parted, so there may be fewer edges than probabilities.
        """
        cases_below_gap = self.cumulative_cases[:-1]  # a gap lies between two distinct numbers
        if not len(cases_below_gap):
            return []
        total = self.cumulative_cases[-1]
        slack = tolerance * total
        edges = set()
        for probability in probabilities:
            target = probability * total
            after = min(int(cases_below_gap.searchsorted(target)), len(cases_below_gap) - 1)
            before = max(after - 1, 0)
            nearest = min(before, after, key=lambda gap: abs(cases_below_gap[gap] - target))
            first = min(nearest, cases_below_gap.searchsorted(target - slack))
            last = max(nearest, cases_below_gap.searchsorted(target + slack, "right") - 1)
            edges.add(roundest(*shortest_equal_numbers(self.distinct[[first, last + 1]])))
        return sorted(edges)

    def typed_edges(self, edges: list[float]) -> Array:
        """Edges in the type of the column's numbers, so that a float32 0.7 reaches the edge 0.7."""
        return np.array(edges, self.values.dtype)

    def codes(self, edges: list[float]) -> Array:
        """For each row, how many edges its number reaches, or `len(edges) + 1` for a blank."""
        reached = self.typed_edges(edges).searchsorted(self.values, "right")
        return np.where(np.isnan(self.values), len(edges) + 1, reached).astype(np.uint8)

    def formatted(self, number: float) -> str:
        """A number of the column as text, which for a day is its date."""
        return period_name(int(number), "day") if self.are_days else all_digits(number)

    def range_name(self, edges: list[float], start: int, stop: int) -> str:
        """The codes from `start` up to but not including `stop` in words, such as `36 to 53`."""
        less, more = ("before", "later") if self.are_days else ("under", "more")
        if stop > len(edges):
            return f"{self.formatted(edges[start - 1])} or {more}" if start else "any number"
        if not start:
            return f"{less} {self.formatted(edges[stop - 1])}"
        low, high = edges[start - 1], edges[stop - 1]
        if not (self.are_whole and abs(high) < 2**53):
            return f"{self.formatted(low)} to under {self.formatted(high)}"
        first, last = self.formatted(low), self.formatted(high - 1)
        return first if first == last else f"{first} to {last}"


@record(kw_only=True)
class Ranges(Column):
    """A column of numbers that has been cut: its data are the codes of the ranges."""

    distribution: Distribution
    """The distribution that the edges were found in, which may be that of a sample."""
    edges: list[float]

    @classmethod
    def from_numbers(cls, column: Column, cut: str, cases: Array | None) -> Self:
        """Cut a column by "quartile" or "decile". `cases` is how many each row stands for."""
        distribution = Distribution.from_column(column, cases)
        edges = distribution.edges(QUANTILES[cut])
        codes = distribution.codes(edges)
        return cls(name=column.name, data=codes, distribution=distribution, edges=edges)


def roundest(low: float, high: float) -> float:
    """The number with the fewest digits that is above `low` and at most `high`.

    >>> roundest(35.71, 36.2), roundest(0.69, 0.7), roundest(-0.3, 0.02), roundest(-12, -7)
    (36.0, 0.7, 0.0, -10.0)
    """
    start, end = Decimal(repr(low)), Decimal(repr(high))
    leading = max(abs(start), abs(end)).adjusted() + 1
    steps = (Decimal(1).scaleb(exponent) for exponent in range(leading, leading - 18, -1))
    floors = (end.quantize(step, ROUND_FLOOR) for step in steps)
    return float(next((floor for floor in floors if floor > start), end)) + 0.0
