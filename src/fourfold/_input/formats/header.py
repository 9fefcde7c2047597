"""What a table's columns are called, and in which row its cases start."""

import re
from collections.abc import Collection, Sequence

import polars as pl

from fourfold._columns.cell_text import tidy
from fourfold._input.formats.column_values import (
    ColumnValues,
    cannot_be_case,
    columns_of,
    is_text,
    looks_like_case,
)
from fourfold._input.formats.file_table import numbers_as_names
from fourfold._input.formats.first_row import FirstRow, Verdict, names_of_several_roles
from fourfold._input.formats.layout import Layout
from fourfold._options import Options
from fourfold._support.findings import Finding
from fourfold._support.records import record
from fourfold._support.wording import option, question, quoted
from fourfold.errors import InputError

_ORANGE_TYPES = {"continuous", "discrete", "string", "time"}
_ORANGE_FLAGS = re.compile(r"((class|meta|ignore|weight|[cmiw]|\S+=\S+)(\s+|$))*")


@record(kw_only=True)
class Header:
    """What a table's columns are called, and which row holds its first case."""

    names: list[str]
    first_case: int
    is_written: bool
    columns: list[ColumnValues]
    """The first values below the header."""
    notes: list[Finding]
    is_sure: bool = True
    """Whether the user or the names themselves have shown that they are no case."""
    question: InputError | None = None
    """What to ask, if the names could as well be a case of a rare class."""


def find_header(
    rows: Sequence[Sequence[str]],
    layout: Layout,
    options: Options,
    wanted: Collection[str],
    title: str,
) -> Header:
    """The header as the user says, or as the first rows show it to be."""
    table = [[tidy(cell) for cell in row] for row in rows]
    names = layout.names
    body = [
        row for row in table[layout.header_row + 1 :] if any(row) and not _is_repeat(row, names)
    ]
    if options.header is False:
        return _without_header(table)
    columns = columns_of(body, len(names))
    verdict = Verdict.HEADER if options.header else FirstRow(names, columns, wanted).verdict()
    if verdict is Verdict.EITHER:
        raise _header_question(names, title)
    if verdict is Verdict.CASE:
        return _starting_with_a_case(table, layout, options, wanted, title)

    is_sure = verdict is Verdict.HEADER
    above = table[: layout.header_row]
    notes = _account_for_rows_above(above, names, columns, title)
    if not is_sure and any(_is_case_above(row, columns) for row in above):  # though after a "# "
        raise _header_question(names, title)
    is_doubtful = not is_sure and _could_be_rare_case(names, body, columns)
    if is_doubtful:
        message = (
            f"The first row of {title}, {_shown(names)}, was taken for its header. If it is a "
            f"case, use {option('header', False)}."
        )
        notes.append(Finding("header_guessed", message))
    first = layout.header_row + 1
    return Header(
        names=names,
        first_case=first + 2 if _is_orange(table[first:]) else first,
        is_written=True,
        columns=columns,
        notes=notes,
        is_sure=is_sure,
        question=_header_question(names, title) if is_doubtful else None,
    )


def check_names_are_no_classes(header: Header, cases: pl.DataFrame, title: str) -> None:
    """Ask about an unsure header, if the name above the classes recurs in more rows than were seen.

    The columns of `cases` are named by their place.
    """
    if header.is_sure:
        return
    filled = [place for place, column in enumerate(header.columns) if column.cells]
    if not filled:
        return
    place = min(filled, key=lambda place: header.columns[place].variety)
    if (cases[str(place)].str.strip_chars() == header.names[place]).any():
        raise _header_question(header.names, title)


def check_repeat_is_no_case(header: Header, row: int, title: str) -> None:
    """Refuse to drop a row that has the header's names, unless it can only be the header."""
    if not header.is_sure:
        raise _header_question(header.names, title)
    pairs = zip(header.names, header.columns, strict=True)
    recurs = any(is_text(name) and column.has(name) for name, column in pairs)
    if recurs and not cannot_be_case(header.names, header.columns):
        raise InputError(
            f"Row {row:,} of {title} repeats the header, but other rows have its names as values. "
            "If it is a case, give the columns other names. Otherwise remove it."
        )


def _header_question(names: Sequence[str], title: str) -> InputError:
    """The refusal of a table whose first row could be its header or a case."""
    return question(
        f"The first row of {title}, {_shown(names)}, could be a case or could name the columns. "
        f"Use {option('header', False)} if it is a case, or else {option('header', True)}.",
        {"header": False},
        {"header": True},
    )


def layout_of_one_column(rows: Sequence[Sequence[str]]) -> Layout:
    """The layout of a table that has one value a row."""
    first = next(place for place, row in enumerate(rows) if any(map(tidy, row)))
    return Layout(first, [tidy(cell) for cell in rows[first]], 0, len(rows))


def _without_header(table: list[list[str]]) -> Header:
    """A table that the user says has no header. Only comments that are not full rows precede it."""
    filled = [row for row in table if any(row)]
    cases = [row for row in filled if not _is_comment(row)] or filled
    width = len(cases[0])
    first = next(
        place
        for place, row in enumerate(table)
        if row is cases[0] or (len(row) == width and any(row[1:]))
    )
    return Header(
        names=numbers_as_names(width),
        first_case=first,
        is_written=False,
        columns=columns_of(cases, width),
        notes=[],
    )


