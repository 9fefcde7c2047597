"""The base type of all columns, and how error messages point at their rows."""

from dataclasses import replace
from typing import Any, Self

import numpy as np

from fourfold._kernels import Array
from fourfold._support.records import record
from fourfold._support.wording import plural


@record(kw_only=True)
class Column:
    """A column of input: one value for each row, and a mask of the missing ones."""

    name: str
    """What messages call the column: `y_true`, or `column 'label'`."""
    data: Array
    missing: Array | None = None
    """A mask of the rows that have no value, or None if all have one."""
    shape: tuple[int, ...] = ()
    """The shape of the input, before it was flattened."""
    index: Any = None
    """The input's pandas index, if it had one."""
    headers: list[Any] | None = None
    """For a table of scores, the names of its columns."""

    def as_table(self, width: int) -> Self:
        """Reshape the flat values to `width` in each row. A row is missing if any value is."""
        missing: Any = None if self.missing is None else self.missing.reshape(-1, width).any(1)
        return replace(
            self, data=self.data.reshape(-1, width), missing=missing, shape=self.shape[:-1]
        )

    def take(self, rows: Array) -> Self:
        """The column with only the selected rows."""
        missing = None if self.missing is None else mask_or_none(self.missing[rows])
        return replace(self, data=self.data[rows], missing=missing)

    def take_or_missing(self, rows: Array) -> Self:
        """The column with the rows at the given positions, where -1 gives a missing value."""
        taken = self.take(rows)
        missing = mask_or_none(taken.missing, rows < 0)
        return replace(taken, missing=missing, shape=rows.shape, index=None)


def mask_or_none(*masks: Array | None) -> Array | None:
    """The union of boolean masks, flattened, or None if no mask marks any row."""
    union = None
    for mask in masks:
        if mask is not None and mask.any():
            union = mask.ravel() if union is None else union | mask.ravel()
    return union


def squeezed(shape: tuple[int, ...]) -> tuple[int, ...]:
    """A shape without its axes of length 1."""
    return tuple(length for length in shape if length != 1)


class Origin:
    """Describes rows in error messages. This base class names a row by its position."""

    def describe(self, mask: Array) -> tuple[int, str]:
        """The position of a mask's first row, and a phrase that counts and locates its rows."""
        first = int(np.argmax(mask))
        return first, self.phrase(int(np.count_nonzero(mask)), f"position {first:,}")

    @staticmethod
    def phrase(rows: int, place: str | None) -> str:
        """A count of rows with the place of the first: `3 rows (the first at position 7)`."""
        if place is None:
            return plural(rows, "row")
        return f"1 row (at {place})" if rows == 1 else f"{rows:,} rows (the first at {place})"


@record()
class Subset(Origin):
    """Describes a subset of rows in error messages, by where they were in the full input."""

    parent: Origin
    rows: Array
    """The position in the parent of each row of the subset."""

    def describe(self, mask: Array) -> tuple[int, str]:
        """The position of the first row in a mask, and a phrase that locates it in the parent."""
        parent_mask = np.zeros(self.rows.max() + 1, bool)
        parent_mask[self.rows[mask]] = True
        _, phrase = self.parent.describe(parent_mask)
        return int(np.argmax(mask)), phrase


def column_title(name: object) -> str:
    """What messages call a named column: `Column 'label'`."""
    return f"Column {name!r}"
