"""Numbers cut into ranges at round values."""

from collections.abc import Iterable
from decimal import ROUND_FLOOR, Decimal
from typing import Self

import numpy as np

from fourfold._columns.column import Column
from fourfold._input.parsing.dates import period_name
from fourfold._kernels import Array
from fourfold._kernels.encoding import encode_numbers
from fourfold._support.number_format import exact
from fourfold._support.records import record
from fourfold._tables.scores import as_typed_in

QUANTILES = {"quartile": np.arange(1, 4) / 4, "decile": np.arange(1, 10) / 10}
LEEWAY = 0.001
"""The share of the cases by which an edge may miss one of those, to be a rounder number."""


@record()
class Numbers:
    """A column of numbers, with how its cases are spread over them."""

    of_row: Array
    """NaN where a row has none."""
    distinct: Array
    """The finite ones, ascending."""
    cases_up_to: Array
    are_days: bool = False

    @classmethod
    def of(cls, column: Column, cases: Array | None, *, are_days: bool = False) -> Self:
        """`cases` is how many each row stands for, unless that is 1."""
        numbers = column.data if column.data.dtype.kind == "f" else column.data.astype(np.float64)
        if column.missing is not None:
            numbers = np.where(column.missing, np.nan, numbers)
        is_finite = np.isfinite(numbers)
        if cases is None:
            distinct, times = np.unique(numbers[is_finite], return_counts=True)
        else:
            codes, distinct = encode_numbers(numbers[is_finite])
            times = np.bincount(codes, cases[is_finite])
        return cls(numbers, distinct, times.cumsum(), are_days)

    @property
    def are_whole(self) -> bool:
        """Whether none has a fraction."""
        return bool((self.distinct == np.floor(self.distinct)).all())

    def edges(self, shares: Iterable[float], leeway: float) -> list[float]:
        """The round values below which lie about these shares of the cases.

        An edge may miss its share by `leeway` to be rounder, and equal numbers are never parted.
        """
        below, edges = self.cases_up_to[:-1], set()
        for share in shares if len(below) else ():
            aim, reach = share * self.cases_up_to[-1], leeway * self.cases_up_to[-1]
            after = min(int(below.searchsorted(aim)), len(below) - 1)
            nearest = min(max(after - 1, 0), after, key=lambda at: abs(below[at] - aim))
            first = min(nearest, below.searchsorted(aim - reach))
            last = max(nearest, below.searchsorted(aim + reach, "right") - 1)
            edges.add(roundest(*as_typed_in(self.distinct[[first, last + 1]])))
        return sorted(edges)

    def codes(self, edges: list[float]) -> Array:
        """For each row, how many edges its number reaches, or one more than all if it has none."""
        reached = np.array(edges, self.of_row.dtype).searchsorted(self.of_row, "right")
        return np.where(np.isnan(self.of_row), len(edges) + 1, reached).astype(np.uint8)

    def spelled(self, number: float) -> str:
        """A number, or a day, as it is written."""
        return period_name(int(number), "day") if self.are_days else exact(number)

    def words(self, edges: list[float], start: int, stop: int) -> str:
        """The range of the codes from `start` up to `stop`, such as `36 to 53`."""
        less, more = ("before", "later") if self.are_days else ("under", "more")
        if stop > len(edges):
            return f"{self.spelled(edges[start - 1])} or {more}" if start else "any number"
        if not start:
            return f"{less} {self.spelled(edges[stop - 1])}"
        low, high = edges[start - 1], edges[stop - 1]
        if not (self.are_whole and abs(high) < 2**53):
            return f"{self.spelled(low)} to under {self.spelled(high)}"
        return " to ".join(dict.fromkeys(map(self.spelled, (low, high - 1))))


@record(kw_only=True)
class Ranges(Column):
    """A column of numbers as the codes of their ranges."""

    numbers: Numbers
    edges: list[float]

    @classmethod
    def of(cls, column: Column, cut: str, cases: Array | None) -> Self:
        """Cut into quartiles or deciles."""
        numbers = Numbers.of(column, cases)
        edges = numbers.edges(QUANTILES[cut], LEEWAY)
        return cls(name=column.name, data=numbers.codes(edges), numbers=numbers, edges=edges)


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
