"""Columns that are already in memory: bare arrays, or those of a dataframe or a dict."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from itertools import compress, islice
from typing import Any

import numpy as np

from fourfold._columns.arrays import headers_of, library_of
from fourfold._columns.column import Column, column_title, squeezed
from fourfold._columns.label_sets import read_label_scores, read_label_sets
from fourfold._columns.labels import Labels, plain_value, read_labels
from fourfold._columns.rows import check_in_line
from fourfold._data.accounting import RowAccount
from fourfold._input.parsing.list_cells import (
    NEARLY_ONE,
    as_cells,
    field_of,
    first_value,
    holds_score_cells,
)
from fourfold._input.sources.source import (
    ARGUMENTS,
    CLASS_ROLES,
    LIST_ROLES,
    SAMPLE_ROWS,
    Loaded,
    Roles,
    Source,
    read_column,
)
from fourfold._input.sources.where import Where
from fourfold._kernels import Array
from fourfold._options import Options
from fourfold.errors import InputError


class Memory(Source):
    """Columns by name. The kernels count them in place, faster than a group-by would."""

    def __init__(self, columns: Iterable[tuple[Any, Any]], wanted: Collection[str] = ()) -> None:
        named = [(str(name), column) for name, column in columns]
        self._columns, self.names = dict(named), [name for name, _ in named]
        self.unreadable = {name for name, column in named if np.isscalar(column)}
        self._kept: Array | None = None
        for name in wanted:
            self._add_field(name)

    def sample(self, name: str) -> list[object]:
        """The first values of a column, None where missing."""
        column = self._columns[name]
        if isinstance(column, np.ndarray) and column.shape[1:] == (1,):
            column = column[:, 0]  # as Keras predicts
        values = _values_of(column)
        kept = values if self._kept is None else compress(values, self._kept)
        return list(map(plain_value, islice(kept, SAMPLE_ROWS)))

    def first_value(self, name: str) -> object:
        """The value in a column's first row, whether or not that row is kept."""
        return plain_value(next(_values_of(self._columns[name]), None))

    def keep_only(self, where: Where) -> None:
        """From now on, sample and load only the rows that meet some conditions."""
        columns = [read_labels(self._columns[name], column_title(name)) for name in where.wanted]
        check_in_line(columns)
        self._conditions, self._kept = columns, where.mask(columns)

    def load(self, roles: Roles, options: Options) -> Loaded:
        """The given columns, each of which is a name or an array."""
        read = {
            role: [self._column(role, given, options) for given in columns]
            for role, columns in roles.items()
        }
        if "scores" in read and not options.multilabel:
            if "truth" in read:
                read |= _without_one_hot(read, roles, options)
            shape = read["truth"][0].shape if "truth" in read else None
            pairs = zip(read["scores"], roles["scores"], strict=True)
            read["scores"] = [_by_class(column, given, shape, read) for column, given in pairs]
        columns = [column for held in read.values() for column in held]
        account = RowAccount(read=len(columns[0].data))
        if self._kept is None:
            return Loaded(read, account)
        check_in_line([*self._conditions, *columns])
        account = account.leaving_out("where", np.count_nonzero(~self._kept))
        return Loaded(read, account).take(np.flatnonzero(self._kept))

    def _add_field(self, name: str) -> None:
        """Make a column of a field of nested records, if a dotted name means one."""
        parents = [parent for parent in self.names if name.startswith(f"{parent}.")]
        if parents and name not in self._columns:
            parent = max(parents, key=len)
            path = name[len(parent) + 1 :]
            values = [field_of(record, path) for record in _values_of(self._columns[parent])]
            if any(value is not None for value in values):
                self._columns[name] = as_cells(values)
                self.names.append(name)

    def _column(self, role: str, given: object, options: Options) -> Column:
        name, is_named = ARGUMENTS.get(role, role), False
        if isinstance(given, str) and given in self._columns:
            given, name, is_named = self._columns[given], column_title(given), True
        if role == "scores" and options.logits and _fills_in_zeros(given):
            raise InputError(
                f"{name} is sparse, and the cells that it leaves out would become logits of 0. "
                "Give a SciPy sparse matrix, or a dense array with -inf in those cells."
            )
        if options.multilabel and role in (*CLASS_ROLES, "scores"):
            first = first_value(given)
            is_plain = isinstance(first, str) or (is_named and np.isscalar(first))
            if role in CLASS_ROLES and not is_plain:
                return read_label_sets(given, name, plain_value(options.ignore))
            if not (is_plain or holds_score_cells(given)):
                return read_label_scores(given, name)
        if is_named and role in LIST_ROLES and isinstance(first_value(given), list):
            cells = list(_values_of(given))
            lengths = {len(cell) if isinstance(cell, list) else 0 for cell in cells}
            is_mask = role in CLASS_ROLES and len(lengths) == 1 and lengths != {1}
            if library_of(given) != "pandas" and not is_mask:
                given = as_cells(cells)  # lists of one greater length are the rows of a mask
        column = read_column(role, given, name)
        # A report works some figures out later, when the caller may have reused the array.
        return column if role in CLASS_ROLES else replace(column, data=column.data.copy())


