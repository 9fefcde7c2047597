"""One file's table, whatever its format, and the limits on what a file may hold."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import field, replace
from functools import cached_property, partial
from importlib.util import find_spec, module_from_spec
from types import ModuleType
from typing import Self, TypeAlias

import polars as pl

from fourfold._input.detection.names import columns_called
from fourfold._input.sources.query import ROW
from fourfold._input.sources.source import SAMPLE_ROWS
from fourfold._support.findings import Finding
from fourfold._support.records import record
from fourfold.errors import InputError

Batches: TypeAlias = Callable[[Sequence[int]], Iterator[pl.DataFrame]]

LONGEST_LINE = 16 << 20
MOST_COLUMNS = 50_000
DEEPEST_JSON = 100
LARGEST_JSON = 1 << 30
LARGEST_WORKBOOK = 2 << 30
MOST_WORKBOOK_CELLS = 100_000_000


def _own_csv_module() -> ModuleType:
    """The limit on a field belongs to the module, so a copy leaves the user's limit alone."""
    spec = find_spec("_csv")
    assert spec is not None
    assert spec.loader is not None
    module = module_from_spec(spec)
    spec.loader.exec_module(module)
    module.field_size_limit(LONGEST_LINE)
    return module


csv = _own_csv_module()


class EmptyFileError(InputError):
    """A file has no row. Among other files that is harmless: clusters write such shards."""


class OnlyHeaderError(EmptyFileError):
    """A file has no row below the one that was taken for its header."""

    @classmethod
    def of(cls, title: str) -> Self:
        """The error for the file that messages call `title`."""
        return cls(f"{title} is empty below its header. It needs at least one row.")


@record(kw_only=True)
class FileTable:
    """A table that can be read in batches. Columns go by their place, as names may repeat."""

    title: str
    names: list[str]
    head: list[list[object]]
    """The first values of each column."""
    batches: Batches
    """Frames of the columns at the given places, each named by its place, with row numbers."""
    peek: Batches | None = None
    """The same as `batches`, but without the checks that only a used column has to pass."""
    secondary: Collection[str] = ()
    """The names of nested fields and of partitions."""
    unreadable: Collection[str] = ()
    """The columns whose type can be neither text nor a number."""
    has_header: bool = True
    header_question: InputError | None = None
    """What to ask, if the row that was taken for the header could as well be a case."""
    row_word: str = "row"
    is_counted: bool = False
    """Whether it came as a matrix, and so has the columns truth, pred and count."""
    may_group_with_points: bool = False
    """Whether 1.234 could be a thousand and more, as where commas cannot separate fields."""
    notes: list[Finding] = field(default_factory=list)

    @property
    def height(self) -> int:
        """How many rows `head` has. A column that cannot be read has none."""
        return max(map(len, self.head))

    def place_of(self, name: str) -> int | None:
        """Where a column is, if it is there under this or a like name."""
        if name in self._places:
            return self._places[name]
        return next((self._places[found] for found in columns_called(name, self.names)), None)

    @cached_property
    def _places(self) -> dict[str, int]:
        return {name: place for place, name in reversed(list(enumerate(self.names)))}


def head_of(table: pl.DataFrame) -> list[list[object]]:
    """The first values of each column, apart from the row numbers."""
    return [column.to_list() for column in table.head(SAMPLE_ROWS).drop(ROW)]


def in_memory(title: str, names: list[str], table: pl.DataFrame) -> FileTable:
    """A table from a frame whose columns are named by their place, and that has row numbers."""

    def batches(places: Sequence[int]) -> Iterator[pl.DataFrame]:
        yield table.select(ROW, *map(str, places))

    return FileTable(title=title, names=names, head=head_of(table), batches=batches)


def with_constants(table: FileTable, constants: Mapping[str, str | None]) -> FileTable:
    """A table with more columns, each of which has one value throughout."""
    if not constants or table.is_counted:
        return table
    width, values = len(table.names), list(constants.values())

    def widened(read: Batches, places: Sequence[int]) -> Iterator[pl.DataFrame]:
        own = [place for place in places if place < width]
        added = {str(p): pl.lit(values[p - width], pl.String) for p in places if p >= width}
        for batch in read(own or [next(p for p, head in enumerate(table.head) if head)]):
            yield batch.with_columns(**added).select(ROW, *map(str, places))

    return replace(
        table,
        names=[*table.names, *constants],
        head=table.head + [list[object]([value] * table.height) for value in values],
        batches=partial(widened, table.batches),
        peek=partial(widened, table.peek or table.batches),
        secondary={*table.secondary, *constants},
    )


def numbers_as_names(width: int) -> list[str]:
    """The names of columns that have no header."""
    return [str(number) for number in range(1, width + 1)]


def numbered(frame: pl.DataFrame, first: int) -> pl.DataFrame:
    """The frame with row numbers."""
    return frame.with_columns(pl.int_range(first, first + frame.height, dtype=pl.Int64).alias(ROW))


def has_content(columns: Sequence[str]) -> pl.Expr:
    """Whether a row has anything in these columns of text."""
    return pl.any_horizontal(pl.col(columns).str.strip_chars().fill_null("") != "")


def check_width(columns: int, title: str) -> None:
    """Refuse a table that is wider than any real one."""
    if columns > MOST_COLUMNS:
        raise InputError(
            f"{title} has {columns:,} columns, and the limit is {MOST_COLUMNS:,}. "
            "Write one case a row, not one a column."
        )
