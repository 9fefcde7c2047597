"""Multilabel input: indicator or score matrices, dense or sparse, or lists of label sets."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np

from fourfold._columns.arrays import headers_of, unwrap
from fourfold._columns.column import Column, Origin, mask_or_none
from fourfold._columns.labels import Label, Labels, check_labels, plain_value, read_labels
from fourfold._columns.numbers import read_numbers
from fourfold._kernels import Array
from fourfold._support.records import record
from fourfold._support.wording import option, quoted
from fourfold.errors import InputError


@record(kw_only=True)
class LabelSets(Labels):
    """Which labels each row has. `data` is just the numbers of the sets, which can be aligned."""

    size: int
    """How many sets there are."""
    rows: Array
    columns: Array
    """A label of a row, as a place in `labels`, for each that is there."""
    width: int
    labels: list[Label] | None
    """None for a matrix whose columns have no names."""
    is_matrix: bool
    unknown: tuple[Array, Array] | None = None
    """The rows and the columns of the cells whose truth is not known."""


@record(kw_only=True)
class LabelScoreColumn(Column):
    """A score for each row and label. `data` is just the rows' numbers."""

    table: Any
    labels: list[Label] | None
    is_matrix = True

    @property
    def width(self) -> int:
        """How many labels there are."""
        return int(self.table.shape[1])


def read_label_sets(given: Any, name: str, unknown: object = None) -> LabelSets:
    """Indicators or label sets. Equally long lists of only 0, 1 and `unknown` are indicators."""
    if _is_sparse(given):
        entries = given.tocoo(copy=True)
        entries.sum_duplicates()
        return _of_entries(name, given.shape, entries.row, entries.col, entries.data, unknown)
    if not isinstance(given, Column):
        content = unwrap(given, name)
        items = content.items
        is_table = isinstance(items, np.ndarray) and items.ndim > 1
        if not (is_table or are_indicators(items, unknown)):
            return _of_sets(list(items), name, content.index)
    matrix = _matrix(given, name)
    places = np.flatnonzero(matrix.data != 0)
    (rows, columns), values = np.divmod(places, matrix.data.shape[1]), matrix.data.take(places)
    sets = _of_entries(name, matrix.data.shape, rows, columns, values, unknown)
    missing = mask_or_none(matrix.missing)
    return replace(sets, missing=missing, labels=matrix.headers, index=matrix.index)


def read_label_scores(given: Any, name: str) -> LabelScoreColumn:
    """A matrix of scores."""
    missing: Array | None
    if _is_sparse(given):
        table, index, labels = given.tocsc(copy=True), None, None
        missing = np.isin(np.arange(table.shape[0]), table.indices[np.isnan(table.data)])
    else:
        numbers = _matrix(given, name)
        table, missing, index, labels = (
            numbers.data.copy(),  # the caller may reuse its array
            numbers.missing,
            numbers.index,
            numbers.headers,
        )
    size = table.shape[0]
    return LabelScoreColumn(
        name=name,
        data=np.arange(size),
        shape=(size,),
        missing=mask_or_none(missing),
        index=index,
        table=table,
        labels=labels,
    )


def not_a_plain_list(name: str, cell: object) -> InputError:
    """The error for a cell of labels that is a record, or that has lists or records in it."""
    return InputError(f"{name} has {quoted(cell)}. Give each case a plain list of labels.")


def _is_sparse(given: Any) -> bool:
    return hasattr(given, "tocoo")


def are_indicators(items: Sequence[Any] | Array, unknown: object = None) -> bool:
    """Whether some rows are lists of one length that hold only 0, 1 and the mark for unknown."""
    if not len(items) or not all(isinstance(row, list | tuple | np.ndarray) for row in items):
        return False
    if len(lengths := set(map(len, items))) > 1 or lengths == {0}:
        return False
    return all(plain_value(value) in (0, 1, None, unknown) for value in _distinct(items))


def _distinct(items: Sequence[Any] | Array) -> Iterator[Any]:
    try:
        return iter(set(chain.from_iterable(items)))
    except TypeError:
        return chain.from_iterable(items)


def _matrix(given: Any, name: str) -> Column:
    if isinstance(given, Column) and given.data.ndim == 1:
        raise InputError(
            f"{name} has one score for each case. With {option('multilabel', True)} it needs one "
            "for each label."
        )
    if isinstance(given, Column):
        return given
    items = unwrap(given, name).items
    is_ragged_type = isinstance(items, np.ndarray) and items.dtype == object and items.ndim == 1
    numbers = read_numbers(list(items) if is_ragged_type else given, name)
    if len(numbers.shape) != 2:
        raise InputError(
            f"{name} has shape {numbers.shape}. With multilabel=True it needs a row for each case "
            "and a column for each label."
        )
    return replace(numbers.as_table(numbers.shape[1]), headers=headers_of(given))


def _of_entries(
    name: str,
    shape: tuple[int, ...],
    rows: Array,
    columns: Array,
    values: Array,
    unknown: object,
) -> LabelSets:
    size, is_missing = shape[0], values != values
    if unknown in (0, 1):
        raise InputError(
            f"{option('ignore', unknown)} cannot mark the unknown cells of {name}, in which 0 and "
            "1 say whether a case has a label. Mark them with another value, such as -1."
        )
    is_unknown = values == unknown if isinstance(unknown, int) else np.zeros(len(values), bool)
    if (unfit := (values != 1) & (values != 0) & ~is_missing & ~is_unknown).any():
        where = Origin().describe(np.isin(np.arange(size), rows[unfit]))[1]
        raise InputError(
            f"{name} has values other than 0 and 1, such as {quoted(values[unfit][0].item())}, in "
            f"{where}. Give scores as {option('y_score')}, and label sets as a list of sets. If it "
            f"marks an unknown truth, name it with {option('ignore')}."
        )
    return LabelSets(
        name=name,
        data=np.arange(size),
        shape=(size,),
        missing=mask_or_none(np.isin(np.arange(size), rows[is_missing])),
        size=size,
        rows=rows[values == 1],
        columns=columns[values == 1],
        width=shape[1],
        labels=None,
        is_matrix=True,
        unknown=(rows[is_unknown], columns[is_unknown]) if is_unknown.any() else None,
    )


def _of_sets(items: list[Any], name: str, index: Any) -> LabelSets:
    is_set = np.array(
        [isinstance(row, Collection) and not isinstance(row, str | bytes | dict) for row in items],
        bool,
    )
    for row in np.flatnonzero(~is_set):
        if plain_value(items[row]) is not None:
            raise InputError(
                f"{name} has {quoted(items[row])} at position {row:,}. With multilabel=True each "
                "case needs a set or a list of its labels."
            )
        items[row] = ()
    rows = np.repeat(np.arange(len(items)), [len(row) for row in items])
    flat = read_labels(list(chain.from_iterable(items)), name).coded()
    if len(flat.data) != len(rows):  # The labels were lists themselves.
        raise not_a_plain_list(name, items[rows[0]])
    check_labels(flat, Origin(), None)
    missing = (
        ~is_set
        if flat.missing is None
        else ~is_set | np.isin(np.arange(len(items)), rows[flat.missing])
    )
    present = slice(None) if flat.missing is None else ~flat.missing
    return LabelSets(
        name=name,
        data=np.arange(len(items)),
        shape=(len(items),),
        missing=mask_or_none(missing),
        index=index,
        size=len(items),
        rows=rows[present],
        columns=flat.data[present],
        width=len(flat.values or ()),
        labels=list(flat.values or ()),
        is_matrix=False,
    )
