"""How a model's rows were read: from which files and columns, and what was left out."""

from collections.abc import Sequence
from dataclasses import field, replace
from pathlib import Path
from typing import Literal, Self, TypeAlias

from fourfold._columns.labels import Label
from fourfold._columns.roles import OUTPUT_ROLES, Role
from fourfold._columns.rows import MissingCounts
from fourfold._data.accounting import RowAccount
from fourfold._support.findings import Finding
from fourfold._support.records import record
from fourfold._tables.confusion import NONE_MISSING
from fourfold.errors import InputError

MOST_LISTED = 20
"""How many cases of one cell a report lists, and so how many a cluster sends with their ids."""
_NO_ROWS = RowAccount(read=0)

Unit: TypeAlias = Literal["image", "row", "list"]
"""What holds many cases in the input: a mask in a stack, a row of a matrix, or a list in a cell."""


@record(kw_only=True)
class Provenance:
    """Where one model's rows came from, and what a reader should know of how they were read."""

    files: tuple[Path, ...] = ()
    columns: dict[Role, list[str]] = field(default_factory=dict)
    """The names of the columns that were used, by role."""
    account: RowAccount = _NO_ROWS
    """The rows that were read and left out. A counted table has no rows."""
    missing: MissingCounts = NONE_MISSING
    """How many rows were dropped, or counted as wrong, for a missing value."""
    shape: tuple[int, ...] = ()
    """The shape of the array that the truth came in."""
    unit: Unit | None = None
    """What the groups are, if the layout of the input made them and not the user."""
    notes: tuple[Finding, ...] = ()
    had_class_scores: bool = False
    """Whether a score came for each class, even if only the positive class's is used."""
    had_confidence: bool = False
    """Whether a column gave the confidence in each predicted class."""
    invalid_answers: Sequence[tuple[Label | None, int]] = ()
    """The commonest predictions that are no class, each with its number of cases."""
    is_binned: bool = False
    """Whether the scores were moved onto a grid, as there were too many to keep exactly."""
    has_coarsened_scores: bool = False
    """Whether a cluster gave one value to unlabelled scores that no known threshold parts."""
    has_every_id: bool = True
    """Whether each row came with its own id. A cluster sends only those that a report lists."""
    has_summed_costs: bool = False
    """Whether a row's cost is the total of its cases, which a cluster has added up."""
    is_text: bool = False
    """Whether the cells came as a file's text, in which 1 and 1.0 are spellings of one value."""

    def with_notes(self, *notes: Finding) -> Self:
        """The provenance with more findings about how the rows were read."""
        return replace(self, notes=(*self.notes, *notes))

    @property
    def output_columns(self) -> list[str]:
        """The names of the columns that hold the model's predicted classes and scores."""
        return [name for role in OUTPUT_ROLES for name in self.columns.get(role, ())]

    @property
    def about_rows_left_out(self) -> str | None:
        """A sentence that accounts for the rows that were left out, if any need it.

        Missing values have a finding of their own, and a count of 0 stands for no case.
        """
        if self.account.left_out.keys() <= {"missing", "zero_count"}:
            return None
        return self.account.in_words()

    def check_has_every_id(self) -> None:
        """Refuse to name every case if a cluster only counted most of them."""
        if not self.has_every_id:
            raise InputError(
                "The cluster sent only a few cases of each cell, which to_dict() has under "
                "'cases'. For a table of them all, collect the frame first."
            )
