"""Columns that are already in memory: bare arrays, or those of a dataframe or a dict."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np

from fourfold._columns.align import align
from fourfold._columns.arrays import headers_of, library_of
from fourfold._columns.column import Column, squeezed
from fourfold._columns.labels import plain_value
from fourfold._sources.source import (
    ARGUMENTS,
    SAMPLE_ROWS,
    Reading,
    Request,
    Roles,
    Source,
    assemble,
    column_title,
    read_column,
)


class Memory(Source):
    """Columns by name. The kernels count them in place, faster than a group-by would."""

    title = "The data"

    def __init__(self, columns: Iterable[tuple[Any, Any]]) -> None:
        named = [(str(name), column) for name, column in columns]
        self._columns, self.names = dict(named), [name for name, _ in named]

    def sample(self, name: str) -> list[Any]:
        """The first values of a column, None where missing."""
        column = self._columns[name]
        if isinstance(column, np.ndarray) and column.shape[1:] == (1,):
            column = column[:, 0]  # as Keras predicts
        head = islice(column, SAMPLE_ROWS) if isinstance(column, Iterable) else ()
        return [plain_value(value.as_py() if hasattr(value, "as_py") else value) for value in head]

    def read(self, roles: Roles, request: Request) -> Reading:
        """The rows of the given columns, each of which is a name or an array."""
        read = {
            role: [
                read_column(role, self._columns[given], column_title(given))
                if isinstance(given, str) and given in self._columns
                else read_column(role, given, ARGUMENTS.get(role, role))
                for given in columns
            ]
            for role, columns in roles.items()
        }
        if "scores" in read:
            pairs = zip(read["scores"], roles["scores"], strict=True)
            read["scores"] = [_by_class(column, given, read["truth"][0]) for column, given in pairs]
        return Reading(align(assemble(read), missing=request.missing, ignore=request.ignore))


def _by_class(scores: Column, given: Any, truth: Any) -> Column:
    """Scores with one more axis than the truth, as a table with a column for each class."""
    headers, shape = headers_of(given), scores.shape
    if len(shape) < 2 or shape[-1] < 2 or squeezed(shape[:-1]) != squeezed(truth.shape):
        return replace(scores, headers=headers if headers and isinstance(headers[0], str) else None)
    if (
        headers is None
        and library_of(given) == "pandas"
        and set(truth.distinct()) == set(given.columns)
    ):
        headers = list(given.columns)  # 0, 1, 2 are the classes themselves
    return replace(scores.as_table(shape[-1]), headers=headers and list(map(str, headers)))
