"""Whether a table's first row is its header or a case, by how it compares with the rows below.

The least varied column is taken to hold the classes, and the most varied one any tokens or ids.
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


@record()
class FirstRow:
    """A table's first row, with the values below each of its cells."""

    cells: list[str]
    columns: list[ColumnValues]
    wanted: Collection[str]
    """The column names that the user gave."""

    def verdict(self) -> Verdict:
        """What the row is. The first kind of evidence that it offers decides."""
        if self._is_pandas_numbering:  # 0,1,2
            return self._verdict_on_numbering()
        if names_of_several_roles(self.cells):  # label,pred
            return self._verdict_on_role_names()
        has_known_name = bool(self._role_columns) or self._has_wanted_name
        if self._has_word_above_numbers and has_known_name:  # label,risk above 1,0.7
            return Verdict.HEADER
        if self._columns_where_it_recurs:  # gt,O above the,O
            return self._verdict_on_recurring_cells()
        if not self._role_columns and self._is_like_the_values():  # 17,0.4 above 18,0.9
            return Verdict.CASE
        has_unnamed_index = self.cells[0] == ""
        if self._has_word_above_numbers or self._has_wanted_name or has_unnamed_index:
            return Verdict.HEADER
        return Verdict.HEADER if self._names_the_class_column else Verdict.LIKELY_HEADER

    @cached_property
    def _cells_and_columns(self) -> list[tuple[str, ColumnValues]]:
        return list(zip(self.cells, self.columns, strict=True))

    @cached_property
    def _all_values(self) -> set[str]:
        """Every value below the row, in any column."""
        return {value for column in self.columns for value in column.counts}

    @cached_property
    def _has_word_above_numbers(self) -> bool:
        return cannot_be_case(self.cells, self.columns)

    @cached_property
    def _has_wanted_name(self) -> bool:
        return any(cell in self.wanted and not cell.isdigit() for cell in self.cells)

    @property
    def _is_pandas_numbering(self) -> bool:
        """Whether the row is 0, 1, 2, which is what pandas calls the columns of a bare array."""
        named = self.cells[1:] if self.cells[0] == "" else self.cells
        return named == list(map(str, range(len(named))))

    @cached_property
    def _role_columns(self) -> list[ColumnValues]:
        """The columns below a word for a role, such as `label`, that is nowhere a value."""
        return [
            column
            for cell, column in self._cells_and_columns
            if _says_role(cell) and cell not in self._all_values
        ]

    @cached_property
    def _columns_where_it_recurs(self) -> list[ColumnValues]:
        """The columns that have their first cell again further down."""
        of_text = [
            column
            for cell, column in self._cells_and_columns
            if is_text(cell) and column.has(cell) and not column.holds_numbers
        ]
        # Beside a token such as "p", which is also a word for a role, the tags may be integers.
        integers = [p for p in self._cells_and_columns if isinstance(typed_value(p[0]), int)]
        are_tags = all(column.has(cell) and not column.is_free_text for cell, column in integers)
        if not (self._role_columns and are_tags):
            return of_text
        return of_text + [column for _, column in integers if not column.holds_fractions]

    @property
    def _names_the_class_column(self) -> bool:
        """Whether a word for a role stands above classes. Above tokens, it may be one of them."""
        most_variety = max(column.variety for column in self.columns)
        if all(column.variety in (0, most_variety) for column in self.columns):
            return bool(self._role_columns)
        return any(column.variety < most_variety for column in self._role_columns)

    def _verdict_on_numbering(self) -> Verdict:
        first = self.columns[0]
        if self.cells == ["0"] and first.holds_numbers and not first.holds_fractions:
            return Verdict.CASE
        recurs = [c.has(cell) for cell, c in self._cells_and_columns if not c.holds_fractions]
        is_named_by_user = "0" in self.wanted  # Without a header, no column is called 0.
        return Verdict.EITHER if recurs and all(recurs) and not is_named_by_user else Verdict.HEADER

    def _verdict_on_role_names(self) -> Verdict:
        """A row that names several roles is the header, unless its cells are classes too."""
        if self._has_word_above_numbers:
            return Verdict.HEADER
        role_names = names_of_several_roles(self.cells)
        variety = max(c.variety for cell, c in self._cells_and_columns if _says_role(cell))
        has_a_class = any(
            is_text(cell) and cell not in role_names and column.has(cell)
            for cell, column in self._cells_and_columns
            if column.variety <= variety
        )
        are_all_values = self._all_values.issuperset(role_names)
        return Verdict.EITHER if has_a_class or are_all_values else Verdict.HEADER

    def _verdict_on_recurring_cells(self) -> Verdict:
        """`gt O` is a token and its tag, but `word label` is a header even if "word" recurs."""
        recurring = self._columns_where_it_recurs
        if self._has_word_above_numbers:  # A matrix's corner may be one of its classes.
            is_chance = all(column.is_free_text for column in recurring)
            return Verdict.HEADER if is_chance else Verdict.EITHER
        variety = min(column.variety for column in recurring)
        classes_below_a_new_word = [
            column
            for cell, column in self._cells_and_columns
            if is_text(cell) and cell not in self._all_values and 0 < 2 * column.variety < variety
        ]
        if any(column in self._role_columns for column in classes_below_a_new_word):
            return Verdict.HEADER
        if classes_below_a_new_word or any(c.variety <= variety for c in self._role_columns):
            return Verdict.HEADER if self._has_wanted_name else Verdict.EITHER
        return Verdict.CASE

    def _is_like_the_values(self) -> bool:
        """Whether each cell is a value such as its column holds, or is free text beside such."""
        has_value = False
        for cell, column in self._cells_and_columns:
            is_value = cell in self._all_values or (bool(cell) and not is_text(cell))
            is_value |= cell.startswith("[")
            has_value |= is_value
            is_missing = bool(cell) and typed_value(cell) is None
            if is_missing or not column.cells:
                continue
            is_same_type = is_number(cell) == is_number(column.cells[0])
            if not (cell and is_same_type and (is_value or column.is_free_text)):
                return False
        return has_value and bool(self._all_values)


def names_of_several_roles(names: list[str]) -> list[str]:
    """The names that say a role, as `id` and `label` do, or none unless two roles differ."""
    role_names = [name for name in names if _says_role(name) or squashed(name) in ID_WORDS]
    are_several = len(set(map(suggested_role, role_names))) > 1
    return role_names if are_several and any(map(_says_role, role_names)) else []


def _says_role(name: str) -> bool:
    """Whether a name says what its column holds and nothing else, as `label` does."""
    return suggested_role(name) not in (None, "index") and is_plain_name(name)
