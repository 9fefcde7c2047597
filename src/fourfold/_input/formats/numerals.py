"""Text as numbers: decimal commas, thousands, percentages and currency signs."""

import re
from collections.abc import Sequence

import polars as pl

from fourfold._columns.cell_text import NA_WORDS, number_in, tidy
from fourfold._columns.column import column_title
from fourfold._input.formats.file_table import FileTable
from fourfold._support.wording import option, question, quoted

_DECORATION = r"^\s+|\s+$|[$€£¥₩]\s*|\s*[$€£¥₩]"
_AMBIGUOUS = re.compile(r"[+-]?[1-9]\d{0,2}([.,])\d{3}%?")
"""A thousand and more, or a number with three decimals."""


def decimal_mark(table: FileTable, place: int, given: str | None) -> str:
    """The column's decimal mark, as its own first values or the other columns' show it."""
    if given is not None:
        return given
    column = _undecorated(table.head[place])
    for texts in (
        column,
        [text for other in table.head[:200] for text in _undecorated(other[:200])],
    ):
        marks = {_mark_of(text) for text in texts} - {None}
        if len(marks) == 1:
            return str(marks.pop())
    for text in column:
        if (unsure := _AMBIGUOUS.fullmatch(text)) and (
            unsure[1] == "," or table.may_group_with_points
        ):
            raise question(
                f"{column_title(table.names[place])} has {quoted(text)}, in which {unsure[1]!r} "
                f"could mark decimals or thousands. Name the decimal mark: "
                f"{option('decimal', '.')} or {option('decimal', ',')}.",
                *({"decimal": mark} for mark in ".,"),
            )
    return "."


def as_numbers(
    column: pl.Series, mark: str, na: Sequence[str] | None
) -> tuple[pl.Series, pl.Series]:
    """A column as numbers, and which of its values are neither numbers nor missing."""
    nothing = pl.Series([False])
    if column.dtype.is_float() and na is None:
        return column, nothing
    if (column.dtype.is_numeric() or column.dtype == pl.Boolean) and na is None:
        return column.cast(pl.Float64), nothing
    text = column.cast(pl.String)
    if mark == "." and na is None:
        numbers = text.cast(pl.Float64, strict=False)
        if numbers.null_count() == text.null_count():
            return numbers, nothing

    text = text.str.strip_chars()
    absent = text.str.to_lowercase().is_in(["", *NA_WORDS]) if na is None else text.is_in(["", *na])
    bare = text.str.replace_all(_DECORATION, "").str.replace("−", "-")
    # Only well-formed groups of three are thousands; any other comma or point marks decimals.
    grouping = r"[,\s'’]" if mark == "." else r"[.\s'’]"
    grouped = bare.str.contains(rf"^[+-]?[1-9]\d{{0,2}}({grouping}\d{{3}})+(\{mark}\d*)?\s*%?$")
    bare = bare.str.replace_all(grouping, "").zip_with(grouped.fill_null(False), bare)
    # As an exponent, 70.1% is rounded once, and so equals 0.701.
    bare = bare.str.replace(",", ".", literal=True).str.replace(r"\s*%$", "e-2")
    numbers = bare.cast(pl.Float64, strict=False)
    unread = (numbers.is_null() & ~absent).fill_null(False)
    if na is not None:  # -999 also stands for -999.0
        absent |= numbers.is_in([float(n) for n in map(number_in, na) if n is not None])
    if column.dtype.is_float():
        numbers = numbers.cast(column.dtype)
    return numbers.set(absent.fill_null(False), None), unread


def _undecorated(values: Sequence[object]) -> list[str]:
    return [re.sub(_DECORATION, "", tidy(value)) for value in values if isinstance(value, str)]


def _mark_of(text: str) -> str | None:
    """The decimal mark of a number that can be read only one way."""
    if _AMBIGUOUS.fullmatch(text):
        return None
    if found := re.fullmatch(r"[+-]?\d*([.,])\d+([eE][+-]?\d+)?\s*%?", text):
        return found[1]
    if found := re.fullmatch(r"[+-]?[1-9]\d{0,2}([.,])\d{3}(\1\d{3})*((?!\1)[.,]\d+)?", text):
        return "." if found[1] == "," else ","
    return None
