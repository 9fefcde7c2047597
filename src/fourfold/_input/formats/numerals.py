"""Text as numbers: decimal commas, thousands, percentages and currency signs."""

import re
from collections.abc import Iterable, Sequence

import polars as pl

from fourfold._columns.cell_text import NA_WORDS, number_in, tidy_text
from fourfold._columns.column import column_title
from fourfold._input.formats.file_table import FileTable
from fourfold._support.wording import option, question, quoted

_SPACES_AND_CURRENCY = r"^\s+|\s+$|[$€£¥₩]\s*|\s*[$€£¥₩]"
_AMBIGUOUS_NUMBER = re.compile(r"[+-]?[1-9]\d{0,2}([.,])\d{3}%?")
"""A number such as 1,234, which is either over a thousand or has three decimals."""


def find_decimal_mark(table: FileTable, position: int, user_mark: str | None) -> str:
    """The decimal mark, "." or ",", of a table's column. Ask if its numbers can be read both ways.

    It is `user_mark` if the user gave one. Otherwise the first values of the column at `position`
    decide, or else those of the other columns.
    """
    if user_mark is not None:
        return user_mark
    texts = _texts_without_currency(table.head[position])
    mark = _only_decimal_mark(texts)
    if mark is None:
        mark = _only_decimal_mark(
            text for column in table.head[:200] for text in _texts_without_currency(column[:200])
        )
    if mark is not None:
        return mark
    for text in texts:
        ambiguous = _AMBIGUOUS_NUMBER.fullmatch(text)
        if ambiguous and (ambiguous[1] == "," or table.may_group_with_points):
            raise question(
                f"{column_title(table.names[position])} has {quoted(text)}, in which "
                f"{ambiguous[1]!r} could mark decimals or thousands. Name the decimal mark: "
                f"{option('decimal', '.')} or {option('decimal', ',')}.",
                {"decimal": "."},
                {"decimal": ","},
            )
    return "."


def parse_numbers(
    column: pl.Series, decimal_mark: str, na: Sequence[str] | None
) -> tuple[pl.Series, pl.Series]:
    """Convert a column to floats. Also return a mask of the values that are not numbers or missing.

    `na` holds the texts that the user says mean a missing value. If the mask would be all false, it
    may be a single False.
    """
    none_invalid = pl.Series([False])
    if column.dtype.is_float() and na is None:
        return column, none_invalid
    if (column.dtype.is_numeric() or column.dtype == pl.Boolean) and na is None:
        return column.cast(pl.Float64), none_invalid
    texts = column.cast(pl.String)
    if decimal_mark == "." and na is None:
        numbers = texts.cast(pl.Float64, strict=False)
        if numbers.null_count() == texts.null_count():
            return numbers, none_invalid

    texts = texts.str.strip_chars()
    if na is None:
        is_missing = texts.str.to_lowercase().is_in(["", *NA_WORDS])
    else:
        is_missing = texts.is_in(["", *na])
    numbers = _in_plain_notation(texts, decimal_mark).cast(pl.Float64, strict=False)
    is_invalid = (numbers.is_null() & ~is_missing).fill_null(False)
    if na is not None:  # -999 also stands for -999.0
        na_numbers = [float(number) for number in map(number_in, na) if number is not None]
        is_missing |= numbers.is_in(na_numbers)
    if column.dtype.is_float():
        numbers = numbers.cast(column.dtype)
    return numbers.set(is_missing.fill_null(False), None), is_invalid


def _in_plain_notation(texts: pl.Series, decimal_mark: str) -> pl.Series:
    """Rewrite texts such as "€1.234,5" and "70%" in the notation that Polars casts to floats."""
    plain = texts.str.replace_all(_SPACES_AND_CURRENCY, "").str.replace("−", "-")
    # Only well-formed groups of three are thousands; any other comma or point marks decimals.
    group_mark = r"[,\s'’]" if decimal_mark == "." else r"[.\s'’]"
    has_groups = plain.str.contains(
        rf"^[+-]?[1-9]\d{{0,2}}({group_mark}\d{{3}})+(\{decimal_mark}\d*)?\s*%?$"
    )
    plain = plain.str.replace_all(group_mark, "").zip_with(has_groups.fill_null(False), plain)
    # As an exponent, 70.1% is rounded once, and so equals 0.701.
    return plain.str.replace(",", ".", literal=True).str.replace(r"\s*%$", "e-2")


def _texts_without_currency(values: Sequence[object]) -> list[str]:
    """The strings among a column's values, without currency signs or surrounding spaces."""
    texts = (tidy_text(value) for value in values if isinstance(value, str))
    return [re.sub(_SPACES_AND_CURRENCY, "", text) for text in texts]


def _only_decimal_mark(texts: Iterable[str]) -> str | None:
    """The one decimal mark that the numbers in `texts` show, or None if they show none or both."""
    marks = {_decimal_mark_of(text) for text in texts} - {None}
    return marks.pop() if len(marks) == 1 else None


def _decimal_mark_of(text: str) -> str | None:
    """The decimal mark that one number shows, or None if it shows none or can be read both ways."""
    if _AMBIGUOUS_NUMBER.fullmatch(text):
        return None
    with_decimals = re.fullmatch(r"[+-]?\d*([.,])\d+([eE][+-]?\d+)?\s*%?", text)
    if with_decimals:
        return with_decimals[1]
    with_groups = re.fullmatch(r"[+-]?[1-9]\d{0,2}([.,])\d{3}(\1\d{3})*((?!\1)[.,]\d+)?", text)
    if with_groups:
        return "." if with_groups[1] == "," else ","
    return None
