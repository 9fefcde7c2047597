"""Find the delimiter of a text table, by splitting its first lines with each likely one."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from fourfold._columns.cell_text import tidy_text
from fourfold._input.formats.comments import starts_with_hash
from fourfold._input.formats.layout import FIRST_ROWS, STRONG_EVIDENCE, Layout, find_layout
from fourfold._input.formats.limits import csv
from fourfold._support.wording import option
from fourfold.errors import InputError

FASTTEXT_LINE = re.compile(r"((?:__label__\S+ )+)(?!__label__|\d[\d.e-]*(\s*$| __label__))")
"""A case as fastText is trained on it: its labels, and then its text."""
RARELY_QUOTED_DELIMITERS = (" ", "\t")
"""Most tools that delimit with these never quote, so a quote there is more likely text."""
MOST_LINES_IN_A_ROW = 1000
"""How far to look for the other end of a quoted field that has line breaks."""
_USUAL_DELIMITERS = ("\t", ";", "|", ",")  # a comma last, since it also turns up in numbers
_DELIMITER_BY_NAME = {"tab": "\t", "\\t": "\t", "space": " "}
_MOST_TITLE_LINES = 10


@dataclass(frozen=True)
class Dialect:
    """A delimiter, and the table that it makes of a file's first lines."""

    delimiter: str
    layout: Layout
    rows: list[list[str]]
    row_texts: list[str]
    """Each row as it is written. A quoted field can span several lines."""


def find_dialect(lines: list[str], sep: str | None, wanted: Collection[str]) -> Dialect | None:
    """The dialect that fits a file's first lines best, or None if the file has one column.

    `sep` is the delimiter that the user gave, if any, and `wanted` holds the column names.
    """
    if sep is None:
        dialect = _guess_dialect(lines, wanted)
    else:
        dialect = _try_delimiter(lines, _parse_sep_option(sep), wanted)
    if dialect is None or _is_one_column(dialect):
        return None
    return dialect


def each_line_is_one_row(lines: Iterable[str], delimiter: str, width: int) -> bool:
    """Whether no quote is needed to join lines, as each is blank, a comment or `width` fields.

    It is never taken to be so for a delimiter that tools usually quote with, such as the comma.
    """
    if delimiter not in RARELY_QUOTED_DELIMITERS:
        return False
    return all(
        fills_a_row(_split_ignoring_quotes(line, delimiter), width)
        for line in lines
        if line.strip() and not line.startswith("#")
    )


def fills_a_row(fields: Sequence[str], width: int) -> bool:
    """Whether a line has a field for each of `width` columns, and only blanks past those."""
    return len(fields) >= width and not "".join(fields[width:]).strip()


def _guess_dialect(lines: list[str], wanted: Collection[str]) -> Dialect | None:
    """The best dialect among the usual delimiters. The space is tried only if they fit badly."""
    best = _best_fitting(_try_delimiter(lines, mark, wanted) for mark in _USUAL_DELIMITERS)
    if best is None or best.layout.agreeing_rows < 2:
        return _best_fitting([best, _try_delimiter(lines, " ", wanted)])
    if _is_one_column(best):
        # The delimiter may be in a few tokens, such as 1,000, of columns that spaces separate.
        by_spaces = _try_delimiter(lines, " ", wanted)
        if by_spaces is not None and _rows_are_equally_wide(by_spaces):
            return by_spaces
    return best


def _try_delimiter(lines: list[str], delimiter: str, wanted: Collection[str]) -> Dialect | None:
    """Split a file's first lines with one delimiter. None if no row then has two filled cells."""
    first_rows = list(islice(_split_into_rows(lines, delimiter), FIRST_ROWS))
    row_texts = [text for text, _ in first_rows]
    rows = [cells for _, cells in first_rows]
    # An unquoted extra field is more likely half of a number with a decimal comma.
    may_have_row_names = delimiter != "," or sum(text.startswith('"') for text in row_texts) > 1
    layout = find_layout(rows, wanted, may_have_row_names=may_have_row_names)
    if layout is None:
        return None
    return Dialect(delimiter, layout, rows, row_texts)


def _best_fitting(dialects: Iterable[Dialect | None]) -> Dialect | None:
    """The dialect with the most known column names, and then the most rows of the right width."""

    def fit(dialect: Dialect) -> tuple[int, float]:
        """A dialect's number of known column names, and its share of rows as wide as the header."""
        return dialect.layout.evidence, dialect.layout.agreeing_rows / len(dialect.rows)

    return max((dialect for dialect in dialects if dialect is not None), key=fit, default=None)


