"""Read the columns that `find_slices=` searches, and list the conditions to try on each."""

import math
from collections.abc import Iterator
from contextlib import suppress
from itertools import combinations

import numpy as np

from fourfold._columns.cell_text import typed_value
from fourfold._columns.column import Column
from fourfold._columns.labels import Labels
from fourfold._columns.roles import Role
from fourfold._columns.slice_conditions import ColumnKind, SliceCondition
from fourfold._data.candidates import MOST_VALUES, MOST_VALUES_ALONE, SearchedColumn, SearchSpace
from fourfold._data.slicing import CodedColumn
from fourfold._data.timeline import Timeline
from fourfold._input.detection.names import is_called_id
from fourfold._input.detection.searchable_columns import NESTED, are_numbers, is_nested_cell
from fourfold._input.parsing.by import read_categories
from fourfold._input.parsing.dates import looks_like_date, read_days
from fourfold._input.parsing.ranges import QUANTILES, Distribution
from fourfold._input.parsing.rows_to_parse import RowsToParse
from fourfold._input.sources.source import SAMPLE_ROWS
from fourfold._kernels import Array
from fourfold._options import Options
from fourfold.errors import InputError

_TAILS = (0.02, 0.05, 0.95, 0.98)
_TOLERANCE = 0.005
"""The share of the cases by which an edge may miss its quantile, to be a rounder number."""


def read_searched(source: RowsToParse, options: Options) -> SearchSpace:
    """The candidate slices in the columns that `roles_to_search` chose."""
    rows = source.rows
    if source.sample_rows is not None:
        rows = rows.take(np.arange(source.sample_rows))
    cases = rows.weights.cases
    is_text = source.provenance.is_text
    columns: list[SearchedColumn] = []
    left_out = dict(source.not_searched)
    for name, labels in zip(source.column_names(Role.SEARCHED), rows.searched, strict=True):
        if any(map(is_nested_cell, labels.values or ())):  # which the first rows did not show
            left_out[name] = NESTED
        elif days := _days_if_dates(labels, cases, options):
            columns.append(_ordered_column(name, days))
        elif not is_called_id(name) and are_numbers(_first_cells(labels), is_text=is_text):
            # The source's first rows did not show these to be numbers, as when they are blank.
            numbers = Column(name=name, data=_as_numbers(labels))
            columns.append(_ordered_column(name, Distribution.from_column(numbers, cases)))
        else:
            categories = read_categories(labels, options, is_text=is_text)
            columns += _categorical_columns(name, categories, cases)
    names = source.column_names(Role.SEARCHED_NUMBERS)
    for name, numbers in zip(names, rows.searched_numbers, strict=True):
        columns.append(_ordered_column(name, Distribution.from_column(numbers, cases)))
    for column in columns:
        if (column.codes == column.codes[:1]).all():
            left_out[column.name] = "a single value"
    varying = [column for column in columns if column.name not in left_out]
    return SearchSpace(varying, left_out, source.sample_rows)


def cells_meeting(condition: SliceCondition, cells: Labels, options: Options) -> Array:
    """A mask of a frame's cells that meet a condition, which was found among other rows.

    Among numbers or dates, a cell of another kind is a blank.
    """
    if condition.kind == "category":
        categories = read_categories(cells, options, is_text=False)
        is_wanted = np.array([value == condition.value for value in categories.values])
        return np.asarray(is_wanted[categories.codes])
    if condition.kind == "day":
        dates = cells.mapped(lambda cell: cell if looks_like_date(cell) else None)
        numbers = read_days(dates, options.na)
    else:
        numbers = _as_numbers(cells)
    if condition.bounds is None:
        return np.asarray(np.isnan(numbers))
    low, high = condition.bounds
    return (low <= numbers) & (numbers <= high)


