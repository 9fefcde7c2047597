"""What every source of columns offers."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self, TypeAlias, TypeGuard

import numpy as np

from fourfold._columns.column import Column, Origin, Subset
from fourfold._columns.labels import Labels, read_groups, read_ids, read_labels
from fourfold._columns.numbers import read_numbers
from fourfold._columns.rows import Rows
from fourfold._columns.weights import Weights
from fourfold._data.accounting import RowAccount
from fourfold._input.parsing.list_cells import holds_score_cells, read_score_cells
from fourfold._input.sources.where import Where
from fourfold._kernels import Array
from fourfold._options import Options
from fourfold._support.findings import Finding
from fourfold._support.records import record
from fourfold.errors import InputError

Roles: TypeAlias = dict[str, Sequence[object]]
"""For each field of `Columns` that is in use: names of columns, `SideBySide` names, or arrays."""
Places: TypeAlias = dict[tuple[str, int], object]
"""Some columns of one source, each by its role and its place among the columns of that role."""

ARGUMENTS = {"truth": "y_true", "preds": "y_pred", "scores": "y_score", "weight": "sample_weight"}
ARGUMENTS |= {"by_dates": "by", "by_numbers": "by"}
ARGUMENTS |= {"searched": "find_slices", "searched_numbers": "find_slices"}
"""The argument that gives each role, where their names differ."""

STORED_INDEX = "__index_level_0__"
"""The column in which pandas saves an index that does not just count the rows."""

SAMPLE_ROWS = 2000
MOST_LISTED = 20
"""How many of a cell's cases a report lists."""
CLASS_ROLES = ("truth", "preds")
LIST_ROLES = (*CLASS_ROLES, "show", "score_classes")
"""The roles whose cells may be lists. The last names the classes of each row's list of scores."""
INSPECTED = "inspected"
"""The role of a column that is loaded only to see what it holds."""
LABEL_ROLES = (*LIST_ROLES, "by", "by_dates", "searched", "group", "id", "fold", "model", INSPECTED)


@dataclass(frozen=True)
class SideBySide:
    """Columns that fill one role together, with one for each class or label."""

    names: tuple[str, ...]


@record()
class Loaded:
    """A source's columns by role, as they were written. A row may stand for several."""

    columns: dict[str, list[Column]]
    account: RowAccount
    """The rows that the source had, as it counted them apart from these."""
    origin: Origin = field(default_factory=Origin)
    merged_rows: Array | None = None
    """How many of the source's rows each row stands for, if a query has grouped them."""
    weights: Weights | None = None
    """The weights of the rows, if a query has grouped them."""
    is_text: bool = False
    """Whether labels are a file's text, in which 1 and 1.0 have yet to become one class."""
    is_binned: bool = False
    has_every_id: bool = True
    """Whether each row came with its own id, and not only those that a report lists."""
    has_summed_costs: bool = False
    """Whether a row's cost is the total of its cases, and not that of each."""
    notes: Sequence[Finding] = ()
    sample_rows: int | None = None
    """If a cluster sent some columns for only a sample: how many leading rows are the sample."""

    @property
    def size(self) -> int:
        """How many rows there are."""
        return len(next(column for held in self.columns.values() for column in held).data)

    @property
    def rows_of_each(self) -> Array:
        """How many of the source's rows each row stands for."""
        return np.ones(self.size, np.int64) if self.merged_rows is None else self.merged_rows

    def count_rows(self, mask: Array | None = None) -> int:
        """How many of the source's rows some rows stand for, or all of them do."""
        if self.merged_rows is None:
            return self.size if mask is None else int(np.count_nonzero(mask))
        return int((self.merged_rows if mask is None else self.merged_rows[mask]).sum())

    def labels(self, role: str) -> list[Labels]:
        """The columns of a role that holds labels."""
        return [column for column in self.columns.get(role, ()) if isinstance(column, Labels)]

    def take(self, rows: Array) -> Self:
        """Some rows, which messages still point at by their first place."""
        columns = {role: [_at(c, rows) for c in held] for role, held in self.columns.items()}
        return replace(
            self,
            columns=columns,
            origin=Subset(self.origin, rows),
            weights=None if self.weights is None else self.weights.take(rows),
            merged_rows=None if self.merged_rows is None else self.merged_rows[rows],
        )


def _at(column: Column, rows: Array) -> Column:
    """Some rows of a column, with their part of its pandas index."""
    index = None if column.index is None else column.index[rows]
    return replace(column.at(rows), index=index)


