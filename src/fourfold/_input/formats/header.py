"""What a table's columns are called, and in which row its cases start."""

import re
from collections.abc import Collection, Sequence
from functools import cached_property

import polars as pl

from fourfold._columns.cell_text import tidy_text
from fourfold._input.formats.column_values import (
    ColumnValues,
    cannot_be_case,
    is_text,
    looks_like_case,
    values_by_column,
)
from fourfold._input.formats.comments import is_marked_as_comment
from fourfold._input.formats.file_table import numbers_as_names
from fourfold._input.formats.first_row import FirstRow, Verdict, names_of_several_roles
from fourfold._input.formats.layout import Layout
from fourfold._options import Options
from fourfold._support.findings import Finding
from fourfold._support.records import record
from fourfold._support.wording import option, question, quoted
from fourfold.errors import InputError

_ORANGE_TYPES = {"continuous", "discrete", "string", "time"}
_ORANGE_SHORT_TYPES = {"", "c", "d", "s", "t"}
_ORANGE_FLAGS = re.compile(r"((class|meta|ignore|weight|[cmiw]|\S+=\S+)(\s+|$))*")


@record(kw_only=True)
class Header:
    """What a table's columns are called, and which row holds its first case."""

    names: list[str]
    first_case: int
    """The index of the first case's row, counting from 0."""
    is_written: bool
    """Whether the file has a header row. If not, the names are "1", "2" and so on."""
    columns: list[ColumnValues]
    """The first values below the header."""
    notes: list[Finding]
    is_sure: bool = True
    """Whether the user or the names themselves have shown that the header row is not a case."""
    question: InputError | None = None
    """What to ask, if the names could as well be a case of a rare class."""

    @cached_property
    def recognisable_names(self) -> set[str]:
        """The names by which a repeat of the header is known: none, if all are like 0 and 1."""
        names = set(self.names) - {""}
        return names if any(map(is_text, names)) else set()


def find_header(
    rows: Sequence[Sequence[str]],
    layout: Layout,
    options: Options,
    wanted: Collection[str],
    title: str,
) -> Header:
    """Decide whether the row at which a table starts is its header or a case. Ask if it is unclear.

    `rows` are the file's first rows, `wanted` holds the column names that the user gave, and
    `title` is what messages call the file.
    """
    table = [[tidy_text(cell) for cell in row] for row in rows]
    if options.header is False:
        return _header_when_told_there_is_none(table)
    names = layout.names
    first_case = layout.header_row + 1
    body = [row for row in table[first_case:] if any(row) and not _may_repeat_header(row, names)]
    columns = values_by_column(body, len(names))
    verdict = Verdict.HEADER if options.header else FirstRow(names, columns, wanted).verdict()
    if verdict is Verdict.EITHER:
        raise _header_question(names, title)
    if verdict is Verdict.CASE:
        return _header_when_first_row_is_case(table, layout, options, wanted, title)

    is_sure = verdict is Verdict.HEADER
    rows_above = table[: layout.header_row]
    notes = _account_for_rows_above(rows_above, names, columns, title)
    # A row above that is like a case has passed so far only if it starts with "# ".
    if not is_sure and any(_is_complete_case(row, columns) for row in rows_above):
        raise _header_question(names, title)
    open_question = None
    if not is_sure and _could_be_rare_case(names, body, columns):
        message = (
            f"The first row of {title}, {_quoted_row(names)}, was taken for its header. If it is a "
            f"case, use {option('header', False)}."
        )
        notes.append(Finding("header_guessed", message))
        open_question = _header_question(names, title)
    if _starts_with_orange_rows(table[first_case:]):
        first_case += 2
    return Header(
        names=names,
        first_case=first_case,
        is_written=True,
        columns=columns,
        notes=notes,
        is_sure=is_sure,
        question=open_question,
    )


