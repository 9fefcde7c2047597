"""The scores that a decision is applied to, which come with no truth."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from fourfold._columns.arrays import headers_of, library_of
from fourfold._columns.column import Column
from fourfold._columns.labels import Label
from fourfold._columns.roles import Role
from fourfold._input.detection.names import classes_named
from fourfold._input.sources.source import read_column
from fourfold._kernels import Array
from fourfold._support.wording import listing
from fourfold.errors import InputError


def read_new_scores(scores: object, labels: Sequence[Label]) -> tuple[Column, Array | None]:
    """Read scores without a truth, and find which of their columns belongs to each of `labels`.

    The second result is each label's column position, or None if each case has just one score.
    """
    if np.isscalar(scores) and not isinstance(scores, str | bytes):
        scores = np.array([scores])
    column = read_column(Role.SCORES, scores, "scores")
    if column.data.ndim == 1 and column.shape[1:] in ((), (1,)):
        return replace(column, shape=column.shape[:1]), None
    if column.data.ndim == 1 and column.shape[1:] == (len(labels),):
        column = replace(column.as_table(len(labels)), headers=_column_names(scores, labels))
    if column.data.shape[1:] != (len(labels),):
        shape = column.data.shape if column.headers else column.shape
        raise InputError(
            f"scores has the shape {shape}. Give "
            f"one score a case, or a column for each of {listing(labels)}."
        )
    if column.headers is None:
        return column, np.arange(len(labels))
    column_classes = classes_named(column.headers, labels, lambda name: name)
    if set(column_classes) != set(labels):
        raise InputError(
            f"The score columns {listing(column.headers)} do not match the classes "
            f"{listing(labels)}. Name each after its class, as in prob_{labels[0]}."
        )
    return column, np.array([column_classes.index(label) for label in labels])


def _column_names(table: object, labels: Sequence[Label]) -> list[str] | None:
    """The names of a table's columns as text, or None if it has none.

    Pandas numbers the columns that have no names. Those numbers count if they are the classes.
    """
    names = headers_of(table)
    if names is not None:
        return list(map(str, names))
    if library_of(table) == "pandas":
        numbers = list(getattr(table, "columns", ()))
        if set(numbers) == set(labels):
            return list(map(str, numbers))
    return None