@record()
class SourceRows:
    """The checked rows of a source, before their task and their classes are known."""

    rows: Rows
    account: RowAccount
    files: tuple[Path, ...] = ()
    names: dict[str, list[str]] = field(default_factory=dict)
    """The columns used, by role."""
    notes: list[Finding] = field(default_factory=list)
    as_label: Callable[[object], object] = lambda value: value
    """Reads a label given in an option the way that the labels in the rows were read."""
    is_binned: bool = False
    """Whether there were too many distinct scores to keep exactly."""
    has_every_id: bool = True
    has_summed_costs: bool = False
    is_text: bool = False
    """Whether the columns that describe the cases are still a file's text."""
    cuts: Sequence[str | None] = ()
    """How each column of `by=` is cut, such as by week."""
    not_searched: dict[str, str] = field(default_factory=dict)
    """The columns that a search leaves out, with the reason."""
    sample_rows: int | None = None
    """If only a sample has the searched columns: how many leading rows make up the sample."""
    unused_ids: dict[str, Labels] = field(default_factory=dict)
    """The columns that look like ids, if rows are paired by position."""
    shuffled_order: Array | None = None
    """The rows' pandas index, if they are paired by position and it shows a shuffle."""


class Source(ABC):
    """Named columns."""

    title = "The data"
    """What messages call it."""
    names: list[str]
    secondary: Collection[str] = ()
    """Fields of nested records and names of partitions, which detection turns to last."""
    unreadable: Collection[str] = ()
    """The columns whose type can be neither text nor a number."""
    is_file = False
    is_text = False
    """Whether its numbers may be written as text."""
    has_header = True
    """Whether the names were written by someone, and so can say what a column holds."""
    is_counted = False
    """Whether it came as a matrix, and so has the columns truth, pred and count."""
    is_on_a_cluster = False
    first_rows = SAMPLE_ROWS
    """How many of the sampled rows come from its first file."""

    @property
    def is_ordered(self) -> bool:
        """Whether its rows come in the same order each time."""
        return True

    @abstractmethod
    def sample(self, name: str) -> list[object]:
        """The first values of a column, None where missing."""

    def first_value(self, name: str) -> object:
        """The value in a column's first row, which may be had sooner than its sample."""
        return next(iter(self.sample(name)), None)

    @abstractmethod
    def keep_only(self, where: Where) -> None:
        """From now on, sample and load only the rows that meet some conditions."""

    @abstractmethod
    def load(self, roles: Roles, options: Options) -> Loaded:
        """The given columns, none of which is `SideBySide`."""


@record()
class JoinedSource:
    """The columns that one source brings to a join."""

    source: Source
    places: Places
    unfiltered: Source | None = None
    """The same source without the conditions that only it has, if there are any."""


def places_of(roles: Roles) -> Places:
    """Every column of some roles."""
    return {(role, at): column for role in roles for at, column in enumerate(roles[role])}


def read_column(role: str, values: object, name: str) -> Column:
    """Values as the kind of column that their role needs."""
    if role == "scores" and holds_score_cells(values):
        return read_score_cells(values, name)
    if role == "searched_numbers":
        return _numbers_among(values, name)
    if role in ("id", "group"):
        return (read_ids if role == "id" else read_groups)(values, name)
    return read_labels(values, name) if role in LABEL_ROLES else read_numbers(values, name)


def _numbers_among(values: object, name: str) -> Column:
    """Whatever is no number is a blank, since a search should not stop a report."""
    try:
        return read_numbers(values, name)
    except InputError:
        return read_numbers(read_labels(values, name).as_numbers(), name)


def one_by_one(columns: Iterable[object]) -> list[object]:
    """A role's columns, with those that stand side by side taken apart."""
    return [c for item in columns for c in (item.names if isinstance(item, SideBySide) else [item])]


def names_among(columns: Iterable[object] | None) -> list[str]:
    """The names among a role's columns, which may also be arrays."""
    return [column for column in one_by_one(columns or ()) if isinstance(column, str)]


def is_names(value: object) -> TypeGuard[Sequence[str]]:
    """Whether it is a list of column names."""
    return isinstance(value, list | tuple) and all(isinstance(name, str) for name in value)


def is_on_a_cluster(frame: object) -> bool:
    """Whether it is a frame of Dask or Spark."""
    return type(frame).__module__.startswith(("dask", "pyspark"))
