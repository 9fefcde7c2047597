"""What every column has, and how messages point at its rows."""

from dataclasses import replace
from typing import Any, Self

import numpy as np

from fourfold._kernels import Array
from fourfold._support.records import record
from fourfold._support.wording import plural


@record(kw_only=True)
class Column:
    """One value a row."""

    name: str
    """What messages call it: `y_true`, or `column 'label'`."""
    data: Array
    missing: Array | None = None
    """Which rows have no value; None when all have one."""
    shape: tuple[int, ...] = ()
    """The shape that it came in, before flattening."""
    index: Any = None
    headers: list[Any] | None = None
    """For a table of scores, the names of its columns."""

    def as_table(self, width: int) -> Self:
        """The same values with several in each row. A row that lacks any is missing."""
        missing: Any = None if self.missing is None else self.missing.reshape(-1, width).any(1)
        return replace(
            self, data=self.data.reshape(-1, width), missing=missing, shape=self.shape[:-1]
        )

    def take(self, rows: Array) -> Self:
        """The given rows only."""
        missing = None if self.missing is None else mask_or_none(self.missing[rows])
        return replace(self, data=self.data[rows], missing=missing)

    def at(self, rows: Array) -> Self:
        """A new column of the values in some rows, with none where the row is -1."""
        taken = self.take(rows)
        missing = mask_or_none(taken.missing, rows < 0)
        return replace(taken, missing=missing, shape=rows.shape, index=None)


def mask_or_none(*masks: Array | None) -> Array | None:
    """The flat union of some masks, or None when it is empty."""
    union = None
    for mask in masks:
        if mask is not None and mask.any():
            union = mask.ravel() if union is None else union | mask.ravel()
    return union


def squeezed(shape: tuple[int, ...]) -> tuple[int, ...]:
    """A shape without its axes of length 1."""
    return tuple(length for length in shape if length != 1)


class Origin:
    """Says where rows came from. Rows of arrays are known by their position."""

    def describe(self, mask: Array) -> tuple[int, str]:
        """The first of the marked rows, and a phrase that counts them and points at it."""
        first = int(np.argmax(mask))
        return first, self.phrase(int(np.count_nonzero(mask)), f"position {first:,}")

    @staticmethod
    def phrase(rows: int, place: str | None) -> str:
        """`3 rows (the first at position 7)`."""
        if place is None:
            return plural(rows, "row")
        return f"1 row (at {place})" if rows == 1 else f"{rows:,} rows (the first at {place})"


@record()
class Subset(Origin):
    """Some of the rows of another origin."""

    whole: Origin
    rows: Array

    def describe(self, mask: Array) -> tuple[int, str]:
        """The first of the marked rows, and a phrase that points at it in the whole."""
        original = np.zeros(self.rows.max() + 1, bool)
        original[self.rows[mask]] = True
        return int(np.argmax(mask)), self.whole.describe(original)[1]


def column_title(name: object) -> str:
    """What messages call a named column."""
    return f"Column {name!r}"
