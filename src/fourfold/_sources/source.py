"""What every source of columns offers."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self, TypeAlias

from fourfold._columns.column import Column
from fourfold._columns.labels import read_labels
from fourfold._columns.numbers import read_numbers
from fourfold._columns.rows import Columns, Rows
from fourfold._wording import Finding, check_choice

Roles: TypeAlias = dict[str, list[Any]]
"""For each field of `Columns` that is in use, the names of its columns, or the arrays."""

ARGUMENTS = {"truth": "y_true", "preds": "y_pred", "scores": "y_score", "weight": "sample_weight"}
"""The argument that gives each role, where their names differ."""

SAMPLE_ROWS = 2000
LABEL_ROLES = ("truth", "preds", "by", "group", "id")
_LISTED_ROLES = ("preds", "scores", "by")


@dataclass(frozen=True)
class Request:
    """The options that decide which rows count and what their labels mean."""

    missing: str | None = None
    ignore: Any = None
    labels: Any = None
    pos_label: Any = None
    lower_is_positive: bool = False
    keeps_rows: bool = False
    """Whether rows must stay apart and in order, to be paired or listed."""
    pairs_by_position: bool = False
    """Whether they will be paired with another source's without ids."""


@dataclass(frozen=True, kw_only=True)
class FileOptions:
    """How to read files, where their content leaves a doubt."""

    sep: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    sheet: str | None = None
    na: Sequence[str] | None = None
    ignore_case: bool = False
    transpose: bool = False

    def __post_init__(self) -> None:
        check_choice("decimal", self.decimal, (".", ","))

    def used(self) -> list[str]:
        """The names of those that were given."""
        return [name for name, value in vars(self).items() if value not in (None, False)]


@dataclass(frozen=True)
class Reading:
    """Rows, and what a report should say about how they were read."""

    rows: Rows
    names: dict[str, list[str]] = field(default_factory=dict)
    """The columns used, by role."""
    notes: list[Finding] = field(default_factory=list)
    as_label: Callable[[Any], Any] = lambda value: value
    """Reads a label given in an option the way that the labels in the rows were read."""
    binned: bool = False
    """Whether there were too many distinct scores to keep exactly."""
    unused_ids: dict[str, list[Any]] = field(default_factory=dict)
    """The first values of the columns that look like ids, if rows are paired by position."""

    def noting(self, finding: Finding) -> Self:
        """The same with one more finding."""
        return replace(self, notes=[*self.notes, finding])


class Source(ABC):
    """Named columns."""

    title: str
    """What messages call it."""
    names: list[str]
    is_counted = False
    """Whether it came as a matrix, and so has the columns truth, pred and count."""

    @abstractmethod
    def sample(self, name: str) -> list[Any]:
        """The first values of a column, None where missing."""

    @abstractmethod
    def read(self, roles: Roles, request: Request) -> Reading:
        """The rows of the given columns."""


def read_column(role: str, values: Any, name: str) -> Column:
    """Values as the kind of column that their role needs."""
    return read_labels(values, name) if role in LABEL_ROLES else read_numbers(values, name)


def assemble(read: dict[str, list[Column]]) -> Columns:
    """Columns from lists of them by role."""
    held: dict[str, Any] = {
        role: tuple(columns) if role in _LISTED_ROLES else columns[0]
        for role, columns in read.items()
        if columns
    }
    return Columns(**held)


def column_title(name: str) -> str:
    """What messages call a named column."""
    return f"Column {name!r}"


def is_names(value: object) -> bool:
    """Whether it is a list of column names."""
    return isinstance(value, list | tuple) and all(isinstance(name, str) for name in value)