def _categorical_columns(
    name: str, categories: CodedColumn, cases: Array | None
) -> Iterator[SearchedColumn]:
    """A searched column for the commonest values, and one for rarer values, which is not paired."""
    frequencies = np.bincount(categories.codes, cases, len(categories.values))
    by_frequency = np.argsort(-frequencies, kind="stable")
    common = np.sort(by_frequency[:MOST_VALUES])
    rare = np.sort(by_frequency[MOST_VALUES:MOST_VALUES_ALONE])
    for tried, is_paired in ((common, True), (rare, False)):
        if not len(tried):
            continue
        new_codes = np.full(len(frequencies), len(tried), np.uint16)
        new_codes[tried] = np.arange(len(tried))
        conditions = [SliceCondition(name, "category", categories.values[code]) for code in tried]
        holds = np.eye(len(tried), len(tried) + 1, dtype=bool)
        yield SearchedColumn(name, new_codes[categories.codes], conditions, holds, is_paired)


def _ordered_column(name: str, numbers: Distribution) -> SearchedColumn:
    """A searched column of numbers or days.

    Its conditions are every range between deciles, the tails, the blanks and, if it has only a few
    whole numbers, each of those. A span `(start, stop)` is the range of codes that one holds for.
    """
    deciles = numbers.edges(QUANTILES["decile"], _TOLERANCE)
    tails = numbers.edges(_TAILS, _TOLERANCE)
    edges = sorted({*deciles, *tails})
    single_values = {}
    if len(numbers.distinct) <= MOST_VALUES and numbers.are_whole:
        edges = numbers.distinct[1:].tolist()
        for code, number in enumerate(numbers.distinct):
            single_values[code, code + 1] = int(number)
    blank_code = len(edges) + 1

    decile_codes = (np.searchsorted(edges, deciles) + 1).tolist()
    spans = set(combinations(sorted({0, *decile_codes, blank_code}), 2)) | set(single_values)
    for tail_code in (np.searchsorted(edges, tails) + 1).tolist():
        spans |= {(0, tail_code), (tail_code, blank_code)}
    spans.discard((0, blank_code))

    kind: ColumnKind = "day" if numbers.are_days else "number"
    holds = np.zeros((len(spans) + 1, blank_code + 1), bool)
    conditions = []
    for index, (start, stop) in enumerate(sorted(spans)):
        holds[index, start:stop] = True
        if (start, stop) in single_values and not numbers.are_days:
            value = single_values[start, stop]
            conditions.append(SliceCondition(name, kind, value, (float(value), float(value))))
        else:
            words = numbers.range_name(edges, start, stop)
            conditions.append(
                SliceCondition(name, kind, words, _bounds(numbers, edges, start, stop))
            )
    holds[-1, blank_code] = True
    conditions.append(SliceCondition(name, kind, None))
    timeline = Timeline.from_days(numbers.values) if numbers.are_days else None
    return SearchedColumn(name, numbers.codes(edges), conditions, holds, timeline=timeline)


def _bounds(
    numbers: Distribution, edges: list[float], start: int, stop: int
) -> tuple[float, float]:
    """The least and the greatest float whose code is at least `start` and less than `stop`."""
    typed_edges = numbers.typed_edges(edges).tolist()
    low = typed_edges[start - 1] if start else -math.inf
    high = math.nextafter(typed_edges[stop - 1], -math.inf) if stop <= len(edges) else math.inf
    return low, high


def _days_if_dates(labels: Labels, cases: Array | None, options: Options) -> Distribution | None:
    """A column's days, if every value is a date that can be read in only one way."""
    if any(map(looks_like_date, _first_cells(labels))):
        with suppress(InputError):
            days = Column(name=labels.name, data=read_days(labels, options.na))
            return Distribution.from_column(days, cases, are_days=True)
    return None


def _as_numbers(labels: Labels) -> Array:
    """Each cell of a column as a float, with NaN for whatever is no number."""
    return labels.mapped(typed_value).as_numbers()


def _first_cells(labels: Labels) -> list[object]:
    """The first cells of a column that are not missing, by which its kind is judged."""
    codes = labels.data if labels.missing is None else labels.data[~labels.missing]
    return labels.decode(codes[:SAMPLE_ROWS])
