"""Find the header among a table's first rows, below any titles and comments."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from fourfold._sources.headers import is_plain_name, squashed, suggested_role
from fourfold._sources.spelling import sampled_value, tidy
from fourfold._wording import Finding, option, quoted
from fourfold.errors import InputError

FIRST_ROWS = 200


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


def notes_on_skipped_rows(
    rows: Sequence[Sequence[str]], layout: Layout, title: str
) -> list[Finding]:
    """A finding if rows above the header could have been data."""
    full = sum(map(bool, layout.names))
    above = [
        row
        for row in rows[: layout.header_row]
        if sum(bool(tidy(cell)) for cell in row) >= full and not row[0].lstrip().startswith("#")
    ]
    if not above:
        return []
    message = (
        f"The header of {title} is in row {layout.header_row + 1:,}. What stands above it, such as "
        f"{quoted(' '.join(above[0]).strip())}, was taken for a title and not counted."
    )
    return [Finding("rows_above_header", message)]


def check_is_header(names: list[str], head: list[list[object]], title: str) -> None:
    """Refuse a table whose first row is data, which would silently be lost as a header."""

    def is_value(name: str, column: list[object]) -> bool:
        return isinstance(sampled_value(name), float) or name in {tidy(cell) for cell in column}

    named = [(name, column) for name, column in zip(names, head, strict=True) if name]
    numbers = [sampled_value(name) for name, _ in named]
    if numbers == list(range(len(numbers))):  # as pandas names the columns of a bare array
        return
    if all(is_value(*pair) or isinstance(sampled_value(pair[0]), int) for pair in named):
        raise InputError(
            f"{title} seems to have no header: its first row is {quoted(', '.join(names))}. "
            f"Add a line that names the columns, such as truth,pred, or check {option('sep')}."
        )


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
        has_numbers = any(isinstance(sampled_value(cell), int | float) for cell in rows[place])
        under_comment = before == place - 1 and _is_comment(rows[place - 1])
        return place - 1 if has_numbers and rows[place][0] and under_comment else place
    return candidates[0]


def _names_groups(row: list[str], below: list[str]) -> bool:
    """Whether a row with gaps, as merged cells leave, stands above the real names."""
    if not row[0] or all(row) or any(suggested_role(cell) for cell in row if cell):
        return False
    is_text = all(isinstance(sampled_value(cell), str) for cell in below)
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
