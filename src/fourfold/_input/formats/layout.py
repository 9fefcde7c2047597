"""Find the row that would be a table's header, below any titles and comments.

Whether that row is indeed a header, and not the first case, is decided in `header.py`.
"""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from fourfold._columns.cell_text import tidy_text
from fourfold._input.detection.names import is_plain_name, squashed, suggested_role
from fourfold._input.formats.column_values import is_number, is_text
from fourfold._input.formats.comments import starts_with_hash, without_comment_mark

FIRST_ROWS = 200
"""How many rows are looked at to find a table's delimiter and header."""
STRONG_EVIDENCE = 2
"""A row with this many known column names is surely the one that names the columns."""


@dataclass(frozen=True)
class Layout:
    """Where a table starts, and what its columns are called."""

    header_row: int
    names: list[str]
    evidence: int
    """How many of the names are known column names, counted up to `STRONG_EVIDENCE`."""
    agreeing_rows: int
    """How many rows, from the header on, are as wide as the header."""


def find_layout(
    rows: Sequence[Sequence[str]], wanted: Collection[str], *, may_have_row_names: bool = False
) -> Layout | None:
    """Find the header row among a table's first rows, or None if no row has two filled cells.

    `wanted` holds the column names that the user gave. With `may_have_row_names`, cases that are
    one field wider than the header are taken to start with a row name.
    """
    table = [[tidy_text(cell) for cell in row] for row in rows]
    filled_counts = [sum(map(bool, row)) for row in table]
    if len(table) > 1 and len(table[0]) == 2 and table[0][1] and filled_counts[1] == 2:
        filled_counts[0] = 2  # pandas writes no name above the index of a Series
    wide_rows = [index for index, count in enumerate(filled_counts) if count >= 2]
    if not wide_rows:
        return None
    evidence = {
        index: _header_evidence(without_comment_mark(table[index]), wanted) for index in wide_rows
    }
    header_row = _likeliest_header_row(table, filled_counts, evidence)

    names = without_comment_mark(table[header_row])
    body = [table[index] for index in wide_rows if index > header_row]
    has_extra_field = all(len(row) == len(names) + 1 for row in body[:20])
    if may_have_row_names and has_extra_field and any(row[-1] for row in body[:20]):
        names = ["", *names]  # R writes no header above the row names
    agreeing_rows = 1 + sum(len(row) == len(names) for row in body)
    return Layout(header_row, names, evidence[header_row], agreeing_rows)


def layout_of_one_column(rows: Sequence[Sequence[str]]) -> Layout:
    """The layout of a table that has one value a row. It starts at the first non-empty row."""
    first = next(index for index, row in enumerate(rows) if any(map(tidy_text, row)))
    names = [tidy_text(cell) for cell in rows[first]]
    return Layout(header_row=first, names=names, evidence=0, agreeing_rows=len(rows))


def _likeliest_header_row(
    rows: list[list[str]], filled_counts: list[int], evidence: dict[int, int]
) -> int:
    """The index of the row with known column names or, failing that, of the table's first row.

    `filled_counts` has each row's number of non-empty cells. `evidence` has the number of known
    column names in each row that has two such cells or more, by the row's index.
    """
    wide_rows = list(evidence)
    later_rows = wide_rows[len(wide_rows) // 2 :]  # since titles come first
    usual_count = Counter(filled_counts[index] for index in later_rows).most_common(1)[0][0]
    full_rows = [index for index in wide_rows if filled_counts[index] >= usual_count - 1]
    naming_rows = [index for index in wide_rows if evidence[index] == STRONG_EVIDENCE]
    if not naming_rows:
        return _first_row_below_titles(rows, filled_counts, full_rows, evidence)
    # A comment or a title may well name the columns too.
    return min(
        naming_rows, key=lambda index: (starts_with_hash(rows[index]), index not in full_rows)
    )


def _first_row_below_titles(
    rows: list[list[str]], filled_counts: list[int], full_rows: list[int], evidence: dict[int, int]
) -> int:
    """The index of the first full row that is no comment, title or heading of column groups.

    If that row has numbers and stands right below a full comment, the comment is the header.
    `full_rows` has the indexes of the rows with about the usual number of non-empty cells.
    """
    for index in full_rows:
        row = rows[index]
        if starts_with_hash(row):
            continue
        if index + 1 < len(rows):
            has_gap_below = not filled_counts[index + 1]
            is_title = has_gap_below and not evidence[index] and index + 3 in full_rows
            if is_title or _is_heading_of_groups(row, rows[index + 1]):
                continue
        is_below_comment = index - 1 in full_rows and starts_with_hash(rows[index - 1])
        if is_below_comment and row[0] and any(map(is_number, row)):
            return index - 1
        return index
    return full_rows[0]


def _is_heading_of_groups(row: list[str], row_below: list[str]) -> bool:
    """Whether a row has gaps, as merged cells leave, and stands above the real column names."""
    if not row[0] or all(row) or any(suggested_role(cell) for cell in row if cell):
        return False
    return all(map(is_text, row_below)) and any(map(suggested_role, row_below))


def _header_evidence(row: list[str], wanted: Collection[str]) -> int:
    """Count a row's known column names, up to `STRONG_EVIDENCE`.

    A name is known if the user gave it (`wanted`), or if it says a role, as `label` does.
    """
    cell_by_name = {squashed(cell): cell for cell in row if cell}
    # Cells that say "true" are more likely data than a header.
    if "false" in cell_by_name or sum(squashed(cell) == "true" for cell in row) > 1:
        return 0
    wanted_names = {squashed(name) for name in wanted} & cell_by_name.keys()
    roles = {suggested_role(cell) for cell in cell_by_name.values() if is_plain_name(cell)}
    roles -= {None, "index"}
    return min(STRONG_EVIDENCE, max(len(wanted_names), len(roles)))
