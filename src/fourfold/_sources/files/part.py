"""One file's table, whatever its format, and the limits on what a file may hold."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

import polars as pl

from fourfold._sources.query import ROW
from fourfold._sources.source import SAMPLE_ROWS
from fourfold._wording import Finding
from fourfold.errors import InputError

LONGEST_LINE = 16 << 20
MOST_COLUMNS = 50_000
DEEPEST_JSON = 100
LARGEST_JSON = 1 << 30
LARGEST_WORKBOOK = 2 << 30
MOST_WORKBOOK_CELLS = 100_000_000


class EmptyFileError(InputError):
    """A file has no row. Among other files that is harmless: clusters write such shards."""


@dataclass(frozen=True, kw_only=True)
class Part:
    """A table that can be read in batches. Columns go by their place, as names may repeat."""

    title: str
    names: list[str]
    head: list[list[object]]
    """The first values of each column."""
    batches: Callable[[Sequence[int]], Iterator[pl.DataFrame]]
    """Frames of the columns at the given places, each named by its place, with row numbers."""
    row_word: str = "row"
    is_counted: bool = False
    """Whether it came as a matrix, and so has the columns truth, pred and count."""
    may_group_with_points: bool = False
    """Whether 1.234 could be a thousand and more, as where commas cannot separate fields."""
    notes: list[Finding] = field(default_factory=list)


def head_of(table: pl.DataFrame) -> list[list[object]]:
    """The first values of each column, apart from the row numbers."""
    return [column.to_list() for column in table.head(SAMPLE_ROWS).drop(ROW)]


def in_memory(title: str, names: list[str], table: pl.DataFrame) -> Part:
    """A part from a frame whose columns are named by their place, and that has row numbers."""

    def batches(places: Sequence[int]) -> Iterator[pl.DataFrame]:
        yield table.select(ROW, *map(str, places))

    return Part(title=title, names=names, head=head_of(table), batches=batches)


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
