"""Whether a table's first row is its header or a case, by how it compares with the rows below.

The column with the fewest distinct values is taken to hold the classes, and the one with the most
any tokens or ids.
"""

from collections.abc import Collection
from enum import Enum, auto
from functools import cached_property

from fourfold._columns.cell_text import typed_value
from fourfold._input.detection.keywords import ID_WORDS
from fourfold._input.detection.names import is_plain_name, squashed, suggested_role
from fourfold._input.formats.column_values import ColumnValues, cannot_be_case, is_number, is_text
from fourfold._support.records import record


class Verdict(Enum):
    """What a table's first row is, as far as the rows below it show."""

    CASE = auto()
    HEADER = auto()
    LIKELY_HEADER = auto()
    """Nothing speaks against its being a header, but it has no name that only a header has."""
    EITHER = auto()
    """There are signs of both, so the user must be asked."""


@record()
class FirstRow:
    """A table's first row, with the values below each of its cells."""

    cells: list[str]
    columns: list[ColumnValues]
    wanted: Collection[str]
    """The column names that the user gave."""

    def verdict(self) -> Verdict:
        """Judge whether the row is a header or a case. The first kind of evidence found decides."""
        if self._is_pandas_numbering:  # 0,1,2
            return self._verdict_on_numbering()
        if names_of_several_roles(self.cells):  # label,pred
            return self._verdict_on_role_names()
        has_known_name = bool(self._columns_below_role_names) or self._has_wanted_name
        if self._has_word_above_numbers and has_known_name:  # label,risk above 1,0.7
            return Verdict.HEADER
        if self._columns_that_repeat_first_cell:  # gt,O above the,O
            return self._verdict_on_recurring_cells()
        if not self._columns_below_role_names and self._resembles_rows_below():
            return Verdict.CASE  # 17,0.4 above 18,0.9
        has_unnamed_index = self.cells[0] == ""
        if self._has_word_above_numbers or self._has_wanted_name or has_unnamed_index:
            return Verdict.HEADER
        return Verdict.HEADER if self._has_role_name_above_classes else Verdict.LIKELY_HEADER

    @cached_property
    def _cells_and_columns(self) -> list[tuple[str, ColumnValues]]:
        """Each cell of the first row, paired with the values below it."""
        return list(zip(self.cells, self.columns, strict=True))

    @cached_property
    def _values_below(self) -> set[str]:
        """Every value below the first row, in any column."""
        return {value for column in self.columns for value in column.counts}

    @cached_property
    def _has_word_above_numbers(self) -> bool:
        """Whether the first row has a word at the top of a column of numbers."""
        return cannot_be_case(self.cells, self.columns)

    @cached_property
    def _has_wanted_name(self) -> bool:
        """Whether the first row has a column name that the user gave, other than a number."""
        return any(cell in self.wanted and not cell.isdigit() for cell in self.cells)

    @property
    def _is_pandas_numbering(self) -> bool:
        """Whether the first row is 0, 1, 2, as pandas names the columns of a bare array."""
        names = self.cells[1:] if self.cells[0] == "" else self.cells
        return names == list(map(str, range(len(names))))

    @cached_property
    def _columns_below_role_names(self) -> list[ColumnValues]:
        """The columns whose first cell names a role, as `label` does, and is nowhere a value."""
        return [
            column
            for cell, column in self._cells_and_columns
            if _is_role_name(cell) and cell not in self._values_below
        ]

    @cached_property
    def _columns_that_repeat_first_cell(self) -> list[ColumnValues]:
        """The columns of text or of tags that have their first cell again further down."""
        text_columns = [
            column
            for cell, column in self._cells_and_columns
            if is_text(cell) and column.has(cell) and not column.holds_numbers
        ]
        # Beside a token such as "p", which is also the name of a role, the tags may be integers.
        integers = [
            (cell, column)
            for cell, column in self._cells_and_columns
            if isinstance(typed_value(cell), int)
        ]
        are_tags = all(column.has(cell) and not column.is_free_text for cell, column in integers)
        if self._columns_below_role_names and are_tags:
            return text_columns + [column for _, column in integers if not column.holds_fractions]
        return text_columns

    @property
    def _has_role_name_above_classes(self) -> bool:
        """Whether the first row has a role's name above classes. Above tokens, it may be one."""
        most_distinct = max(column.distinct_count for column in self.columns)
        role_columns = self._columns_below_role_names
        if all(column.distinct_count in (0, most_distinct) for column in self.columns):
            return bool(role_columns)
        return any(column.distinct_count < most_distinct for column in role_columns)

    def _verdict_on_numbering(self) -> Verdict:
        """Judge a first row that reads 0, 1, 2: a header, unless those numbers are classes too."""
        first_column = self.columns[0]
        if self.cells == ["0"] and first_column.holds_numbers and not first_column.holds_fractions:
            return Verdict.CASE
        if "0" in self.wanted:  # Without a header, no column is called 0.
            return Verdict.HEADER
        recurs = [
            column.has(cell)
            for cell, column in self._cells_and_columns
            if not column.holds_fractions
        ]
        return Verdict.EITHER if recurs and all(recurs) else Verdict.HEADER

    def _verdict_on_role_names(self) -> Verdict:
        """Judge a first row that names several roles: a header, unless its cells are classes."""
        if self._has_word_above_numbers:
            return Verdict.HEADER
        role_names = names_of_several_roles(self.cells)
        most_distinct = max(
            column.distinct_count for cell, column in self._cells_and_columns if _is_role_name(cell)
        )
        has_a_class = any(
            is_text(cell) and cell not in role_names and column.has(cell)
            for cell, column in self._cells_and_columns
            if column.distinct_count <= most_distinct
        )
        names_are_values_too = self._values_below.issuperset(role_names)
        return Verdict.EITHER if has_a_class or names_are_values_too else Verdict.HEADER

    def _verdict_on_recurring_cells(self) -> Verdict:
        """Judge a first row with a cell that recurs below it: as a rule, it is a case.

        `gt O` is a token and its tag, but `word label` is a header even if "word" recurs.
        """
        recurring = self._columns_that_repeat_first_cell
        if self._has_word_above_numbers:  # A matrix's corner may be one of its classes.
            recurs_by_chance = all(column.is_free_text for column in recurring)
            return Verdict.HEADER if recurs_by_chance else Verdict.EITHER
        fewest_distinct = min(column.distinct_count for column in recurring)
        classes_below_a_new_word = [
            column
            for cell, column in self._cells_and_columns
            if is_text(cell)
            and cell not in self._values_below
            and 0 < 2 * column.distinct_count < fewest_distinct
        ]
        role_columns = self._columns_below_role_names
        if any(column in role_columns for column in classes_below_a_new_word):
            return Verdict.HEADER
        may_name_classes = any(column.distinct_count <= fewest_distinct for column in role_columns)
        if classes_below_a_new_word or may_name_classes:
            return Verdict.HEADER if self._has_wanted_name else Verdict.EITHER
        return Verdict.CASE

    def _resembles_rows_below(self) -> bool:
        """Whether each cell of the first row is of the kind that its column holds.

        New text passes in a column of free text, as long as another cell is surely a value.
        """
        has_value = False
        for cell, column in self._cells_and_columns:
            is_number_or_na = bool(cell) and not is_text(cell)
            is_value = cell in self._values_below or is_number_or_na or cell.startswith("[")
            if is_value:
                has_value = True
            is_na_word = bool(cell) and typed_value(cell) is None
            if is_na_word or not column.cells:
                continue
            if not cell or is_number(cell) != is_number(column.cells[0]):
                return False
            if not is_value and not column.is_free_text:
                return False
        return has_value and bool(self._values_below)


def names_of_several_roles(names: list[str]) -> list[str]:
    """The names in a row that say a role, as `id` and `label` do, or [] unless two roles differ."""
    role_names = [name for name in names if _is_role_name(name) or squashed(name) in ID_WORDS]
    has_several_roles = len(set(map(suggested_role, role_names))) > 1
    if has_several_roles and any(map(_is_role_name, role_names)):
        return role_names
    return []


def _is_role_name(name: str) -> bool:
    """Whether a name says what its column holds and nothing else, as `label` does."""
    return suggested_role(name) not in (None, "index") and is_plain_name(name)