def _fills_in_zeros(scores: object) -> bool:
    """Whether it is a sparse tensor or a sparse pandas frame, which are made dense when read."""
    is_sparse_tensor = "sparse" in str(getattr(scores, "layout", ""))
    return is_sparse_tensor or (library_of(scores) == "pandas" and hasattr(scores, "sparse"))


def _values_of(column: object) -> Iterator[object]:
    """A column's values as Python's own, whichever library holds them."""
    for value in column if isinstance(column, Iterable) else ():
        if hasattr(value, "as_py"):
            yield value.as_py()
        else:
            yield value.to_list() if hasattr(value, "to_list") else value


def _without_one_hot(
    read: dict[str, list[Column]], roles: Roles, options: Options
) -> dict[str, list[Column]]:
    """A one-hot truth as classes, if it stands beside a probability for each of them."""
    truth, scores = read["truth"][0], read["scores"][0]
    if len(truth.shape) != 2 or truth.shape != scores.shape or min(truth.shape) < 2:
        return {}
    with np.errstate(invalid="ignore", over="ignore"):
        sums = scores.data.reshape(truth.shape).sum(1)
    if not (options.logits or (np.abs(sums[~np.isnan(sums)] - 1) < NEARLY_ONE).all()):
        return {}
    listed = options.labels if isinstance(options.labels, list) else None
    names = headers_of(roles["truth"][0]) or headers_of(roles["scores"][0]) or listed

    def as_classes(column: Column) -> Column:
        assert isinstance(column, Labels)
        if column.shape != truth.shape or not set(column.distinct()) <= {0, 1}:
            return column
        is_hot = column.equals(1).reshape(column.shape)
        if column.missing is not None or (is_hot.sum(1) != 1).any():
            return column
        values = list(names) if names and len(names) == is_hot.shape[1] else None
        return replace(column, data=is_hot.argmax(1), values=values, shape=column.shape[:1])

    found = {role: list(map(as_classes, read[role])) for role in CLASS_ROLES if role in read}
    return found if found["truth"][0] is not truth else {}


def _by_class(
    scores: Column, given: Any, rows: tuple[int, ...] | None, read: dict[str, list[Column]]
) -> Column:
    """Scores with one more axis than the truth's `rows`, as a table of each class's."""
    if scores.data.ndim == 2 or scores.headers:  # as read from cells
        return scores
    headers, shape = headers_of(given), scores.shape
    rows = shape[:1] if rows is None else rows
    if len(shape) < 2 or shape[-1] < 2 or squeezed(shape[:-1]) != squeezed(rows):
        return replace(scores, headers=headers if headers and isinstance(headers[0], str) else None)
    if headers is None and library_of(given) == "pandas":
        seen = [truth.distinct() for truth in read.get("truth", ()) if isinstance(truth, Labels)]
        if seen and set(seen[0]) == set(given.columns):
            headers = list(given.columns)  # 0, 1, 2 are the classes themselves
    return replace(scores.as_table(shape[-1]), headers=headers and list(map(str, headers)))
