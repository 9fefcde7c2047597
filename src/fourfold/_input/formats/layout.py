"""Find a table's header below any titles and comments, and what separates its columns."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from fourfold._columns.cell_text import tidy, typed_value
from fourfold._input.detection.names import is_plain_name, squashed, suggested_role
from fourfold._input.formats.file_table import csv
from fourfold._support.wording import option
from fourfold.errors import InputError

FIRST_ROWS = 200
FASTTEXT_LINE = re.compile(r"((?:__label__\S+ )+)(?!__label__|\d[\d.e-]*(\s*$| __label__))")
"""A case as fastText is trained on it: its labels, and then its text."""


@dataclass(frozen=True)
class Layout:
    """Where a table starts, and what its columns are called."""

    header_row: int
    names: list[str]
    evidence: int
    """How many of the names are such as a header has: 0, 1 or 2 for more."""
    agreeing_rows: int
    """How many rows from the header on are as wide as it is."""


def find_layout(
    rows: Sequence[Sequence[str]], wanted: Collection[str], *, may_have_row_names: bool = False
) -> Layout | None:
    """The layout of some rows, or None if they have no two columns.

    `wanted` holds the column names that the user gave.
    """
    rows = [[tidy(cell) for cell in row] for row in rows]
    filled = [sum(map(bool, row)) for row in rows]
    if rows and len(rows[0]) == 2 and rows[0][1] and filled[1:2] == [2]:
        filled[0] = 2  # pandas writes no name above the index of a Series
    wide = [place for place, count in enumerate(filled) if count >= 2]
    if not wide:
        return None
    # The commonest fullness among the later rows, since titles come first.
    usual = Counter(filled[place] for place in wide[len(wide) // 2 :]).most_common(1)[0][0]
    evidence = {place: _evidence(_uncommented(rows[place]), wanted) for place in wide}
    candidates = [place for place in wide if filled[place] >= usual - 1 or evidence[place] == 2]
    if sure := [place for place in candidates if evidence[place] == 2]:
        # A comment or a title may well name the columns too.
        header = min(sure, key=lambda place: (_is_comment(rows[place]), filled[place] < usual - 1))
    else:
        header = _first_header(rows, filled, candidates, evidence)

    names = _uncommented(rows[header])
    body = [rows[place] for place in wide if place > header]
    one_more = all(len(row) == len(names) + 1 for row in body[:20])
    if may_have_row_names and one_more and any(row[-1] for row in body[:20]):
        names = ["", *names]  # R writes no header above the row names
    agreeing = 1 + sum(len(row) == len(names) for row in body)
    return Layout(header, names, evidence[header], agreeing)


def _first_header(
    rows: list[list[str]], filled: list[int], candidates: list[int], evidence: dict[int, int]
) -> int:
    """The first row that is no comment, no title with a gap below it, and no heading of groups."""
    for before, place in zip([None, *candidates], candidates, strict=False):
        stands_apart = place + 1 < len(rows) and not filled[place + 1]
        is_title = stands_apart and not evidence[place] and place + 3 in candidates
        names_groups = place + 1 < len(rows) and _names_groups(rows[place], rows[place + 1])
        if _is_comment(rows[place]) or is_title or names_groups:
            continue
        has_numbers = any(isinstance(typed_value(cell), int | float) for cell in rows[place])
        under_comment = before == place - 1 and _is_comment(rows[place - 1])
        return place - 1 if has_numbers and rows[place][0] and under_comment else place
    return candidates[0]


def _names_groups(row: list[str], below: list[str]) -> bool:
    """Whether a row with gaps, as merged cells leave, stands above the real names."""
    if not row[0] or all(row) or any(suggested_role(cell) for cell in row if cell):
        return False
    is_text = all(isinstance(typed_value(cell), str) for cell in below)
    return is_text and any(map(suggested_role, below))


def _evidence(row: list[str], wanted: Collection[str]) -> int:
    asked = {squashed(name) for name in wanted}
    names = {squashed(cell): cell for cell in row if cell}
    roles = {suggested_role(cell) for cell in names.values() if is_plain_name(cell)}
    # Cells that say "true" are more likely data than a header.
    is_data = "false" in names or sum(squashed(cell) == "true" for cell in row) > 1
    return 0 if is_data else min(2, max(len(asked & names.keys()), len(roles - {None, "index"})))


def _is_comment(row: list[str]) -> bool:
    return row[0].startswith("#") and row[0] != "#"


def _uncommented(row: list[str]) -> list[str]:
    """NumPy writes "# " before the header."""
    return [row[0][2:].strip(), *row[1:]] if row[0].startswith("# ") else row


_SEPARATORS = ("\t", ";", "|", ",")  # a comma last, since it also turns up in numbers
UNQUOTED_SEPARATORS = (" ", "\t")
"""Most tools that separate with these never quote, so a quote there is more likely text."""
_NAMED_SEPARATORS = {"tab": "\t", "\\t": "\t", "space": " "}
_MOST_LINES_A_ROW = 1000
_MOST_TITLE_LINES = 10


@dataclass(frozen=True)
class Dialect:
    """How the first lines of a file split into a table."""

    separator: str
    layout: Layout
    rows: list[list[str]]
    texts: list[str]
    """Each row as it is written. A quoted field can span several lines."""


def find_dialect(lines: list[str], sep: str | None, wanted: Collection[str]) -> Dialect | None:
    """The dialect that fits best, or None if none gives two columns."""
    found = _best(lines, _SEPARATORS if sep is None else [_read_separator(sep)], wanted)
    if sep is None and (found is None or found.layout.agreeing_rows < 2):
        found = max(filter(None, [found, _best(lines, [" "], wanted)]), key=_rank, default=None)
    elif sep is None and found is not None and _is_one_column(found):
        # The separator may be in a few tokens, such as 1,000, of columns that spaces separate.
        spaced = _best(lines, [" "], wanted)
        if spaced is not None and _fits_every_row(spaced):
            found = spaced
    return None if found is None or _is_one_column(found) else found


def _fits_every_row(dialect: Dialect) -> bool:
    rows = dialect.rows[dialect.layout.header_row :]
    return len({len(row) for row in rows if any(row) and not _is_comment(row)}) == 1


def _is_one_column(dialect: Dialect) -> bool:
    """Whether the separator is only in some of the labels, as a space is in `New York`."""
    rows = [row for row in dialect.rows if tidy("".join(row)) and not _is_comment(row)]
    later = rows[min(len(rows) // 2, dialect.layout.header_row + 1) :]
    singles = sum(len(row) == 1 for row in later)
    is_lists = all(text.lstrip()[:1] in ("[", "") for text in dialect.texts[1:] or dialect.texts)
    if dialect.separator != "\t" and all(map(FASTTEXT_LINE.match, dialect.texts)):
        return True
    return dialect.layout.evidence < 2 and (5 * singles > len(later) + 2 or is_lists)


def _best(lines: list[str], separators: Sequence[str], wanted: Collection[str]) -> Dialect | None:
    found = []
    for separator in separators:
        first_rows = list(islice(_rows(lines, separator), FIRST_ROWS))
        texts = [text for text, _ in first_rows]
        rows = [cells for _, cells in first_rows]
        # An unquoted extra field is more likely half of a number with a decimal comma.
        row_names = separator != "," or sum(text.startswith('"') for text in texts) > 1
        if layout := find_layout(rows, wanted, may_have_row_names=row_names):
            found.append(Dialect(separator, layout, rows, texts))
    return max(found, key=_rank, default=None)


def _rank(dialect: Dialect) -> tuple[int, float]:
    return dialect.layout.evidence, dialect.layout.agreeing_rows / len(dialect.rows)


def _rows(lines: list[str], separator: str) -> Iterator[tuple[str, list[str]]]:
    """Each row's text and cells. A stray quote, or one that is a token, swallows nothing."""
    widths = Counter(len(_split_literally(line, separator)) for line in lines[:FIRST_ROWS])
    width = max(widths, key=lambda width: (width > 1, widths[width]))
    start = 0
    while start < len(lines):
        ahead = lines[start : start + _MOST_LINES_A_ROW]
        literal = _split_literally(ahead[0], separator)
        is_full = len(literal) == width > 1
        reader = csv.reader(ahead, delimiter=separator, skipinitialspace=True, strict=True)
        try:
            next(reader)
            taken = reader.line_num
            quote_is_text = (
                is_full and taken > 1 and each_line_is_one_row(ahead[:2], separator, width)
            )
        except csv.Error as error:
            if "unexpected end" in str(error) and start > _MOST_TITLE_LINES and not is_full:
                return  # the lines end within a field, whose text says nothing about the table
            taken = 1
            quote_is_text = is_full and len(_split(ahead[0], separator, width)) < width
        if quote_is_text or (is_full and '"' in literal and separator in UNQUOTED_SEPARATORS):
            yield ahead[0], literal
            start += 1
        else:
            text = "".join(ahead[:taken])
            yield text, _split(text, separator, width)
            start += taken


