"""Rows that have been read and checked, and have yet to become cases and predictions."""

from collections.abc import Callable, Sequence
from dataclasses import field, replace
from typing import Self

from fourfold._columns.roles import Role
from fourfold._columns.rows import Rows
from fourfold._data.provenance import Provenance
from fourfold._support.records import record


@record()
class RowsToParse:
    """A source's checked rows and provenance, with what it takes to find classes and slices."""

    rows: Rows
    provenance: Provenance
    as_label: Callable[[object], object]
    """Reads a label given in an option the way that the labels in the rows were read."""
    cuts: Sequence[str | None] = ()
    """How each column of `by=` is cut, such as by week."""
    not_searched: dict[str, str] = field(default_factory=dict)
    """The columns that a search leaves out, with the reason."""
    sample_rows: int | None = None
    """If only a sample has the searched columns: how many leading rows make up the sample."""
    has_stand_ins: bool = False
    """Whether the truth of some rows is only a stand-in, since nobody labelled them."""

    def column_names(self, *roles: Role) -> list[str]:
        """The names of the columns that have any of the roles. Bare arrays have none."""
        return [name for role in roles for name in self.provenance.columns.get(role, ())]

    def with_columns(self, rows: Rows, names: dict[Role, list[str]]) -> Self:
        """A copy with other `rows`, whose columns have other `names` in the roles listed there."""
        provenance = replace(self.provenance, columns=self.provenance.columns | names)
        return replace(self, rows=rows, provenance=provenance)
