"""The day of each row, for tests that allow for how much days differ."""

from typing import Self

import numpy as np

from fourfold._columns.weights import Weights
from fourfold._kernels import Array
from fourfold._kernels.encoding import encode_numbers
from fourfold._support.records import record

FEWEST_DAYS = 6
"""Fewer dates cannot show how much days differ."""


@record()
class Timeline:
    """Each row's day, as its place among the distinct dates. A date without cases is skipped."""

    day_of_row: Array
    """From 0 for the earliest date. It is `day_count` for a blank."""
    day_count: int

    @classmethod
    def from_days(cls, days: Array) -> Self | None:
        """The timeline of each row's day number, or NaN for a blank. Too few dates have none."""
        is_blank = np.isnan(days)
        after_last = days[~is_blank].max(initial=0) + 1
        codes, distinct = encode_numbers(np.where(is_blank, after_last, days).astype(np.int64))
        day_count = len(distinct) - int(is_blank.any())
        if day_count < FEWEST_DAYS:
            return None
        return cls(codes.astype(np.min_scalar_type(day_count)), day_count)

    def days_of(self, rows: Array) -> Array:
        """A mask of the days on which any of some rows lies."""
        return self._sums(rows, None) > 0

    def rows_on(self, days: Array, rows: Array) -> Array:
        """The row positions in `rows` whose day is flagged in the mask `days`."""
        return np.asarray(rows[np.append(days, False)[self.day_of_row[rows]]])

    def daily_weights(self, rows: Array, weights: Weights) -> tuple[Array, Array]:
        """Each day's sum of the weights of some rows, and of their squares, on a safe scale."""
        of_rows = weights.take(rows)
        amounts = self._sums(rows, of_rows.amounts / weights.safe_scale)
        squares = self._sums(rows, np.square(of_rows.root_sum_squares / weights.safe_scale))
        return amounts, squares

    def _sums(self, rows: Array, values: Array | None) -> Array:
        """Each day's sum of a value for each of some rows, or else its number of those rows."""
        return np.bincount(self.day_of_row[rows], values, self.day_count)[: self.day_count]


@record()
class History:
    """Some cases over time, such as those of one region, cut into periods."""

    timeline: Timeline
    rows: Array
    periods: list[Array]
    """For each period, a mask of its days."""