def _split_literally(line: str, separator: str) -> list[str]:
    """A line's cells, with any quotes in them as text."""
    if separator == " ":
        return re.findall(r"[^ \r\n]+", line)
    return line.rstrip("\r\n").split(separator)


def each_line_is_one_row(lines: Iterable[str], separator: str, width: int) -> bool:
    """Whether quotes need not join any lines, as each is blank, a comment or a full row."""
    if separator not in UNQUOTED_SEPARATORS:
        return False
    rows = (_split_literally(line, separator) for line in lines if line.strip() and line[0] != "#")
    return all(fills_a_row(row, width) for row in rows)


def fills_a_row(fields: Sequence[str], width: int) -> bool:
    """Whether a line has a field for each of `width` columns, and only blanks past those."""
    return len(fields) >= width and not "".join(fields[width:]).strip()


def _split(text: str, separator: str, usual_width: int) -> list[str]:
    text = text.strip() if separator == " " else text
    text = text.replace("\r", "")
    cells = next(csv.reader([text], delimiter=separator, skipinitialspace=True), None) or [""]
    if separator == " " and text.startswith("# ") and (len(cells) != usual_width or "=" in cells):
        return [" ".join(cells[:2]), *cells[2:]]  # a comment, and not the token "#"
    return cells


def _read_separator(sep: str) -> str:
    separator = _NAMED_SEPARATORS.get(sep, sep)
    if (
        not (isinstance(separator, str) and len(separator) == 1 and separator.isascii())
        or separator in '"\r\n'
    ):
        raise InputError(f"{option('sep', sep)} is no separator. Give one character, or 'tab'.")
    return separator
