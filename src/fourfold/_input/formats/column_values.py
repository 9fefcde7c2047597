"""What a table's first rows hold, which shows whether another row is a case like them."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property

from fourfold._columns.cell_text import ENTITY_TAG, tidy_text, typed_value
from fourfold._input.formats.comments import may_be_comment


def is_number(cell: str) -> bool:
    """Whether a cell is a number, or a word such as "yes" that stands for one."""
    return isinstance(typed_value(cell), int | float)


def is_text(cell: str) -> bool:
    """Whether a cell is neither a number nor missing."""
    return isinstance(typed_value(cell), str)


class ColumnValues:
    """The non-empty cells of one column, in a table's first rows."""

    def __init__(self, cells: Sequence[str]) -> None:
        self.cells = [cell for cell in cells if cell]

    @cached_property
    def counts(self) -> Counter[str]:
        """How often each value occurs among the non-empty cells of the column's first rows."""
        return Counter(self.cells)

    @property
    def distinct_count(self) -> int:
        """How many different values the column has."""
        return len(self.counts)

    @property
    def is_free_text(self) -> bool:
        """Whether the column's values hardly repeat, as with ids and sentences."""
        return 2 * self.distinct_count > len(self.cells)

    @cached_property
    def holds_numbers(self) -> bool:
        """Whether the column has numbers and no text."""
        return not any(map(is_text, self.counts)) and any(map(is_number, self.counts))

    @cached_property
    def holds_fractions(self) -> bool:
        """Whether the column has a number that is not an integer."""
        return any(isinstance(typed_value(cell), float) for cell in self.counts)

    def has(self, cell: str) -> bool:
        """Whether a cell is among the column's values, or is a tag like B-PER among such tags."""
        if cell in self.counts:
            return True
        return bool(self.cells) and all(map(ENTITY_TAG.fullmatch, [cell, *self.counts]))

    def rules_out(self, cell: str) -> bool:
        """Whether a cell cannot belong to the column, since it is a word among numbers."""
        return is_text(cell) and any(map(str.isalpha, cell)) and self.holds_numbers


def values_by_column(rows: Sequence[Sequence[str]], width: int) -> list[ColumnValues]:
    """The values in the first `width` columns of `rows`, leaving out rows that may be comments."""
    cases = [row for row in rows if not may_be_comment(row, width)]
    return [
        ColumnValues([row[position] for row in cases if position < len(row)])
        for position in range(width)
    ]


def cannot_be_case(row: Sequence[str], columns: Sequence[ColumnValues]) -> bool:
    """Whether a row has a word in a column where the cases have numbers."""
    return any(
        column.rules_out(tidy_text(cell)) for cell, column in zip(row, columns, strict=False)
    )


def looks_like_case(row: Sequence[str], columns: Sequence[ColumnValues]) -> bool:
    """Whether a row resembles the cases whose values are in `columns`.

    It must have no word among numbers, and one cell that its column has too or that is a number
    among numbers.
    """
    if cannot_be_case(row, columns):
        return False
    cells = [tidy_text(cell) for cell in row]
    has_one_cell = sum(map(bool, cells)) == 1  # a lone number is as likely a year in a title
    return any(
        column.has(cell) or (is_number(cell) and column.holds_numbers and not has_one_cell)
        for cell, column in zip(cells, columns, strict=False)
    )
