"""Decide whether a table's first row names its columns or is a case, and where the cases start."""

import re
from collections.abc import Collection, Sequence

from fourfold._findings import Finding
from fourfold._input.column_names import is_plain_name, suggested_role
from fourfold._input.formats.file_table import numbers_as_names
from fourfold._input.formats.layout import Layout
from fourfold._input.spelling import sampled_value, tidy
from fourfold._options import Options
from fourfold._records import record
from fourfold._wording import option, question, quoted

_ORANGE_TYPES = {"continuous", "discrete", "string", "time"}
_ORANGE_FLAGS = re.compile(r"((class|meta|ignore|weight|[cmiw]|\S+=\S+)(\s+|$))*")


@record()
class Header:
    """What a table's columns are called, and which row holds its first case."""

    names: list[str]
    first_case: int
    is_written: bool
    notes: list[Finding]


def find_header(
    rows: Sequence[Sequence[str]],
    layout: Layout,
    options: Options,
    wanted: Collection[str],
    title: str,
) -> Header:
    """The header as the user says, or as the first rows show it to be."""
    table, names = [[tidy(cell) for cell in row] for row in rows], layout.names
    # Files that were joined end to end repeat their header, which shows nothing.
    body = [
        row for row in table[layout.header_row + 1 :] if any(row) and (row != names or not row[1:])
    ]
    notes, shown = _notes_on_skipped_rows(table, layout, title), quoted(", ".join(names))
    if options.header is False:
        first = next(p for p, row in enumerate(table) if any(row) and not row[0].startswith("# "))
        return Header(numbers_as_names(len(table[first])), first, False, [])
    if options.header is None and not _names_two_roles(names) and _is_case(names, body):
        numbers = numbers_as_names(len(table[layout.header_row]))
        if named := [name for name in wanted if name in names and name not in numbers]:
            raise question(
                f"The first row of {title}, {shown}, is a case, so {quoted(named[0])} names no "
                f"column. Use {option('header', False)}, and name the columns 1, 2 and so on. If "
                f"that row is a header, use {option('header', True)}.",
                {"header": False} | _by_number(options, names),
            )
        message = (
            f"{title} has no header: its first row, {shown}, was counted as a case. If it names "
            f"the columns, use {option('header', True)}."
        )
        return Header(
            numbers, layout.header_row, False, [*notes, Finding("header_guessed", message)]
        )
    if options.header is None and _could_be_case(names, body, wanted):
        message = (
            f"The first row of {title}, {shown}, was taken for its header. If it is a case, use "
            f"{option('header', False)}."
        )
        notes.append(Finding("header_guessed", message))
    first = layout.header_row + 1
    return Header(names, first + 2 if _is_orange(table[first : first + 2]) else first, True, notes)


def layout_of_one_column(rows: Sequence[Sequence[str]]) -> Layout:
    """The layout of a table that has one value a row."""
    first = next(place for place, row in enumerate(rows) if any(map(tidy, row)))
    return Layout(first, [tidy(cell) for cell in rows[first]], 0, len(rows))


def _is_case(names: list[str], body: list[list[str]]) -> bool:
    """Whether the names are values such as the columns hold."""
    columns = [
        [row[place] for row in body if row[place:] and row[place]] for place in range(len(names))
    ]
    everywhere = {cell for column in columns for cell in column}
    if not body or any(_says_role(name) and name not in everywhere for name in names):
        return False
    if _are_pandas_names(names):
        return names == ["0"] and all(isinstance(sampled_value(cell), int) for cell in columns[0])
    pairs = list(zip(names, columns, strict=True))
    if any(
        _is_text(name) and name in column and not suggested_role(name) for name, column in pairs
    ):
        return True
    is_value = [name in everywhere or _is_number(name) or name[:1] == "[" for name in names]
    return any(is_value) and all(
        not column
        or (name and _is_number(name) == _is_number(column[0]) and (found or _is_free_text(column)))
        for (name, column), found in zip(pairs, is_value, strict=True)
    )


def _could_be_case(names: list[str], body: list[list[str]], wanted: Collection[str]) -> bool:
    """Whether a row that was taken for the header is at all like those below it."""
    if _are_pandas_names(names):
        return all(any(name in row[p : p + 1] for row in body) for p, name in enumerate(names))
    is_bare = len(names) == 1 and not suggested_role(names[0]) and names[0] not in wanted
    return is_bare and bool(body) and _is_text(body[0][0])


def _by_number(options: Options, names: list[str]) -> dict[str, object]:
    given = {name: getattr(options, name) for name in ("y_true", "y_pred", "y_score", "id")}
    firsts = {n: v[0] if isinstance(v, list) and len(v) == 1 else v for n, v in given.items()}
    return {n: names.index(v) + 1 for n, v in firsts.items() if isinstance(v, str) and v in names}


def _says_role(name: str) -> bool:
    return bool(name and suggested_role(name) and is_plain_name(name))


def _names_two_roles(names: list[str]) -> bool:
    return len({suggested_role(name) for name in names if _says_role(name)}) > 1


def _are_pandas_names(names: list[str]) -> bool:
    """Whether they are 0, 1, 2, as pandas calls the columns of a bare array."""
    filled = names[1:] if names[0] == "" else names
    return filled == list(map(str, range(len(filled))))


def _is_number(cell: str) -> bool:
    return isinstance(sampled_value(cell), int | float)


def _is_text(cell: str) -> bool:
    return isinstance(sampled_value(cell), str)


def _is_free_text(column: list[str]) -> bool:
    return 2 * len(set(column)) > len(column)


def _is_orange(rows: list[list[str]]) -> bool:
    """Whether two rows give each column's type and its part, as Orange writes below the names."""
    if len(rows) < 2 or not all(map(_ORANGE_FLAGS.fullmatch, rows[1])):
        return False
    types, flags = rows
    lists_values = any(" " in cell for cell in types) and {"class", "meta"} & set(flags)
    return bool(_ORANGE_TYPES & set(types) or lists_values) and not any(map(_is_number, types))


def _notes_on_skipped_rows(rows: list[list[str]], layout: Layout, title: str) -> list[Finding]:
    """A finding if rows above the header could have been data."""
    full = sum(map(bool, layout.names))
    above = [
        row
        for row in rows[: layout.header_row]
        if sum(map(bool, row)) >= full and not row[0].startswith("#")
    ]
    if not above:
        return []
    message = (
        f"The header of {title} is in row {layout.header_row + 1:,}. What stands above it, such as "
        f"{quoted(' '.join(above[0]).strip())}, was taken for a title and not counted."
    )
    return [Finding("rows_above_header", message)]
