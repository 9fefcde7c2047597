"""Rows split by the values of some columns: into slices, or into folds."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import starmap
from typing import Self, TypeAlias

import numpy as np

from fourfold._columns.labels import Labels
from fourfold._kernels import Array
from fourfold._kernels.encoding import encode_numbers
from fourfold._kernels.sums import rows_by_code
from fourfold._support.records import record
from fourfold._support.wording import joined, option
from fourfold.errors import InputError

MOST_SLICES = 1000
_LONGEST_STEP = 3
BLANK = "(blank)"
_RANGE = re.compile(r"(under|before) -?\d|-?\d\S* (to|or) ")

SliceValue: TypeAlias = int | float | str | None
"""None is a blank."""
SliceKey: TypeAlias = dict[str, SliceValue]
"""The value that a slice has in each of its columns."""


@record()
class Axis:
    """Where the slices of a column of dates or numbers lie, except a blank one, which is last."""

    places: list[int]
    """Neighbours differ by 1."""
    starts: list[str]
    """The period, or the number that the range begins at."""
    unit: str
    """Such as `week` or `quartile`."""
    is_time: bool

    @property
    def runs(self) -> list[Array]:
        """Where a chart draws the slices, parted by any long stretch without cases."""
        steps = np.diff(self.places, prepend=self.places[0])
        longest = _LONGEST_STEP * (np.median(steps[1:]) if len(steps) > 2 else 1)
        return np.split(np.minimum(steps, longest).cumsum(), np.flatnonzero(steps > longest))


@record()
class Coded:
    """A column as codes from 0 up, and the value of each."""

    of_row: Array
    values: Sequence[SliceValue]
    axis: Axis | None = None

    @classmethod
    def of(cls, column: Labels) -> Self:
        """A column of labels, with its values as JSON can hold them."""
        codes, values = column.distinct_codes()
        return cls(codes, [v if isinstance(v, int | float | None) else str(v) for v in values])


@record()
class Slicing:
    """One way of slicing: by a column, or by the combinations of some."""

    of_row: Array
    keys: list[SliceKey]
    is_ordered: bool
    """Whether the slices have an order of their own, which is that of `keys`."""
    axis: Axis | None
    """That of its column, if it has only one."""

    @classmethod
    def of(cls, columns: Mapping[str, Coded]) -> Self:
        """Each combination of some columns' values."""
        axes = [column.axis for column in columns.values()]
        remedy = "Cut it into longer periods." if any(axes) else _cut_remedy(next(iter(columns)))
        codes, keys = _crossed(columns, "by", "slices", remedy)
        return cls(codes, keys, any(axes), None if axes[1:] else axes[0])

    @property
    def name(self) -> str:
        """Its columns, in a sentence."""
        return joined(self.keys[0])

    def slices(self) -> Iterator[tuple[SliceKey, Array]]:
        """The key and the rows of each slice."""
        return zip(self.keys, rows_by_code(self.of_row, len(self.keys)), strict=True)


@record()
class Folds:
    """The folds of a cross-validation."""

    of_row: Array
    keys: list[SliceKey]
    repeats: int
    """How many times the cross-validation was run."""

    @classmethod
    def of(cls, columns: Sequence[Labels]) -> Self:
        """From the column of the folds, perhaps after that of the repetitions."""
        named = dict(zip(("repeat", "fold")[-len(columns) :], map(Coded.of, columns), strict=True))
        codes, keys = _crossed(named, "fold", "folds", "To pool the cases, leave it out.")
        repeats = len({key.get("repeat") for key in keys})
        if len(keys) < 2 * repeats:
            raise InputError(
                f"{option('fold')} needs at least two folds in each repetition. Name the column "
                "of the folds last, or leave it out."
            )
        return cls(codes, keys, repeats)

    @property
    def overlap(self) -> float:
        """A fold's size over that of the cases that its model was trained on."""
        return 1 / (len(self.keys) / self.repeats - 1)

    def take(self, rows: Array) -> Self:
        """The folds of some rows."""
        return replace(self, of_row=self.of_row[rows])

    def rows(self) -> list[Array]:
        """The rows of each fold."""
        return rows_by_code(self.of_row, len(self.keys))


def slice_name(key: SliceKey, between: str = ", ") -> str:
    """`region = EU`, or `age is 70 or more`."""

    def condition(column: str, value: SliceValue) -> str:
        if value is None:
            return f"{column} is blank"
        return f"{column} {'is' if _RANGE.match(str(value)) else '='} {value}"

    return between.join(starmap(condition, key.items()))


def _cut_remedy(name: str) -> str:
    dates, numbers = (option("by", f"{name}:{cut}") for cut in ("month", "decile"))
    return f"Cut dates as in {dates}, and numbers as in {numbers}."


def _crossed(
    columns: Mapping[str, Coded], argument: str, noun: str, remedy: str
) -> tuple[Array, list[SliceKey]]:
    combined = np.zeros(1, np.int64)
    for column in columns.values():
        combined = encode_numbers(combined.astype(np.int64) * len(column.values) + column.of_row)[0]
    if (count := int(combined.max()) + 1) > MOST_SLICES:
        raise InputError(
            f"{option(argument)} would split by {joined(map(repr, columns))} into {count:,} "
            f"{noun}, and the limit is {MOST_SLICES:,}. {remedy}"
        )
    a_row = np.empty(count, np.intp)
    a_row[combined] = np.arange(len(combined))
    keys = [{name: c.values[c.of_row[row]] for name, c in columns.items()} for row in a_row]
    return combined.astype(np.uint16), keys  # so few bits are sorted by radix