def check_names_are_not_classes(header: Header, cases: pl.DataFrame, title: str) -> None:
    """Ask about an unsure header, if the name of the class column is also a value in that column.

    `cases` has more rows than the header was judged by, and columns named by their position. The
    class column is taken to be the one with the fewest distinct values.
    """
    if header.is_sure:
        return
    filled = [position for position, column in enumerate(header.columns) if column.cells]
    if not filled:
        return
    class_position = min(filled, key=lambda position: header.columns[position].distinct_count)
    if (cases[str(class_position)].str.strip_chars() == header.names[class_position]).any():
        raise _header_question(header.names, title)


def check_repeated_header_is_not_case(header: Header, row: int, title: str) -> None:
    """Refuse to skip row number `row`, which has the header's names, if it could be a case."""
    if not header.is_sure:
        raise _header_question(header.names, title)
    name_is_also_value = any(
        is_text(name) and column.has(name)
        for name, column in zip(header.names, header.columns, strict=True)
    )
    if name_is_also_value and not cannot_be_case(header.names, header.columns):
        raise InputError(
            f"Row {row:,} of {title} repeats the header, but other rows have its names as values. "
            "If it is a case, give the columns other names. Otherwise remove it."
        )


def _header_question(names: Sequence[str], title: str) -> InputError:
    """The error that asks whether a table's first row, `names`, is its header or a case."""
    return question(
        f"The first row of {title}, {_quoted_row(names)}, could be a case or could name the "
        f"columns. Use {option('header', False)} if it is a case, or else "
        f"{option('header', True)}.",
        {"header": False},
        {"header": True},
    )


def _header_when_told_there_is_none(table: list[list[str]]) -> Header:
    """Number the columns of a table that the user says has no header, and find its first case.

    Only blank rows, and comments that are not of full width, are skipped above the cases.
    """
    filled_rows = [row for row in table if any(row)]
    cases = [row for row in filled_rows if not is_marked_as_comment(row)]
    if not cases:
        cases = filled_rows
    width = len(cases[0])
    first_case = next(
        index
        for index, row in enumerate(table)
        if row is cases[0] or (len(row) == width and any(row[1:]))
    )
    return Header(
        names=numbers_as_names(width),
        first_case=first_case,
        is_written=False,
        columns=values_by_column(cases, width),
        notes=[],
    )


def _header_when_first_row_is_case(
    table: list[list[str]], layout: Layout, options: Options, wanted: Collection[str], title: str
) -> Header:
    """Number the columns of a table whose would-be header is a case, as rows above it may be too.

    Ask if a row above could be a case or a title, or if the user named a column by a cell of it.
    """
    names = numbers_as_names(len(table[layout.header_row]))
    columns = values_by_column(table[layout.header_row :], len(names))
    first_case = next(
        index
        for index, row in enumerate(table)
        if index == layout.header_row or _is_complete_case(row, columns)
    )
    rows_above = table[:first_case]
    for number, row in enumerate(rows_above, 1):
        if not _has_as_many_filled_cells(row, names):
            continue
        if not is_marked_as_comment(row) and not cannot_be_case(row, columns):
            raise question(
                f"Row {number:,} of {title}, {_quoted_row(row)}, could be a case or a title. Use "
                f"{option('header', False)} if it is a case, or else remove it.",
                {"header": False},
            )
    first_row = f"its first row, {_quoted_row(table[first_case])},"
    cells_used_as_names = [name for name in wanted if name in layout.names and name not in names]
    if cells_used_as_names:
        raise question(
            f"In {title}, {first_row} is a case, so {quoted(cells_used_as_names[0])} names no "
            f"column. Use {option('header', False)}, and name the columns 1, 2 and so on. If that "
            f"row is a header, use {option('header', True)}.",
            {"header": False} | _column_options_as_numbers(options, layout.names),
        )
    message = (
        f"{title} has no header: {first_row} was counted as a case. If it names the columns, use "
        f"{option('header', True)}."
    )
    notes = _account_for_rows_above(rows_above, names, columns, title)
    return Header(
        names=names,
        first_case=first_case,
        is_written=False,
        columns=columns,
        notes=[*notes, Finding("header_guessed", message)],
    )


