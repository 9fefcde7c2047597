"""What a source gives when it is loaded: columns by role, and their provenance."""

from dataclasses import field, replace
from typing import Self

import numpy as np

from fourfold._columns.column import Column, Origin, Subset
from fourfold._columns.labels import Labels
from fourfold._columns.roles import Role
from fourfold._columns.weights import Weights
from fourfold._data.accounting import RowAccount
from fourfold._data.provenance import Provenance
from fourfold._kernels import Array
from fourfold._support.findings import Finding
from fourfold._support.records import record


@record()
class SourceTable:
    """A source's columns by role, as they were written. One row may stand for several."""

    columns: dict[Role, list[Column]]
    provenance: Provenance
    """How the rows were read. The source counts its account apart from the rows that are here."""
    origin: Origin = field(default_factory=Origin)
    merged_rows: Array | None = None
    """How many of the source's rows each row stands for, if a query has grouped them."""
    weights: Weights | None = None
    """The weights of the rows, if a query has grouped them."""
    sample_rows: int | None = None
    """If a cluster sent some columns for only a sample: how many leading rows are the sample."""

    @property
    def all_columns(self) -> list[Column]:
        """Every column, whatever its role."""
        return [column for columns in self.columns.values() for column in columns]

    @property
    def size(self) -> int:
        """How many rows the table has, with merged rows counted once."""
        return len(self.all_columns[0].data)

    @property
    def source_row_counts(self) -> Array:
        """How many of the source's rows each row stands for."""
        return np.ones(self.size, np.int64) if self.merged_rows is None else self.merged_rows

    def count_rows(self, selection: Array | None = None) -> int:
        """How many of the source's rows the table stands for, or its rows in `selection` do.

        `selection` is a mask of rows, or their positions.
        """
        if self.merged_rows is not None:
            merged = self.merged_rows if selection is None else self.merged_rows[selection]
            return int(merged.sum())
        if selection is None:
            return self.size
        return int(np.count_nonzero(selection)) if selection.dtype == bool else len(selection)

    def labels(self, role: Role) -> list[Labels]:
        """The columns of a role that holds labels."""
        return [column for column in self.columns.get(role, ()) if isinstance(column, Labels)]

    def take(self, rows: Array) -> Self:
        """The rows at the given positions. Messages still point at their places in the source."""
        columns = {
            role: [_take_with_index(column, rows) for column in columns]
            for role, columns in self.columns.items()
        }
        return replace(
            self,
            columns=columns,
            origin=Subset(self.origin, rows),
            weights=None if self.weights is None else self.weights.take(rows),
            merged_rows=None if self.merged_rows is None else self.merged_rows[rows],
        )

    def with_account(self, account: RowAccount) -> Self:
        """The table with another account of the rows that were read and left out."""
        return replace(self, provenance=replace(self.provenance, account=account))

    def with_notes(self, *notes: Finding) -> Self:
        """The table with more findings about how it was read."""
        return replace(self, provenance=self.provenance.with_notes(*notes))


def _take_with_index(column: Column, rows: Array) -> Column:
    """The rows of a column at the given positions, with their part of its pandas index."""
    index = None if column.index is None else column.index[rows]
    return replace(column.take_or_missing(rows), index=index)