def _starting_with_a_case(
    table: list[list[str]], layout: Layout, options: Options, wanted: Collection[str], title: str
) -> Header:
    """A table in which the row that would be the header is a case, as rows above it may be."""
    numbers = numbers_as_names(len(table[layout.header_row]))
    columns = columns_of(table[layout.header_row :], len(numbers))
    first = next(
        place
        for place, row in enumerate(table)
        if place == layout.header_row or _is_case_above(row, columns)
    )
    for place, row in enumerate(table[:first]):
        if _is_as_full(row, numbers) and not (_is_comment(row) or cannot_be_case(row, columns)):
            raise question(
                f"Row {place + 1:,} of {title}, {_shown(row)}, could be a case or a title. Use "
                f"{option('header', False)} if it is a case, or else remove it.",
                {"header": False},
            )
    start = f"its first row, {_shown(table[first])},"
    if named := [name for name in wanted if name in layout.names and name not in numbers]:
        raise question(
            f"In {title}, {start} is a case, so {quoted(named[0])} names no column. Use "
            f"{option('header', False)}, and name the columns 1, 2 and so on. If that row is a "
            f"header, use {option('header', True)}.",
            {"header": False} | _by_number(options, layout.names),
        )
    message = (
        f"{title} has no header: {start} was counted as a case. If it names the columns, use "
        f"{option('header', True)}."
    )
    notes = _account_for_rows_above(table[:first], numbers, columns, title)
    return Header(
        names=numbers,
        first_case=first,
        is_written=False,
        columns=columns,
        notes=[*notes, Finding("header_guessed", message)],
    )


def _could_be_rare_case(
    names: list[str], body: list[list[str]], columns: list[ColumnValues]
) -> bool:
    """Whether a first row, none of whose cells recurs, could be a case of a rare class."""
    filled = [name for name in names if name]
    if len(names) == 1 or len(set(filled)) < len(filled):  # a truth and a prediction that agree
        return True
    # It is no different from a later row in which no cell recurs either.
    return any(
        all(column.counts[cell] <= 1 for cell, column in zip(row, columns, strict=False))
        for row in body
        if len(row) == len(columns) and not _is_comment(row)
    )


def _by_number(options: Options, names: list[str]) -> dict[str, object]:
    given = {name: getattr(options, name) for name in ("y_true", "y_pred", "y_score", "id")}
    firsts = {n: v[0] if isinstance(v, list) and len(v) == 1 else v for n, v in given.items()}
    return {n: names.index(v) + 1 for n, v in firsts.items() if isinstance(v, str) and v in names}


def _is_repeat(row: list[str], names: list[str]) -> bool:
    """Whether a row shows nothing, as it may be the header of a file that was joined on."""
    if len(names) < 2 or sorted(row) != sorted(names):
        return False
    return row == names or bool(names_of_several_roles(names))


def _is_orange(rows: list[list[str]]) -> bool:
    """Whether the first two rows give each column's type and its part, as Orange writes them."""
    if len(rows) < 2 or not all(map(_ORANGE_FLAGS.fullmatch, rows[1])):
        return False
    types, flags, *cases = rows
    if not all(cell in ("", "c", "d", "s", "t", *_ORANGE_TYPES) or " " in cell for cell in types):
        return False
    lists_values = any(" " in cell for cell in types) and {"class", "meta"} & set(flags)
    is_case = looks_like_case(types, columns_of(cases, len(types)))
    return bool(_ORANGE_TYPES & set(types) or lists_values) and not is_case


def _account_for_rows_above(
    above: list[list[str]], names: list[str], columns: list[ColumnValues], title: str
) -> list[Finding]:
    """Refuse cases above the header, and point out a title that is as wide as the table."""
    notes: list[Finding] = []
    for number, row in enumerate(above, 1):
        if _is_comment(row):
            continue
        if _is_case_above(row, columns):
            raise InputError(
                f"Row {number:,} of {title}, {_shown(row)}, looks like a case but stands above "
                f"the header, in row {len(above) + 1:,}. Move the header to the top or, if that "
                f"row is a title, remove it. If there is no header, use {option('header', False)}."
            )
        if _is_as_full(row, names) and not notes:
            message = (
                f"The table of {title} starts in row {len(above) + 1:,}. What stands above it, "
                f"such as {_shown(row)}, was taken for a title and not counted."
            )
            notes.append(Finding("rows_above_header", message))
    return notes


def _is_case_above(row: list[str], columns: list[ColumnValues]) -> bool:
    """Whether a row above the table has a cell for each column, and is like the cases."""
    has_every_cell = len(row) >= sum(bool(column.cells) for column in columns)
    return has_every_cell and looks_like_case(row, columns)


def _is_as_full(row: list[str], names: list[str]) -> bool:
    return sum(map(bool, row)) >= sum(map(bool, names))


def _is_comment(row: list[str]) -> bool:
    return row[0].startswith("# ")


def _shown(row: Sequence[str]) -> str:
    return quoted(", ".join(row))
