"""The interface of a source of columns, and how the columns to load from one are specified."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import TypeAlias, TypeGuard

from fourfold._columns.column import Column
from fourfold._columns.labels import read_groups, read_ids, read_labels
from fourfold._columns.numbers import read_numbers
from fourfold._columns.roles import CLASS_ROLES, Role
from fourfold._input.parsing.list_cells import holds_score_cells, read_score_cells
from fourfold._input.sources.source_table import SourceTable
from fourfold._input.sources.where import Where
from fourfold._options import Options
from fourfold._support.records import record
from fourfold.errors import InputError

Roles: TypeAlias = dict[Role, Sequence[object]]
"""The columns of each role that is in use: names of columns, `SideBySide` names, or arrays."""
Places: TypeAlias = dict[tuple[Role, int], object]
"""Columns of one source, each by its role and its position among the columns of that role."""

STORED_INDEX = "__index_level_0__"
"""The column in which pandas saves an index that does not just count the rows."""
FILE_COLUMN = "file"
"""What `run=` is given when each file is a run, and no column says so."""
SAMPLE_ROWS = 2000
"""How many of a source's first rows are looked at to detect its columns."""

LIST_ROLES = (*CLASS_ROLES, Role.SHOW, Role.SCORE_CLASSES)
"""The roles, other than scores, whose cells may be lists."""
LABEL_ROLES = (
    *LIST_ROLES,
    Role.BY,
    Role.BY_DATES,
    Role.SEARCHED,
    Role.GROUP,
    Role.ID,
    Role.FOLD,
    Role.RUN,
    Role.MODEL,
    Role.STRATUM,
    Role.INSPECTED,
)
"""The roles whose columns are read as labels. All others are read as numbers."""


@dataclass(frozen=True)
class SideBySide:
    """Columns that fill one role together, with one for each class or label."""

    names: tuple[str, ...]


class Source(ABC):
    """Named columns that can be previewed, filtered and loaded: files, a dataframe or arrays."""

    title = "The data"
    """What messages call the source."""
    names: list[str]
    secondary: Collection[str] = ()
    """Fields of nested records and names of partitions, which detection turns to last."""
    unreadable: Collection[str] = ()
    """The columns whose type can be neither text nor a number."""
    is_file = False
    is_text = False
    """Whether numbers may be written as text."""
    has_header = True
    """Whether the names were written by someone, and so can say what a column holds."""
    is_counted = False
    """Whether the source is a confusion matrix, and so has the columns truth, pred and count."""
    is_on_a_cluster = False
    first_rows = SAMPLE_ROWS
    """How many of the sampled rows come from the first file."""

    @property
    def is_ordered(self) -> bool:
        """Whether the rows come in the same order each time that they are read."""
        return True

    @abstractmethod
    def sample(self, name: str) -> list[object]:
        """The first values of a column, None where missing."""

    def first_value(self, name: str) -> object:
        """The value in a column's first row, which may be quicker to get than its sample."""
        return next(iter(self.sample(name)), None)

    @abstractmethod
    def keep_only(self, where: Where) -> None:
        """Restrict all later samples and loads to the rows that meet the conditions `where`."""

    @abstractmethod
    def load(self, roles: Roles, options: Options) -> SourceTable:
        """Read the values of the columns in `roles`, none of which may be `SideBySide`."""


@record()
class JoinedSource:
    """The columns that one source brings to a join."""

    source: Source
    places: Places
    unfiltered: Source | None = None
    """The same source without the conditions that only it has, if there are any."""


def places_of(roles: Roles) -> Places:
    """Every column in `roles`, by its role and its position among the columns of that role."""
    return {
        (role, position): column
        for role, columns in roles.items()
        for position, column in enumerate(columns)
    }


def read_column(role: Role, values: object, name: str) -> Column:
    """Read values as the kind of column that their role needs. Messages call it `name`."""
    if role is Role.SCORES and holds_score_cells(values):
        return read_score_cells(values, name)
    if role is Role.SEARCHED_NUMBERS:
        return _read_numbers_or_blanks(values, name)
    if role is Role.ID:
        return read_ids(values, name)
    if role is Role.GROUP:
        return read_groups(values, name)
    if role in LABEL_ROLES:
        return read_labels(values, name)
    return read_numbers(values, name)


def _read_numbers_or_blanks(values: object, name: str) -> Column:
    """Read numbers, with a blank for any other cell, since a search should not stop a report."""
    try:
        return read_numbers(values, name)
    except InputError:
        return read_numbers(read_labels(values, name).as_numbers(), name)


def single_columns(columns: Iterable[object]) -> list[object]:
    """A role's columns, with each `SideBySide` replaced by the names in it."""
    singles: list[object] = []
    for column in columns:
        if isinstance(column, SideBySide):
            singles += column.names
        else:
            singles.append(column)
    return singles


def names_among(columns: Iterable[object] | None) -> list[str]:
    """The column names among a role's columns, without any arrays."""
    return [column for column in single_columns(columns or ()) if isinstance(column, str)]


def is_names(value: object) -> TypeGuard[Sequence[str]]:
    """Whether a value is a list or tuple of column names."""
    return isinstance(value, list | tuple) and all(isinstance(name, str) for name in value)


def is_on_a_cluster(frame: object) -> bool:
    """Whether an object is a dataframe of Dask or Spark."""
    return type(frame).__module__.startswith(("dask", "pyspark"))
