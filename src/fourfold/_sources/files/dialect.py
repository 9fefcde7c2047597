"""Find what separates a text table's columns, and where its header is."""

import csv
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from fourfold._sources.files.layout import FIRST_ROWS, Layout, find_layout
from fourfold._wording import option
from fourfold.errors import InputError

_SEPARATORS = ("\t", ";", "|", ",")  # a comma last, since it also turns up in numbers
_NAMED_SEPARATORS = {"tab": "\t", "\\t": "\t", "space": " "}
_MOST_LINES_A_ROW = 1000
_MOST_TITLE_LINES = 10


@dataclass(frozen=True)
class Dialect:
    """How the first lines of a file split into a table."""

    separator: str
    layout: Layout
    rows: list[list[str]]
    header_lines: int
    """How many lines lie above the data. A quoted name can span several."""


def find_dialect(lines: list[str], sep: str | None, wanted: Collection[str]) -> Dialect | None:
    """The dialect that fits best, or None if none gives two columns."""
    found = _best(lines, _SEPARATORS if sep is None else [_read_separator(sep)], wanted)
    if sep is None and (found is None or found.layout.agreeing_rows < 2):
        found = max(filter(None, [found, _best(lines, [" "], wanted)]), key=_rank, default=None)
    return found


def _best(lines: list[str], separators: Sequence[str], wanted: Collection[str]) -> Dialect | None:
    found = []
    for separator in separators:
        texts = list(islice(_row_texts(lines, separator), FIRST_ROWS))
        rows = [_split(text, separator) for text in texts]
        # An unquoted extra field is more likely half of a number with a decimal comma.
        row_names = separator != "," or sum(text.startswith('"') for text in texts) > 1
        if layout := find_layout(rows, wanted, may_have_row_names=row_names):
            above = "".join(texts[: layout.header_row + 1]).count("\n")
            found.append(Dialect(separator, layout, rows, above))
    return max(found, key=_rank, default=None)


def _rank(dialect: Dialect) -> tuple[int, float]:
    return dialect.layout.evidence, dialect.layout.agreeing_rows / len(dialect.rows)


def _row_texts(lines: list[str], separator: str) -> Iterator[str]:
    """Lines, joined only by a quote that closes properly, so a stray one swallows nothing."""
    start = 0
    while start < len(lines):
        ahead = lines[start : start + _MOST_LINES_A_ROW]
        reader = csv.reader(ahead, delimiter=separator, skipinitialspace=True, strict=True)
        try:
            next(reader)
            taken = reader.line_num
        except csv.Error as error:
            if "unexpected end" in str(error) and start > _MOST_TITLE_LINES:
                return  # the lines end within a field, whose text says nothing about the table
            taken = 1
        yield "".join(ahead[:taken])
        start += taken


def _split(text: str, separator: str) -> list[str]:
    text = text.strip().removeprefix("# ") if separator == " " else text
    text = text.replace("\r", "")
    return next(csv.reader([text], delimiter=separator, skipinitialspace=True), None) or [""]


def _read_separator(sep: str) -> str:
    separator = _NAMED_SEPARATORS.get(sep, sep)
    if (
        not (isinstance(separator, str) and len(separator) == 1 and separator.isascii())
        or separator in '"\r\n'
    ):
        raise InputError(f"{option('sep', sep)} is no separator. Give one character, or 'tab'.")
    return separator
