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
    """The set of labels of each case, stored as the coordinates of an indicator matrix's ones.

    `data` holds only the row numbers, so that the sets can be aligned like any other column.
    """

    size: int
    """The number of cases."""
    rows: Array
    """For each 1 in the indicator matrix, its case."""
    columns: Array
    """For each 1 in the indicator matrix, its label as a position in `labels`."""
    width: int
    """The number of labels."""
    labels: list[Label] | None
    """The labels' names, or None for a matrix whose columns have no names."""
    is_matrix: bool
    """Whether the input was an indicator matrix, and not a list of sets."""
    unknown: tuple[Array, Array] | None = None
    """The rows and the columns of the cells whose truth is not known."""


@record(kw_only=True)
class LabelScoreColumn(Column):
    """A matrix with a score for each case and label.

    `data` holds only the row numbers, so that the matrix can be aligned like any other column.
    """

    table: Any
    """The scores, as a dense array or a SciPy CSC matrix."""
    labels: list[Label] | None
    is_matrix = True

    @property
    def width(self) -> int:
        """The number of labels."""
        return int(self.table.shape[1])


def read_label_sets(source: Any, name: str, unknown: object = None) -> LabelSets:
    """Read multilabel truth or predictions from an indicator matrix or a list of label sets.

    `unknown` is the value that marks a cell whose truth is not known. Equally long lists of only 0,
    1 and `unknown` are read as indicators.
    """
    if _is_sparse(source):
        entries = source.tocoo(copy=True)
        entries.sum_duplicates()
        return _sets_from_entries(
            name, source.shape, entries.row, entries.col, entries.data, unknown
        )
    if not isinstance(source, Column):
        content = unwrap(source, name)
        items = content.items
        is_table = isinstance(items, np.ndarray) and items.ndim > 1
        if not (is_table or are_indicators(items, unknown)):
            return _sets_from_collections(list(items), name, content.index)
    matrix = _read_dense_matrix(source, name)
    nonzero = np.flatnonzero(matrix.data != 0)
    rows, columns = np.divmod(nonzero, matrix.data.shape[1])
    values = matrix.data.take(nonzero)
    sets = _sets_from_entries(name, matrix.data.shape, rows, columns, values, unknown)
    missing = mask_or_none(matrix.missing)
    return replace(sets, missing=missing, labels=matrix.headers, index=matrix.index)


def read_label_scores(source: Any, name: str) -> LabelScoreColumn:
    """Read a dense or sparse matrix with a score for each case and label."""
    missing: Array | None
    if _is_sparse(source):
        table = source.tocsc(copy=True)
        index = None
        labels = None
        missing = np.isin(np.arange(table.shape[0]), table.indices[np.isnan(table.data)])
    else:
        numbers = _read_dense_matrix(source, name)
        table = numbers.data.copy()  # the caller may reuse its array
        missing = numbers.missing
        index = numbers.index
        labels = numbers.headers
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


def nested_cell_error(name: str, cell: object) -> InputError:
    """The error for a cell of labels that is a record, or that holds lists or records."""
    return InputError(f"{name} has {quoted(cell)}. Give each case a plain list of labels.")


def _is_sparse(source: Any) -> bool:
    """Whether the input is a SciPy sparse matrix or array."""
    return hasattr(source, "tocoo")


def are_indicators(items: Sequence[Any] | Array, unknown: object = None) -> bool:
    """Whether the items are equally long lists of only 0, 1, missing values and `unknown`."""
    if not len(items) or not all(isinstance(row, list | tuple | np.ndarray) for row in items):
        return False
    lengths = set(map(len, items))
    if len(lengths) > 1 or lengths == {0}:
        return False
    return all(plain_value(value) in (0, 1, None, unknown) for value in _values_in_rows(items))


def _values_in_rows(items: Sequence[Any] | Array) -> Iterator[Any]:
    """The values in a list of rows, without repeats if they are hashable."""
    try:
        return iter(set(chain.from_iterable(items)))
    except TypeError:
        return chain.from_iterable(items)


def _read_dense_matrix(source: Any, name: str) -> Column:
    """Read numbers with a row for each case and a column for each label, refusing other shapes."""
    if isinstance(source, Column) and source.data.ndim == 1:
        raise InputError(
            f"{name} has one score for each case. With {option('multilabel', True)} it needs one "
            "for each label."
        )
    if isinstance(source, Column):
        return source
    items = unwrap(source, name).items
    is_ragged_type = isinstance(items, np.ndarray) and items.dtype == object and items.ndim == 1
    numbers = read_numbers(list(items) if is_ragged_type else source, name)
    if len(numbers.shape) != 2:
        raise InputError(
            f"{name} has shape {numbers.shape}. With multilabel=True it needs a row for each case "
            "and a column for each label."
        )
    return replace(numbers.as_table(numbers.shape[1]), headers=headers_of(source))


def _sets_from_entries(
    name: str,
    shape: tuple[int, ...],
    rows: Array,
    columns: Array,
    values: Array,
    unknown: object,
) -> LabelSets:
    """Build label sets from the rows, columns and values of an indicator matrix's entries.

    A NaN makes its row missing. Any other value than 0, 1 and `unknown` is refused.
    """
    size = shape[0]
    is_missing = values != values  # NaN
    if unknown in (0, 1):
        raise InputError(
            f"{option('ignore', unknown)} cannot mark the unknown cells of {name}, in which 0 and "
            "1 say whether a case has a label. Mark them with another value, such as -1."
        )
    is_unknown = values == unknown if isinstance(unknown, int) else np.zeros(len(values), bool)
    is_invalid = (values != 1) & (values != 0) & ~is_missing & ~is_unknown
    if is_invalid.any():
        _, where = Origin().describe(np.isin(np.arange(size), rows[is_invalid]))
        example = values[is_invalid][0].item()
        raise InputError(
            f"{name} has values other than 0 and 1, such as {quoted(example)}, in "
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


def _sets_from_collections(items: list[Any], name: str, index: Any) -> LabelSets:
    """Build label sets from a list that has a set or a list of labels for each case."""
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
    flat = read_labels(list(chain.from_iterable(items)), name).with_listed_values()
    if len(flat.data) != len(rows):  # The labels were lists themselves.
        raise nested_cell_error(name, items[rows[0]])
    check_labels(flat, Origin(), None)
    missing = ~is_set
    if flat.missing is not None:
        missing |= np.isin(np.arange(len(items)), rows[flat.missing])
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
