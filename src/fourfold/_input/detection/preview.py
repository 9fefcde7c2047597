"""The first rows of a source, and what they show about each column."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cache
from itertools import groupby
from typing import Any, TypeAlias

import numpy as np

from fourfold._columns.cell_text import typed_value
from fourfold._columns.labels import Labels
from fourfold._columns.roles import Role
from fourfold._input.detection.names import columns_called, is_plain_name, suggested_role
from fourfold._input.parsing.labels import could_mark_unknown
from fourfold._input.parsing.list_cells import NEARLY_ONE, class_scores_in, only_item, parsed
from fourfold._input.sources.source import SAMPLE_ROWS, Source
from fourfold._kernels import Array
from fourfold._kernels.encoding import encode_numbers
from fourfold._metrics.scores import is_probability
from fourfold._options import Options
from fourfold.errors import InputError

FrequencyTable: TypeAlias = Counter[tuple[Any, ...]]
"""The number of rows with each combination of values in one or more columns."""

_FEW_ROWS = 20
"""How many cells are read by a test that is applied to every column of a wide table."""


class Preview:
    """The first rows of a source, with tests of what each column could hold.

    A method looks only at those rows, unless it says that it reads all rows. `name` is always a
    column's name. `free` lists the columns that have no role yet.
    """

    def __init__(self, source: Source, assigned: Collection[str], options: Options) -> None:
        self.source = source
        self.options = options
        self.free = [name for name in dict.fromkeys(source.names) if name not in assigned]
        self._raw_cells = cache(source.sample)
        self.column = cache(self._typed_values)
        self.first_numbers = cache(self._first_numbers)
        self.count_repeats = cache(self._count_repeats)
        self._frequency_tables: dict[tuple[str, ...], FrequencyTable] = {}
        relabel = options.relabel or {}
        self._new_names = {typed_value(old): typed_value(new) for old, new in relabel.items()}

    def mark_assigned(self, names: Iterable[str]) -> None:
        """Remove columns from `free`, so that they are not considered for another role."""
        assigned = set(names)
        self.free = [name for name in self.free if name not in assigned]

    def named_as(self, *roles: str | None) -> list[str]:
        """The free columns whose names suggest one of the roles, or no role for None.

        Nested fields and partitions are included only if no top-level column matches, or if only
        they have a plain name such as `score`.
        """
        matching = [name for name in self.free if self.role_of(name) in roles]
        top_level = [name for name in matching if name not in self.source.secondary]
        if any(map(is_plain_name, top_level)):
            return top_level
        if not top_level or any(map(is_plain_name, matching)):
            return matching
        return top_level

    def free_top_level(self) -> list[str]:
        """The columns that have no role yet, apart from nested fields and partitions."""
        return [name for name in self.free if name not in self.source.secondary]

    def role_of(self, name: str) -> str | None:
        """The role that a column's name suggests, or None. Without a header, names suggest none."""
        return suggested_role(name) if self.source.has_header else None

    def old_and_new_values(self, name: str) -> set[Any]:
        """The distinct values of a column, both before and after `relabel=`."""
        written = self.as_written(name)
        return written | self.relabelled(written)

    def as_written(self, name: str) -> set[Any]:
        """The distinct values of a column that are not missing, before `relabel=`."""
        return set(self.column(name)) - {None}

    def relabelled(self, values: Iterable[Any]) -> set[Any]:
        """The set that the values become under `relabel=`."""
        return {self._new_names.get(value, value) for value in values}

    def first_value(self, name: str) -> Any:
        """The number, text or None that the first cell of a column most likely means."""
        return typed_value(self.source.first_value(name))

    def values_in_all_rows(self, name: str) -> set[Any]:
        """The distinct values of a column that are not missing, reading all rows."""
        return {value for (value,) in self.frequencies(name)} - {None}

    def have_fractions_in_any_row(self, names: Sequence[str]) -> bool:
        """Whether any of the numeric columns holds a fraction, reading all rows if need be."""
        if any(map(self.is_fractional, names)):
            return True
        columns = self.source.load({Role.SCORES: names}, Options()).columns[Role.SCORES]
        return any(((column.data > 0) & (column.data < 1)).any() for column in columns)

    def is_in_blocks(self, name: str) -> bool:
        """Whether the rows with each value of a column are adjacent, as in a sorted file."""
        blocks = [value for value, _ in groupby(self.column(name))]
        return len(blocks) == len(set(blocks))

    def count_combinations(self, *names: str) -> int:
        """How many distinct combinations of values some columns have, reading all rows."""
        loaded = self.source.load({Role.INSPECTED: names}, Options())
        combined = np.zeros(1, np.int64)
        for column in loaded.labels(Role.INSPECTED):
            codes = column.with_missing_as_value().dense_codes()
            combined = encode_numbers(combined.astype(np.int64) * (int(codes.max()) + 1) + codes)[0]
        return int(combined.max()) + 1

    def _count_repeats(self, name: str) -> int:
        """How many rows repeat an earlier row's value in a column, reading all rows."""
        loaded = self.source.load({Role.INSPECTED: [name]}, Options())
        (column,) = loaded.labels(Role.INSPECTED)
        filled_rows = loaded.count_rows(None if column.missing is None else ~column.missing)
        return filled_rows - column.count_distinct()

    def first_values_by_level(self, factor: str, name: str) -> list[list[Any]]:
        """For each level of the column `factor`, the first values of the column `name`, in order.

        It reads all rows, since a level may start far down.
        """
        keeping_order = Options(show=(name,))
        loaded = self.source.load({Role.INSPECTED: [factor, name]}, keeping_order)
        levels, values = (
            c.with_missing_as_value().with_listed_values() for c in loaded.labels(Role.INSPECTED)
        )
        first_rows = (
            np.flatnonzero(levels.data == code)[:SAMPLE_ROWS] for code in np.unique(levels.data)
        )
        return [values.decode(values.data[rows]) for rows in first_rows]

    def codes_in_order(self, *names: str) -> list[Array]:
        """For each column, a code for the value in each row, reading all rows in their order."""
        keeping_order = Options(show=names)
        columns = self.source.load({Role.INSPECTED: names}, keeping_order).labels(Role.INSPECTED)
        return [column.with_missing_as_value().dense_codes() for column in columns]

    def is_filled_in_order(self, name: str) -> Array:
        """Which rows have a value in a column, reading all rows in their order."""
        keeping_order = Options(show=(name,))
        (column,) = self.source.load({Role.INSPECTED: [name]}, keeping_order).labels(Role.INSPECTED)
        return np.ones(len(column.data), bool) if column.missing is None else ~column.missing

    def frequencies(self, *names: str) -> FrequencyTable:
        """How many rows have each combination of the columns' values, reading all rows."""
        if names not in self._frequency_tables:
            loaded = self.source.load({Role.INSPECTED: names}, Options())
            columns = loaded.labels(Role.INSPECTED)
            self._frequency_tables[names] = _cross_tabulate(columns, loaded.source_row_counts)
        return self._frequency_tables[names]

    def tabulate_readable(self, names: Sequence[str]) -> list[str]:
        """Cache each column's frequencies in one pass over all rows, and list the readable columns.

        A column that cannot be read is an error only for a run that uses it.
        """
        uncounted = [name for name in names if (name,) not in self._frequency_tables]
        if not uncounted:
            return list(names)
        try:
            loaded = self.source.load({Role.INSPECTED: uncounted}, Options())
        except InputError:
            if len(names) == 1:
                return []
            return [name for name in names if self.tabulate_readable([name])]
        for name, column in zip(uncounted, loaded.labels(Role.INSPECTED), strict=True):
            self._frequency_tables[name,] = _cross_tabulate([column], loaded.source_row_counts)
        return list(names)

    def _first_numbers(self, name: str) -> list[float]:
        """The first few values of a column, with -1 for any that is not a number."""
        values = map(typed_value, self._raw_cells(name)[:_FEW_ROWS])
        return [value if isinstance(value, int | float) else -1 for value in values]

    def first_score_cells(self, name: str) -> list[Mapping[object, Any] | Sequence[Any]]:
        """The first few cells of a column as lists or dicts of class scores.

        The result is empty unless every one of those cells holds several scores.
        """
        cells = [class_scores_in(cell) for cell in self._first_filled_cells(name)]
        score_cells = [scores for scores in cells if scores and len(scores) > 1]
        return score_cells if len(score_cells) == len(cells) else []

    def list_width(self, name: str) -> int:
        """The length of the lists in a column's first cells, or 0 unless all have one length."""
        cells = map(parsed, self._first_filled_cells(name))
        widths = {len(cell) if isinstance(cell, list) else 0 for cell in cells}
        return widths.pop() if len(widths) == 1 else 0

    def items_of_first_list(self, name: str) -> list[Any]:
        """The typed values in the first cell of a column that holds a list, if any cell does."""
        for cell in map(parsed, self._raw_cells(name)):
            if isinstance(cell, list):
                return list(map(typed_value, cell))
        return []

    def agreement(self, one: str, other: str) -> float:
        """The proportion of rows in which two columns have the same value."""
        pairs = zip(self.column(one), self.column(other), strict=False)
        return sum(a == b for a, b in pairs) / max(len(self.column(one)), 1)

    def kappa(self, one: str, other: str) -> float:
        """Cohen's kappa between two columns, or 0 if both always have the same one value.

        Cohen (1960), "A coefficient of agreement for nominal scales".
        """
        counts = Counter(self.column(one))
        other_counts = Counter(self.column(other))
        matching_pairs = sum(counts[value] * other_counts[value] for value in counts)
        chance_agreement = matching_pairs / counts.total() / other_counts.total()
        if chance_agreement == 1:
            return 0.0
        return (self.agreement(one, other) - chance_agreement) / (1 - chance_agreement)

    def sum_to_one(self, names: Sequence[str]) -> bool:
        """Whether the columns add up to about 1 in each of the first few rows."""
        rows = zip(*map(self.first_numbers, names), strict=True)
        totals = [sum(row) for row in rows]
        return bool(totals) and all(abs(total - 1) < NEARLY_ONE for total in totals)

    def is_mostly_numeric(self, name: str) -> bool:
        """Whether a column has at least as many numbers as texts.

        One bad value should be reported later, and not hide the column from detection.
        """
        numbers = sum(isinstance(value, int | float) for value in self.column(name))
        texts = sum(isinstance(value, str) for value in self.column(name))
        return numbers >= texts

    def has_only_numbers(self, name: str) -> bool:
        """Whether a column has a number in every row."""
        return all(isinstance(value, int | float) for value in self.column(name))

    def is_fractional(self, name: str) -> bool:
        """Whether a column mostly holds numbers, of which at least one is not whole."""
        has_fraction = any(isinstance(value, float) for value in self.column(name))
        return has_fraction and self.is_mostly_numeric(name)

    def could_be_probabilities(self, name: str) -> bool:
        """Whether a column holds only numbers from 0 to 1, with at least one fraction."""
        if not (self.is_fractional(name) and self.has_only_numbers(name)):
            return False
        return bool(is_probability(self.numbers(name)).all())

    def is_indicator(self, name: str) -> bool:
        """Whether a column holds 0 and 1, allowing one code for unknown or about 2% invalid values.

        A bad value should be reported later, and not hide the column's label from detection.
        """
        valid = {0, 1, None, typed_value(self.options.ignore)}
        invalid = [value for value in self.column(name) if value not in valid]
        if len(set(invalid)) == 1 and could_mark_unknown(invalid[0]):
            return True
        rows = len(self.column(name))
        has_few_invalid = not invalid or (rows > 4 and len(invalid) <= 1 + rows // 50)
        return has_few_invalid and not self.is_fractional(name)

    def is_unique(self, name: str) -> bool:
        """Whether a column has a different value in every row, and not fractions such as scores."""
        return len(self.as_written(name)) == len(self.column(name)) and not self.is_fractional(name)

    def is_id(self, name: str) -> bool:
        """Whether a column is named like an index, or has unique values that are not scores."""
        has_score_cells = bool(self.first_score_cells(name))
        return self.role_of(name) == "index" or (self.is_unique(name) and not has_score_cells)

    def is_filtered_on(self, name: str) -> bool:
        """Whether `where=` names a column."""
        return bool(columns_called(name, list(self.options.where or ())))

    def are_one_to_one(self, one: str, other: str) -> bool:
        """Whether two columns hold the same class in every row, perhaps under other names."""
        pairs = set(zip(self.column(one), self.column(other), strict=False))
        return len(pairs) == len(set(self.column(one))) == len(set(self.column(other)))

    def numbers(self, name: str) -> Array:
        """A column as an array of floats. It must have a number in every row."""
        return np.array(self.column(name), np.float64)

    def _typed_values(self, name: str) -> list[Any]:
        """A column's cells as numbers, texts or None. A list of one item stands for that item."""
        return [typed_value(only_item(parsed(cell))) for cell in self._raw_cells(name)]

    def _first_filled_cells(self, name: str) -> list[object]:
        """The cells that are not missing among the first few of a column, as they were read."""
        return [cell for cell in self._raw_cells(name)[:_FEW_ROWS] if cell is not None]


def _cross_tabulate(labels: Sequence[Labels], row_counts: Array) -> FrequencyTable:
    """The frequency table of loaded columns, whose row i stands for `row_counts[i]` source rows."""
    columns = [column.with_missing_as_value().with_listed_values() for column in labels]
    shape = [len(column.values or ()) for column in columns]
    combination_of_row, combinations = encode_numbers(
        np.ravel_multi_index([column.data for column in columns], shape)
    )
    counts = np.bincount(combination_of_row, row_counts).astype(np.int64).tolist()
    codes_by_column = np.unravel_index(combinations, shape)
    values = [column.decode(codes) for column, codes in zip(columns, codes_by_column, strict=True)]
    frequencies: FrequencyTable = Counter()
    for count, *combination in zip(counts, *values, strict=True):
        frequencies[tuple(map(typed_value, combination))] += count
    return frequencies
