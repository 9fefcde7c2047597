"""Columns that are already in memory: bare arrays, or those of a dataframe or a dict."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from itertools import compress, islice
from typing import Any

import numpy as np

from fourfold._columns.arrays import headers_of, is_nested, library_of
from fourfold._columns.column import Column, column_title, squeezed
from fourfold._columns.label_sets import read_label_scores, read_label_sets
from fourfold._columns.labels import Labels, plain_value, read_labels
from fourfold._columns.roles import CLASS_ROLES, Role
from fourfold._columns.rows import check_aligned
from fourfold._data.accounting import RowAccount
from fourfold._data.provenance import Provenance
from fourfold._input.parsing.list_cells import (
    NEARLY_ONE,
    as_cells,
    field_of,
    first_value,
    holds_score_cells,
)
from fourfold._input.parsing.masks import Masks
from fourfold._input.sources.source import LIST_ROLES, SAMPLE_ROWS, Roles, Source, read_column
from fourfold._input.sources.source_table import SourceTable
from fourfold._input.sources.where import Where
from fourfold._kernels import Array
from fourfold._options import Options
from fourfold.errors import InputError


class Memory(Source):
    """Columns that are held in memory. The kernels count them in place, faster than a group-by.

    `columns` are pairs of a name and its values. `wanted` holds the column names that the user
    gave, among which a dotted name may mean a field of nested records.
    """

    def __init__(self, columns: Iterable[tuple[Any, Any]], wanted: Collection[str] = ()) -> None:
        named_columns = [(str(name), column) for name, column in columns]
        self._columns = dict(named_columns)
        self.names = [name for name, _ in named_columns]
        self.unreadable = {name for name, column in named_columns if np.isscalar(column)}
        self._condition_columns: list[Labels] = []
        self._is_kept: Array | None = None
        for name in wanted:
            self._add_nested_field(name)

    def sample(self, name: str) -> list[object]:
        """The first values of a column, None where missing."""
        column = self._columns[name]
        if isinstance(column, np.ndarray) and column.shape[1:] == (1,):
            column = column[:, 0]  # as Keras predicts
        values = _python_values(column)
        if self._is_kept is not None:
            values = compress(values, self._is_kept)
        return list(map(plain_value, islice(values, SAMPLE_ROWS)))

    def first_value(self, name: str) -> object:
        """The value in a column's first row, whether or not that row is kept."""
        return plain_value(next(_python_values(self._columns[name]), None))

    def keep_only(self, where: Where) -> None:
        """Restrict all later samples and loads to the rows that meet the conditions `where`."""
        columns = [read_labels(self._columns[name], column_title(name)) for name in where.wanted]
        check_aligned(columns)
        self._is_kept = where.mask(columns)
        self._condition_columns = columns

    def load(self, roles: Roles, options: Options) -> SourceTable:
        """Read the columns in `roles`, each of which is given as a name or as an array."""
        by_role = {
            role: [self._read_column(role, name_or_array, options) for name_or_array in columns]
            for role, columns in roles.items()
        }
        if Role.SCORES in by_role and not options.multilabel:
            truth = None
            if Role.TRUTH in by_role:
                by_role |= _decode_one_hot_columns(by_role, roles, options)
                truth = by_role[Role.TRUTH][0]
            by_role[Role.SCORES] = [
                _with_class_axis(scores, original, truth)
                for scores, original in zip(by_role[Role.SCORES], roles[Role.SCORES], strict=True)
            ]
        table = SourceTable(by_role, Provenance())
        conditions = self._condition_columns
        is_kept = self._is_kept
        if masks := Masks.find(table, options):
            is_matched_by_row = options.pairs_rows or bool(roles.keys() & {Role.MODEL, Role.RUN})
            table = masks.grouped(table, options, may_merge=not (is_matched_by_row or conditions))
            conditions = list(map(masks.for_each_pixel, conditions))
            if is_kept is not None and len(is_kept) == masks.images:
                is_kept = np.repeat(is_kept, masks.pixels)
        account = RowAccount(read=table.count_rows())
        if is_kept is None:
            return table.with_account(account)
        check_aligned([*conditions, *table.all_columns])
        account = account.leaving_out("where", np.count_nonzero(~is_kept))
        return table.with_account(account).take(np.flatnonzero(is_kept))

    def _add_nested_field(self, name: str) -> None:
        """Add a column for a dotted name such as `meta.label`, if it is a field of a column."""
        parents = [parent for parent in self.names if name.startswith(f"{parent}.")]
        if not parents or name in self._columns:
            return
        parent = max(parents, key=len)
        path = name.removeprefix(f"{parent}.")
        values = [field_of(record, path) for record in _python_values(self._columns[parent])]
        if any(value is not None for value in values):
            self._columns[name] = as_cells(values)
            self.names.append(name)

    def _read_column(self, role: Role, name_or_array: object, options: Options) -> Column:
        """Read a named column, or an array, as the kind of column that its role needs."""
        values = name_or_array
        title = role.argument
        is_named = False
        if isinstance(name_or_array, str) and name_or_array in self._columns:
            values = self._columns[name_or_array]
            title = column_title(name_or_array)
            is_named = True
        if role is Role.SCORES and options.logits and _is_sparse_with_implied_zeros(values):
            raise InputError(
                f"{title} is sparse, and the cells that it leaves out would become logits of 0. "
                "Give a SciPy sparse matrix, or a dense array with -inf in those cells."
            )
        if options.multilabel and role in (*CLASS_ROLES, Role.SCORES):
            first = first_value(values)
            has_scalar_cells = isinstance(first, str) or (is_named and np.isscalar(first))
            if role in CLASS_ROLES and not has_scalar_cells:
                return read_label_sets(values, title, plain_value(options.ignore))
            if not has_scalar_cells and not holds_score_cells(values):
                return read_label_scores(values, title)
        if role in LIST_ROLES and (ragged := _ragged_lists(values)):
            values = as_cells(ragged)
        elif is_named and role in LIST_ROLES and isinstance(first_value(values), list):
            cells = list(_python_values(values))
            lengths = {len(cell) if isinstance(cell, list) else 0 for cell in cells}
            # Lists of classes that all have one length, other than 1, are the rows of a mask.
            is_mask = role in CLASS_ROLES and len(lengths) == 1 and lengths != {1}
            if library_of(values) != "pandas" and not is_mask:
                values = as_cells(cells)
        column = read_column(role, values, title)
        if role in CLASS_ROLES:
            return column
        # A report works some figures out later, when the caller may have reused the array.
        return replace(column, data=column.data.copy())


