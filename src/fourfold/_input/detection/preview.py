"""The first rows of a source, and what they show of each column."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cache
from itertools import groupby
from typing import Any, TypeAlias

import numpy as np

from fourfold._columns.cell_text import typed_value
from fourfold._columns.labels import Labels
from fourfold._input.detection.names import columns_called, is_plain_name, suggested_role
from fourfold._input.parsing.labels import could_mark_unknown
from fourfold._input.parsing.list_cells import NEARLY_ONE, class_scores_in, only_item, parsed
from fourfold._input.sources.source import INSPECTED, SAMPLE_ROWS, Source
from fourfold._kernels import Array
from fourfold._kernels.encoding import encode_numbers
from fourfold._metrics.scores import is_probability
from fourfold._options import Options
from fourfold.errors import InputError

Tally: TypeAlias = Counter[tuple[Any, ...]]
"""The number of rows with each combination of some columns' values."""

_FIRST_ROWS = 20


class Preview:
    """The columns of a source that have no role yet, with their first values."""

    def __init__(self, source: Source, taken: Collection[str], options: Options) -> None:
        self.source, self.options = source, options
        self.free = [name for name in dict.fromkeys(source.names) if name not in taken]
        self._raw = cache(source.sample)
        self.column, self.first_numbers = cache(self._column), cache(self._first_numbers)
        self.count_repeats = cache(self._count_repeats)
        self._tallies: dict[tuple[str, ...], Tally] = {}
        relabel = options.relabel or {}
        self._new_names = {typed_value(old): typed_value(new) for old, new in relabel.items()}

    def take(self, names: Iterable[str]) -> None:
        """Give some columns a role."""
        taken = set(names)
        self.free = [name for name in self.free if name not in taken]

    def suggesting(self, *roles: str | None) -> list[str]:
        """The columns whose names suggest a role. Nested fields count if no other column does."""
        named = [name for name in self.free if self.role_of(name) in roles]
        own = [name for name in named if name not in self.source.secondary]
        is_plain = any(map(is_plain_name, own)) >= any(map(is_plain_name, named))
        return own if own and is_plain else named

    def role_of(self, name: str) -> str | None:
        """What a column's name suggests."""
        return suggested_role(name) if self.source.has_header else None

    def values(self, name: str) -> set[Any]:
        """The values that a column has, before and after `relabel=`."""
        return self.as_written(name) | self.relabelled(self.as_written(name))

    def as_written(self, name: str) -> set[Any]:
        """The values that a column has."""
        return set(self.column(name)) - {None}

    def relabelled(self, values: Iterable[Any]) -> set[Any]:
        """Some values after `relabel=`."""
        return {self._new_names.get(value, value) for value in values}

    def first_value(self, name: str) -> Any:
        """What the first cell of a column most likely means."""
        return typed_value(self.source.first_value(name))

    def values_in_all_rows(self, name: str) -> set[Any]:
        """The values that a column has, also past the first rows."""
        return {value for (value,) in self.tally(name)} - {None}

    def have_fractions_in_any_row(self, names: Sequence[str]) -> bool:
        """Whether some columns of numbers have one that is not whole, also past the first rows."""
        if any(map(self.is_fractional, names)):
            return True
        columns = self.source.load({"scores": names}, Options()).columns["scores"]
        return any(((column.data > 0) & (column.data < 1)).any() for column in columns)

    def is_in_blocks(self, name: str) -> bool:
        """Whether equal values follow one another in the first rows, as in a sorted file."""
        blocks = [value for value, _ in groupby(self.column(name))]
        return len(blocks) == len(set(blocks))

    def count_repeated_pairs(self, one: str, other: str) -> int:
        """In how many of all the rows two columns both have the values of one earlier row."""
        loaded = self.source.load({INSPECTED: [one, other]}, Options())
        first, second = (c.with_missing_as_value().dense_codes() for c in loaded.labels(INSPECTED))
        pairs = first.astype(np.int64) * (int(second.max()) + 1) + second
        return loaded.count_rows() - len(encode_numbers(pairs)[1])

    def _count_repeats(self, name: str) -> int:
        """In how many of all the rows a column has the value of an earlier row."""
        loaded = self.source.load({INSPECTED: [name]}, Options())
        (column,) = loaded.labels(INSPECTED)
        filled = loaded.count_rows(None if column.missing is None else ~column.missing)
        return filled - column.count_distinct()

    def first_values_by(self, part: str, name: str) -> list[list[Any]]:
        """For each value of the column `part`, the first values of another, in the rows' order."""
        keeping_order = Options(show=(name,))
        loaded = self.source.load({INSPECTED: [part, name]}, keeping_order)
        parts, values = (c.with_missing_as_value().coded() for c in loaded.labels(INSPECTED))
        first_rows = (
            np.flatnonzero(parts.data == code)[:SAMPLE_ROWS] for code in np.unique(parts.data)
        )
        return [values.decode(values.data[rows]) for rows in first_rows]

    def tally(self, *names: str) -> Tally:
        """How many of all the rows have each combination of some columns' values."""
        if names not in self._tallies:
            loaded = self.source.load({INSPECTED: names}, Options())
            self._tallies[names] = _tally_of(loaded.labels(INSPECTED), loaded.rows_of_each)
        return self._tallies[names]

    def tally_each(self, names: Sequence[str]) -> list[str]:
        """Tally several columns, each by itself, in one pass, and name those that could be read.

        A column that cannot be read is a fault only for a run that uses it.
        """
        new = [name for name in names if (name,) not in self._tallies]
        if not new:
            return list(names)
        try:
            loaded = self.source.load({INSPECTED: new}, Options())
        except InputError:
            if len(names) == 1:
                return []
            return [name for name in names if self.tally_each([name])]
        for name, column in zip(new, loaded.labels(INSPECTED), strict=True):
            self._tallies[name,] = _tally_of([column], loaded.rows_of_each)
        return list(names)

    def _first_numbers(self, name: str) -> list[float]:
        """A few values of a column, with -1 for what is no number."""
        values = map(typed_value, self._raw(name)[:_FIRST_ROWS])
        return [value if isinstance(value, int | float) else -1 for value in values]

    def first_score_cells(self, name: str) -> list[Mapping[object, Any] | Sequence[Any]]:
        """A few cells of a column, if each holds several scores."""
        given = [cell for cell in self._raw(name)[:_FIRST_ROWS] if cell is not None]
        cells = [scores for cell in given if (scores := class_scores_in(cell)) and len(scores) > 1]
        return cells if len(cells) == len(given) else []

    def list_width(self, name: str) -> int:
        """How many items a column's first cells each list, or 0 if they are not such lists."""
        cells = [parsed(cell) for cell in self._raw(name)[:_FIRST_ROWS] if cell is not None]
        widths = {len(cell) if isinstance(cell, list) else 0 for cell in cells}
        return widths.pop() if len(widths) == 1 else 0

    def first_items(self, name: str) -> list[Any]:
        """What the first of a column's lists holds."""
        cells = (parsed(cell) for cell in self._raw(name))
        return next((list(map(typed_value, c)) for c in cells if isinstance(c, list)), [])

    def agreement(self, one: str, other: str) -> float:
        """The share of rows in which two columns have the same value."""
        pairs = zip(self.column(one), self.column(other), strict=False)
        return sum(a == b for a, b in pairs) / max(len(self.column(one)), 1)

    def kappa(self, one: str, other: str) -> float:
        """Cohen's kappa: how far beyond chance two columns agree, or 0 if they never vary."""
        ones, others = Counter(self.column(one)), Counter(self.column(other))
        by_chance = (
            sum(ones[value] * others[value] for value in ones) / ones.total() / others.total()
        )
        if by_chance == 1:
            return 0.0
        return (self.agreement(one, other) - by_chance) / (1 - by_chance)

    def add_up(self, names: Sequence[str]) -> bool:
        """Whether some columns add up to 1 in each row."""
        sums = list(map(sum, zip(*map(self.first_numbers, names), strict=True)))
        return bool(sums) and all(abs(total - 1) < NEARLY_ONE for total in sums)

    def is_numeric(self, name: str) -> bool:
        """Mostly numbers: one bad value should be reported, not hide the column."""
        numbers = sum(isinstance(value, int | float) for value in self.column(name))
        return numbers >= sum(isinstance(value, str) for value in self.column(name))

    def has_only_numbers(self, name: str) -> bool:
        """Whether a column has a number in every row."""
        return all(isinstance(value, int | float) for value in self.column(name))

    def is_fractional(self, name: str) -> bool:
        """Whether a column holds numbers that are not all whole."""
        return any(isinstance(v, float) for v in self.column(name)) and self.is_numeric(name)

    def could_be_probabilities(self, name: str) -> bool:
        """Whether a column holds fractions between 0 and 1."""
        if not (self.is_fractional(name) and self.has_only_numbers(name)):
            return False
        return bool(is_probability(self.numbers(name)).all())

    def is_indicator(self, name: str) -> bool:
        """Whether a column is binary, allowing one code for unknown or about 2% invalid values.

        A bad value should be reported, and not hide the column's label.
        """
        fitting = {0, 1, None, typed_value(self.options.ignore)}
        others = [value for value in self.column(name) if value not in fitting]
        is_marked = len(set(others)) == 1 and could_mark_unknown(others[0])
        rows = len(self.column(name))
        is_slip = not others or (rows > 4 and len(others) <= 1 + rows // 50)
        return is_marked or (is_slip and not self.is_fractional(name))

    def is_unique(self, name: str) -> bool:
        """Whether no value of a column repeats, though it holds no scores."""
        return len(self.as_written(name)) == len(self.column(name)) and not self.is_fractional(name)

    def is_id(self, name: str) -> bool:
        """Whether a column numbers the rows, or has another value in each."""
        is_table = bool(self.first_score_cells(name))
        return self.role_of(name) == "index" or (self.is_unique(name) and not is_table)

    def is_filtered_on(self, name: str) -> bool:
        """Whether `where=` names a column."""
        return bool(columns_called(name, list(self.options.where or ())))

    def are_one_to_one(self, one: str, other: str) -> bool:
        """Whether two columns hold the same classes, perhaps under other names."""
        pairs = set(zip(self.column(one), self.column(other), strict=False))
        return len(pairs) == len(set(self.column(one))) == len(set(self.column(other)))

    def numbers(self, name: str) -> Array:
        """A column that has a number in every row."""
        return np.array(self.column(name), np.float64)

    def _column(self, name: str) -> list[Any]:
        return [typed_value(only_item(parsed(value))) for value in self._raw(name)]


def _tally_of(labels: Sequence[Labels], rows_of_each: Array) -> Tally:
    """The tally of some loaded columns, in which each row stands for `rows_of_each` rows."""
    columns = [column.with_missing_as_value().coded() for column in labels]
    shape = [len(column.values or ()) for column in columns]
    combination_of_row, combinations = encode_numbers(
        np.ravel_multi_index([column.data for column in columns], shape)
    )
    rows = np.bincount(combination_of_row, rows_of_each).astype(np.int64).tolist()
    codes = np.unravel_index(combinations, shape)
    values = [column.decode(own) for column, own in zip(columns, codes, strict=True)]
    tally: Tally = Counter()
    for count, *combination in zip(rows, *values, strict=True):
        tally[tuple(map(typed_value, combination))] += count
    return tally
