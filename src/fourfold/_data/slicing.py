"""Rows split into slices by the values of some columns."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import starmap
from typing import Self, TypeAlias

import numpy as np

from fourfold._columns.labels import Labels
from fourfold._data.timeline import FEWEST_DAYS, History, Timeline
from fourfold._kernels import Array
from fourfold._kernels.encoding import encode_numbers
from fourfold._kernels.sums import rows_by_code
from fourfold._support.records import record
from fourfold._support.wording import joined, option
from fourfold.errors import InputError

MOST_SLICES = 1000
_MAX_GAP_IN_STEPS = 3
"""A chart breaks its line at a gap of more than this many typical steps between slices."""
BLANK = "(blank)"
_READS_AS_RANGE = re.compile(r"(under|before) -?\d|-?\d\S* (to|or) ")

SliceValue: TypeAlias = int | float | str | None
"""A slice's value in one column. None is a blank."""
SliceKey: TypeAlias = dict[str, SliceValue]
"""The value that a slice has in each of its columns."""


@record()
class Axis:
    """The positions of the slices of a column of dates or numbers, without any blank slice."""

    places: list[int]
    """Each slice's position. Adjacent periods or ranges differ by 1. A blank slice comes last."""
    starts: list[str]
    """Each slice's period, or the number that its range begins at."""
    unit: str
    """Such as `week` or `quartile`."""
    is_time: bool

    @property
    def runs(self) -> list[Array]:
        """The slices' positions on a chart, in runs that are split at long gaps without cases."""
        steps = np.diff(self.places, prepend=self.places[0])
        typical_step = np.median(steps[1:]) if len(steps) > 2 else 1
        max_gap = _MAX_GAP_IN_STEPS * typical_step
        positions = np.minimum(steps, max_gap).cumsum()
        return np.split(positions, np.flatnonzero(steps > max_gap))


@record()
class CodedColumn:
    """A column as codes from 0 up, with the value that each code stands for."""

    codes: Array
    """Each row's code."""
    values: Sequence[SliceValue]
    axis: Axis | None = None
    timeline: Timeline | None = None
    """Each row's day, if the column is cut into periods and has enough dates."""

    @classmethod
    def from_labels(cls, column: Labels) -> Self:
        """Encode a column of labels. A value that JSON cannot hold becomes text."""
        codes, values = column.distinct_codes()
        return cls(codes, [v if isinstance(v, int | float | None) else str(v) for v in values])


@record()
class Slicing:
    """One way of slicing: by a column, or by the combinations of several columns."""

    of_row: Array
    """Each row's slice, as an index into `keys`."""
    keys: list[SliceKey]
    is_ordered: bool
    """Whether the slices have an order of their own, which is that of `keys`."""
    axis: Axis | None
    """The positions of the slices, if they are of a single column of dates or numbers."""
    time_columns: list[str]
    """The names of the columns that are cut into periods."""
    timeline: Timeline | None
    """Each row's day in the first of those, if it has enough dates."""

    @classmethod
    def from_columns(cls, columns: Mapping[str, CodedColumn]) -> Self:
        """A slicing with one slice for each combination of the columns' values that occurs."""
        axes = [column.axis for column in columns.values()]
        is_ordered = any(axes)
        first_name = next(iter(columns))
        remedy = "Cut it into longer periods." if is_ordered else _advice_to_cut(first_name)
        codes, keys = cross_columns(columns, "by", "slices", remedy)
        axis = axes[0] if len(axes) == 1 else None
        time_columns = [
            name for name, column in columns.items() if column.axis and column.axis.is_time
        ]
        timeline = columns[time_columns[0]].timeline if time_columns else None
        return cls(codes, keys, is_ordered, axis, time_columns, timeline)

    @property
    def name(self) -> str:
        """The names of the columns that are sliced by, as in "region and age"."""
        return joined(self.keys[0])

    def slices(self) -> Iterator[tuple[SliceKey, Array]]:
        """The key and the rows of each slice."""
        return zip(self.keys, rows_by_code(self.of_row, len(self.keys)), strict=True)

    def take(self, rows: Array) -> Self:
        """The slicing of a subset of the rows. It keeps every slice, even one left without rows."""
        timeline = self.timeline
        if timeline is not None:
            timeline = replace(timeline, day_of_row=timeline.day_of_row[rows])
        return replace(self, of_row=self.of_row[rows], timeline=timeline)

    def is_period(self, key: SliceKey) -> bool:
        """Whether a slice's cases are those of one period of time, or some of those."""
        return bool(self.time_columns) and key[self.time_columns[0]] is not None

    def history_of(self, key: SliceKey) -> History | None:
        """The history that a slice is one period of: the slices that differ from it only in time.

        It is None if the slice is no period, or if those slices have too few dates.
        """
        return self._histories.get(self._apart_from_time(key)) if self.is_period(key) else None

    @cached_property
    def _histories(self) -> dict[tuple[SliceValue, ...], History]:
        """The histories with enough dates, by their values in the columns that are not time."""
        timeline = self.timeline
        if timeline is None:
            return {}
        rows_of_periods = defaultdict(list)
        for key, rows in self.slices():
            if self.is_period(key):
                rows_of_periods[self._apart_from_time(key)].append(rows)
        histories = {}
        for values, parts in rows_of_periods.items():
            periods = [timeline.days_of(rows) for rows in parts]
            if np.any(periods, axis=0).sum() >= FEWEST_DAYS:
                histories[values] = History(timeline, np.concatenate(parts), periods)
        return histories

    def _apart_from_time(self, key: SliceKey) -> tuple[SliceValue, ...]:
        """A slice's values in the columns that are not cut into periods."""
        return tuple(value for name, value in key.items() if name not in self.time_columns)


def slice_name(key: SliceKey, between: str = ", ") -> str:
    """A slice's key in words, such as `region = EU` or `age is 70 or more`."""

    def condition(column: str, value: SliceValue) -> str:
        """One column's part of the name."""
        if value is None:
            return f"{column} is blank"
        verb = "is" if _READS_AS_RANGE.match(str(value)) else "="
        return f"{column} {verb} {value}"

    return between.join(starmap(condition, key.items()))


def _advice_to_cut(name: str) -> str:
    """A sentence on how to cut the column called `name` into periods or ranges."""
    dates, numbers = (option("by", f"{name}:{cut}") for cut in ("month", "decile"))
    return f"Cut dates as in {dates}, and numbers as in {numbers}."


def cross_columns(
    columns: Mapping[str, CodedColumn], argument: str, noun: str, remedy: str
) -> tuple[Array, list[SliceKey]]:
    """Each row's code for its combination of the columns' values, and the key of each code.

    Too many combinations are refused, in a message that names the option `argument`, calls them
    by the plural `noun`, and ends with `remedy`.
    """
    combined = np.zeros(1, np.int64)
    for column in columns.values():
        combined = encode_numbers(combined.astype(np.int64) * len(column.values) + column.codes)[0]
    count = int(combined.max()) + 1
    if count > MOST_SLICES:
        raise InputError(
            f"{option(argument)} would split by {joined(map(repr, columns))} into {count:,} "
            f"{noun}, and the limit is {MOST_SLICES:,}. {remedy}"
        )
    example_rows = np.empty(count, np.intp)
    example_rows[combined] = np.arange(len(combined))
    keys = [
        {name: column.values[column.codes[row]] for name, column in columns.items()}
        for row in example_rows
    ]
    return combined.astype(np.uint16), keys  # NumPy sorts 16-bit codes by a fast radix sort
