"""The scores that a decision is applied to, which come with no truth."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from fourfold._columns.arrays import headers_of, library_of
from fourfold._columns.column import Column
from fourfold._columns.labels import Label
from fourfold._input.detection.names import classes_named
from fourfold._input.sources.source import read_column
from fourfold._kernels import Array
from fourfold._support.wording import listing
from fourfold.errors import InputError


def read_new_scores(given: object, labels: Sequence[Label]) -> tuple[Column, Array | None]:
    """One score a case; or a score for each class, and then the column of each."""
    if np.isscalar(given) and not isinstance(given, str | bytes):
        given = np.array([given])
    column = read_column("scores", given, "scores")
    if column.data.ndim == 1 and column.shape[1:] in ((), (1,)):
        return replace(column, shape=column.shape[:1]), None
    if column.data.ndim == 1 and column.shape[1:] == (len(labels),):
        column = replace(column.as_table(len(labels)), headers=_names_of(given, labels))
    if column.data.shape[1:] != (len(labels),):
        raise InputError(
            f"scores has the shape {column.data.shape if column.headers else column.shape}. Give "
            f"one score a case, or a column for each of {listing(labels)}."
        )
    if column.headers is None:
        return column, np.arange(len(labels))
    named = classes_named(column.headers, labels, lambda name: name)
    if set(named) != set(labels):
        raise InputError(
            f"The score columns {listing(column.headers)} do not match the classes "
            f"{listing(labels)}. Name each after its class, as in prob_{labels[0]}."
        )
    return column, np.array([named.index(label) for label in labels])


def _names_of(table: object, labels: Sequence[Label]) -> list[str] | None:
    """Pandas numbers columns that have no names, but 0, 1 and 2 may be the classes themselves."""
    names = headers_of(table)
    if names is None and library_of(table) == "pandas":
        numbered = list(getattr(table, "columns", ()))
        names = numbered if set(numbered) == set(labels) else None
    return None if names is None else list(map(str, names))
