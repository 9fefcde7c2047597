"""What a table's first rows hold, which shows whether another row is a case like them."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cached_property

from fourfold._columns.cell_text import tidy, typed_value

_ENTITY_TAG = re.compile(r"O|-X-|[BIESLU]-\S+")


def is_number(cell: str) -> bool:
    """Whether a cell is a number, or a word such as "yes" that stands for one."""
    return isinstance(typed_value(cell), int | float)


def is_text(cell: str) -> bool:
    """Whether a cell is neither a number nor missing."""
    return isinstance(typed_value(cell), str)


class ColumnValues:
    """The filled cells of one column."""

    def __init__(self, cells: Sequence[str]) -> None:
        self.cells = [cell for cell in cells if cell]

    @cached_property
    def counts(self) -> Counter[str]:
        """How often each value occurs."""
        return Counter(self.cells)

    @property
    def variety(self) -> int:
        """How many different values there are."""
        return len(self.counts)

    @property
    def is_free_text(self) -> bool:
        """Whether the values hardly repeat, as ids and sentences do not."""
        return 2 * self.variety > len(self.cells)

    @cached_property
    def holds_numbers(self) -> bool:
        """Whether there are numbers and no text."""
        return not any(map(is_text, self.counts)) and any(map(is_number, self.counts))

    @cached_property
    def holds_fractions(self) -> bool:
        """Whether any value is a number that is not whole."""
        return any(isinstance(typed_value(cell), float) for cell in self.counts)

    def has(self, cell: str) -> bool:
        """Whether a cell is one of the values, or a tag such as B-PER among other such tags."""
        if cell in self.counts:
            return True
        return bool(self.cells) and all(map(_ENTITY_TAG.fullmatch, [cell, *self.counts]))

    def rules_out(self, cell: str) -> bool:
        """Whether a cell is a word, in a column of numbers."""
        return is_text(cell) and any(map(str.isalpha, cell)) and self.holds_numbers


def columns_of(rows: Sequence[Sequence[str]], width: int) -> list[ColumnValues]:
    """The first `width` columns of some rows, without those that may be comments."""
    cases = [row for row in rows if not _may_be_comment(row, width)]
    return [
        ColumnValues([row[place] for row in cases if place < len(row)]) for place in range(width)
    ]


def _may_be_comment(row: Sequence[str], width: int) -> bool:
    return row[0] == "#" or row[0].startswith("# " if len(row) == width else "#")


def cannot_be_case(row: Sequence[str], columns: Sequence[ColumnValues]) -> bool:
    """Whether a row has a word where the cases have numbers."""
    return any(column.rules_out(tidy(cell)) for cell, column in zip(row, columns, strict=False))


def looks_like_case(row: Sequence[str], columns: Sequence[ColumnValues]) -> bool:
    """Whether a row could be a case, and has a value or a number where the cases have it."""
    if cannot_be_case(row, columns):
        return False
    cells = [tidy(cell) for cell in row]
    is_alone = sum(map(bool, cells)) == 1  # a lone number is as likely a year in a title
    return any(
        column.has(cell) or (is_number(cell) and column.holds_numbers and not is_alone)
        for cell, column in zip(cells, columns, strict=False)
    )