def _could_be_rare_case(
    names: list[str], body: list[list[str]], columns: list[ColumnValues]
) -> bool:
    """Whether a first row, none of whose cells recurs in `body`, may be a case of a rare class."""
    filled = [name for name in names if name]
    has_equal_cells = len(set(filled)) < len(filled)  # as when a truth and a prediction agree
    if len(names) == 1 or has_equal_cells:
        return True
    # It is no different from a later row in which no cell recurs either.
    return any(
        all(column.counts[cell] <= 1 for cell, column in zip(row, columns, strict=False))
        for row in body
        if len(row) == len(columns) and not is_marked_as_comment(row)
    )


def _column_options_as_numbers(options: Options, names: list[str]) -> dict[str, object]:
    """For each option that names one column among `names`, that column's number, counted from 1."""
    numbers: dict[str, object] = {}
    for option_name in ("y_true", "y_pred", "y_score", "id"):
        column = getattr(options, option_name)
        if isinstance(column, list) and len(column) == 1:
            column = column[0]
        if isinstance(column, str) and column in names:
            numbers[option_name] = names.index(column) + 1
    return numbers


def _may_repeat_header(row: list[str], names: list[str]) -> bool:
    """Whether a row has just the header's `names`, as where a second file was joined on."""
    if len(names) < 2 or sorted(row) != sorted(names):
        return False
    return row == names or bool(names_of_several_roles(names))


def _starts_with_orange_rows(body: list[list[str]]) -> bool:
    """Whether the two rows below a header give each column's type and role, as Orange writes."""
    if len(body) < 2 or not all(map(_ORANGE_FLAGS.fullmatch, body[1])):
        return False
    types, flags, *cases = body
    known_types = _ORANGE_TYPES | _ORANGE_SHORT_TYPES
    # In place of its type, a discrete column may list its values, with spaces between them.
    if not all(cell in known_types or " " in cell for cell in types):
        return False
    if looks_like_case(types, values_by_column(cases, len(types))):
        return False
    if not _ORANGE_TYPES.isdisjoint(types):
        return True
    return any(" " in cell for cell in types) and ("class" in flags or "meta" in flags)


def _account_for_rows_above(
    rows_above: list[list[str]], names: list[str], columns: list[ColumnValues], title: str
) -> list[Finding]:
    """Refuse cases above the header, and return a note on a title that is as wide as the table."""
    notes: list[Finding] = []
    table_start = len(rows_above) + 1
    for number, row in enumerate(rows_above, 1):
        if is_marked_as_comment(row):
            continue
        if _is_complete_case(row, columns):
            raise InputError(
                f"Row {number:,} of {title}, {_quoted_row(row)}, looks like a case but stands "
                f"above the header, in row {table_start:,}. Move the header to the top or, if that "
                f"row is a title, remove it. If there is no header, use {option('header', False)}."
            )
        if _has_as_many_filled_cells(row, names) and not notes:
            message = (
                f"The table of {title} starts in row {table_start:,}. What stands above it, "
                f"such as {_quoted_row(row)}, was taken for a title and not counted."
            )
            notes.append(Finding("rows_above_header", message))
    return notes


def _is_complete_case(row: list[str], columns: list[ColumnValues]) -> bool:
    """Whether a row has a cell for each non-empty column of the table, and resembles its cases."""
    has_every_cell = len(row) >= sum(bool(column.cells) for column in columns)
    return has_every_cell and looks_like_case(row, columns)


def _has_as_many_filled_cells(row: list[str], names: list[str]) -> bool:
    """Whether a row has at least as many non-empty cells as the header has names."""
    return sum(map(bool, row)) >= sum(map(bool, names))


def _quoted_row(row: Sequence[str]) -> str:
    """A row's cells as one quoted text, for a message."""
    return quoted(", ".join(row))