def _rows_are_equally_wide(dialect: Dialect) -> bool:
    """Whether the header and the rows below it, bar blanks and comments, have one width."""
    rows = dialect.rows[dialect.layout.header_row :]
    return len({len(row) for row in rows if any(row) and not starts_with_hash(row)}) == 1


def _is_one_column(dialect: Dialect) -> bool:
    """Whether a dialect's delimiter is only part of the values, as a space is in `New York`."""
    if dialect.delimiter != "\t" and all(map(FASTTEXT_LINE.match, dialect.row_texts)):
        return True
    if dialect.layout.evidence == STRONG_EVIDENCE:
        return False
    rows = [row for row in dialect.rows if tidy_text("".join(row)) and not starts_with_hash(row)]
    later_rows = rows[min(len(rows) // 2, dialect.layout.header_row + 1) :]
    unsplit_count = sum(len(row) == 1 for row in later_rows)
    if 5 * unsplit_count > len(later_rows) + 2:
        return True
    texts = dialect.row_texts
    if len(texts) > 1:
        texts = texts[1:]  # the first may be a header
    return all(text.lstrip()[:1] in ("[", "") for text in texts)  # one list a row


def _split_into_rows(lines: list[str], delimiter: str) -> Iterator[tuple[str, list[str]]]:
    """Yield each row's text and cells. A stray quote, or one that is a token, joins no lines."""
    widths = Counter(len(_split_ignoring_quotes(line, delimiter)) for line in lines[:FIRST_ROWS])
    usual_width = max(widths, key=lambda width: (width > 1, widths[width]))
    start = 0
    while start < len(lines):
        ahead = lines[start : start + MOST_LINES_IN_A_ROW]
        literal_cells = _split_ignoring_quotes(ahead[0], delimiter)
        is_full = usual_width > 1 and len(literal_cells) == usual_width
        reader = csv.reader(ahead, delimiter=delimiter, skipinitialspace=True, strict=True)
        try:
            next(reader)
            line_count = reader.line_num
            quotes_are_text = (
                is_full
                and line_count > 1
                and each_line_is_one_row(ahead[:2], delimiter, usual_width)
            )
        except csv.Error as error:
            if "unexpected end" in str(error) and start > _MOST_TITLE_LINES and not is_full:
                return  # the lines end within a field, whose text says nothing about the table
            line_count = 1
            quotes_are_text = (
                is_full and len(_split_quoted(ahead[0], delimiter, usual_width)) < usual_width
            )
        has_quote_token = is_full and '"' in literal_cells and delimiter in RARELY_QUOTED_DELIMITERS
        if quotes_are_text or has_quote_token:
            yield ahead[0], literal_cells
            start += 1
        else:
            text = "".join(ahead[:line_count])
            yield text, _split_quoted(text, delimiter, usual_width)
            start += line_count


def _split_ignoring_quotes(line: str, delimiter: str) -> list[str]:
    """Split a line into cells at every delimiter, taking any quotes as text."""
    if delimiter == " ":
        return re.findall(r"[^ \r\n]+", line)
    return line.rstrip("\r\n").split(delimiter)


def _split_quoted(text: str, delimiter: str, usual_width: int) -> list[str]:
    """Split one row's text into cells, by the quoting rules of CSV.

    Where spaces delimit, a comment keeps its "# " in its first cell, to tell it from the token "#".
    A row is taken for a comment there if it has a "=" or does not have `usual_width` cells.
    """
    if delimiter == " ":
        text = text.strip()
    text = text.replace("\r", "")
    cells: list[str] = next(csv.reader([text], delimiter=delimiter, skipinitialspace=True), [])
    if not cells:
        return [""]
    if delimiter == " " and text.startswith("# ") and (len(cells) != usual_width or "=" in cells):
        return [" ".join(cells[:2]), *cells[2:]]
    return cells


def _parse_sep_option(sep: str) -> str:
    """The delimiter that the option `sep` means, such as a tab for "tab". Refuse a bad one."""
    delimiter = _DELIMITER_BY_NAME.get(sep, sep)
    is_one_character = isinstance(delimiter, str) and len(delimiter) == 1 and delimiter.isascii()
    if not is_one_character or delimiter in '"\r\n':
        raise InputError(f"{option('sep', sep)} is no separator. Give one character, or 'tab'.")
    return delimiter