def _is_sparse_with_implied_zeros(scores: object) -> bool:
    """Whether scores are a sparse tensor or sparse pandas frame, whose gaps are read as zeros."""
    is_sparse_tensor = "sparse" in str(getattr(scores, "layout", ""))
    return is_sparse_tensor or (library_of(scores) == "pandas" and hasattr(scores, "sparse"))


def _ragged_lists(column: Any) -> list[list[object]] | None:
    """A column's rows as lists, if they are flat and of different lengths, and so no array."""
    if library_of(column) in ("polars", "pyarrow") and isinstance(first_value(column), list):
        column = list(_python_values(column))
    if not (isinstance(column, list | tuple) and is_nested(column)):
        return None
    if not all(is_nested([row]) for row in column) or len(set(map(len, column))) == 1:
        return None
    rows = [row.tolist() if hasattr(row, "tolist") else list(row) for row in column]
    return None if any(map(is_nested, rows)) else rows


def _python_values(column: object) -> Iterator[object]:
    """Yield a column's values, with Arrow's scalars and Polars' lists as plain Python objects."""
    if not isinstance(column, Iterable):
        return
    for value in column:
        if hasattr(value, "as_py"):
            yield value.as_py()
        elif hasattr(value, "to_list"):
            yield value.to_list()
        else:
            yield value


def _decode_one_hot_columns(
    by_role: dict[Role, list[Column]], roles: Roles, options: Options
) -> dict[Role, list[Column]]:
    """Turn a one-hot truth, and any one-hot predictions, into classes. {} for any other truth.

    A truth counts as one-hot only beside scores of its shape that are logits or sum to 1 by row.
    `by_role` has the columns as read, and `roles` has them as the user gave them.
    """
    truth = by_role[Role.TRUTH][0]
    scores = by_role[Role.SCORES][0]
    if len(truth.shape) != 2 or truth.shape != scores.shape or min(truth.shape) < 2:
        return {}
    with np.errstate(invalid="ignore", over="ignore"):
        row_sums = scores.data.reshape(truth.shape).sum(axis=1)
    are_probabilities = (np.abs(row_sums[~np.isnan(row_sums)] - 1) < NEARLY_ONE).all()
    if not options.logits and not are_probabilities:
        return {}
    class_names = _names_of_one_hot_classes(roles, options)
    decoded = {
        role: [_decode_one_hot(column, truth.shape, class_names) for column in by_role[role]]
        for role in CLASS_ROLES
        if role in by_role
    }
    if decoded[Role.TRUTH][0] is truth:
        return {}
    return decoded


def _names_of_one_hot_classes(roles: Roles, options: Options) -> list[Any]:
    """The classes of one-hot columns: the truth's headers, the scores' headers, `labels=` or []."""
    for role in (Role.TRUTH, Role.SCORES):
        headers = headers_of(roles[role][0])
        if headers:
            return headers
    return options.labels if isinstance(options.labels, list) else []


def _decode_one_hot(column: Column, shape: tuple[int, ...], class_names: list[Any]) -> Column:
    """A one-hot matrix of the given `shape` as one class a row. Any other column is left as it is.

    The classes are `class_names` if there is one for each position, and otherwise 0, 1, 2, ...
    """
    if not isinstance(column, Labels) or column.shape != shape:
        return column
    if not set(column.distinct()) <= {0, 1}:
        return column
    is_hot = column.equals(1).reshape(shape)
    if column.missing is not None or (is_hot.sum(axis=1) != 1).any():
        return column
    values = list(class_names) if len(class_names) == shape[1] else None
    return replace(column, data=is_hot.argmax(axis=1), values=values, shape=shape[:1])


def _with_class_axis(scores: Column, original: Any, truth: Column | None) -> Column:
    """Scores as a table with one column for each class, if they have one axis more than the truth.

    `original` is the scores as the user gave them, whose headers may name the classes.
    """
    if scores.data.ndim == 2 or scores.headers:  # already read so, from cells
        return scores
    headers = headers_of(original)
    shape = scores.shape
    case_shape = shape[:1] if truth is None else truth.shape
    if len(shape) < 2 or shape[-1] < 2 or squeezed(shape[:-1]) != squeezed(case_shape):
        if headers and isinstance(headers[0], str):
            return replace(scores, headers=headers)
        return replace(scores, headers=None)
    has_default_headers = headers is None and library_of(original) == "pandas"
    if (
        has_default_headers
        and isinstance(truth, Labels)
        and set(truth.distinct()) == set(original.columns)
    ):
        headers = list(original.columns)  # 0, 1, 2 are the classes themselves
    if headers is not None:
        headers = list(map(str, headers))
    return replace(scores.as_table(shape[-1]), headers=headers)
