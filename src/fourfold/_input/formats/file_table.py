"""One file's table, whatever its format."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import field, replace
from functools import cached_property, partial
from typing import Self, TypeAlias

import polars as pl

from fourfold._input.detection.names import columns_called
from fourfold._input.sources.query import ROW
from fourfold._input.sources.source import SAMPLE_ROWS
from fourfold._kernels import Array
from fourfold._support.findings import Finding
from fourfold._support.records import record
from fourfold.errors import InputError

ReadBatches: TypeAlias = Callable[[Sequence[int]], Iterator[pl.DataFrame]]
"""Reads the columns at the given positions, a batch of rows at a time.

In a batch, each column is named by its position ("0", "1", ...), and `ROW` holds the row numbers.
"""


class EmptyFileError(InputError):
    """A file has no row. Among other files that is harmless: clusters write such shards."""


class OnlyHeaderError(EmptyFileError):
    """A file has no row below the one that was taken for its header."""

    @classmethod
    def for_file(cls, title: str) -> Self:
        """The error for the file that messages call `title`."""
        return cls(f"{title} is empty below its header. It needs at least one row.")


@record(kw_only=True)
class FileTable:
    """A file's table, to be read in batches. Columns go by position, since names may repeat."""

    title: str
    """What messages call the file."""
    names: list[str]
    head: list[list[object]]
    """The first values of each column."""
    batches: ReadBatches
    unchecked_batches: ReadBatches | None = None
    """Reads as `batches` does, but without the checks that only a column in use has to pass."""
    batches_with: Callable[[Sequence[int], Array], Iterator[pl.DataFrame]] | None = None
    """Reads again without checks, and may leave out all but the rows with some numbers."""
    secondary: Collection[str] = ()
    """The names of nested fields and of partitions, which detection turns to last."""
    unreadable: Collection[str] = ()
    """The columns whose type can be neither text nor a number."""
    has_header: bool = True
    header_question: InputError | None = None
    """What to ask, if the row that was taken for the header could as well be a case."""
    row_word: str = "row"
    """What messages call a row of this format: "row", "line" or "record"."""
    is_counted: bool = False
    """Whether the file is a confusion matrix, and so has the columns truth, pred and count."""
    may_group_with_points: bool = False
    """Whether 1.234 could mean 1,234, as in a file whose delimiter is the semicolon."""
    notes: list[Finding] = field(default_factory=list)

    @property
    def height(self) -> int:
        """How many rows `head` has. A column that cannot be read has none."""
        return max(map(len, self.head))

    def place_of(self, name: str) -> int | None:
        """The position of the column with this name or another spelling of it, or None."""
        if name in self._position_by_name:
            return self._position_by_name[name]
        for spelling in columns_called(name, self.names):
            return self._position_by_name[spelling]
        return None

    def without_checks(self) -> ReadBatches:
        """The reader to use for a mere look at columns that the report may never use."""
        if self.unchecked_batches is None:
            return self.batches
        return self.unchecked_batches

    @cached_property
    def _position_by_name(self) -> dict[str, int]:
        """For each column name, the position of the first column that has it."""
        return {name: position for position, name in reversed(list(enumerate(self.names)))}


def head_of(batch: pl.DataFrame) -> list[list[object]]:
    """The first values of each column of a batch, apart from the row numbers."""
    return [column.to_list() for column in batch.head(SAMPLE_ROWS).drop(ROW)]


def table_in_memory(title: str, names: list[str], frame: pl.DataFrame) -> FileTable:
    """Wrap a frame as a table. The frame has row numbers, and columns named by their position."""

    def batches(positions: Sequence[int]) -> Iterator[pl.DataFrame]:
        """Yield the columns at `positions` as a single batch."""
        yield frame.select(ROW, *map(str, positions))

    return FileTable(title=title, names=names, head=head_of(frame), batches=batches)


def with_constant_columns(table: FileTable, constants: Mapping[str, str | None]) -> FileTable:
    """A table with one more column for each name in `constants`, filled with that name's value."""
    if not constants or table.is_counted:
        return table
    width = len(table.names)
    values = list(constants.values())

    def read_with_constants(read: ReadBatches, positions: Sequence[int]) -> Iterator[pl.DataFrame]:
        """Take the file's columns among `positions` from `read`, and add the constant ones."""
        in_file = [position for position in positions if position < width]
        if not in_file:  # any readable column gives the number of rows
            in_file = [next(position for position, head in enumerate(table.head) if head)]
        added = {
            str(position): pl.lit(values[position - width], pl.String)
            for position in positions
            if position >= width
        }
        for batch in read(in_file):
            yield batch.with_columns(**added).select(ROW, *map(str, positions))

    return replace(
        table,
        names=[*table.names, *constants],
        head=table.head + [list[object]([value] * table.height) for value in values],
        batches=partial(read_with_constants, table.batches),
        unchecked_batches=partial(read_with_constants, table.without_checks()),
        batches_with=None,
        secondary={*table.secondary, *constants},
    )


def numbers_as_names(width: int) -> list[str]:
    """The names "1", "2", ... for the columns of a table that has no header."""
    return [str(number) for number in range(1, width + 1)]


def with_row_numbers(frame: pl.DataFrame, first: int) -> pl.DataFrame:
    """A frame with the column `ROW` added, which counts up from `first`."""
    return frame.with_columns(pl.int_range(first, first + frame.height, dtype=pl.Int64).alias(ROW))


def has_content(columns: Sequence[str]) -> pl.Expr:
    """An expression for whether a row has anything but spaces in the named columns of text."""
    return pl.any_horizontal(pl.col(columns).str.strip_chars().fill_null("") != "")
