"""Find the counts of a table that has a row for each cell of the matrix, not for each case."""

from collections import Counter
from functools import cached_property
from typing import Any

from fourfold._columns.cell_text import whole_number_in
from fourfold._columns.roles import Role
from fourfold._input.detection.keywords import COUNT
from fourfold._input.detection.names import is_called_id, words
from fourfold._input.detection.preview import Preview
from fourfold._input.sources.source import Roles, names_among
from fourfold._support.records import record
from fourfold._support.wording import listing, option, question, quoted
from fourfold.errors import InputError

_MAX_OTHER_COLUMNS = 12
"""A wider table is one of cases with their features."""
_MAX_APPENDED_TABLES = 12
"""Cells that each occur more often are taken for cases, and not for appended tables."""
_MIN_ROWS_PER_LEVEL = 1.5
"""With fewer rows for each true class, or each score, it may be chance that no two are alike."""


def find_count_column(preview: Preview, roles: Roles) -> str | None:
    """The column that surely holds each row's number of cases, or None.

    Where a column only may hold them, it raises a question.
    """
    outputs = [*roles.get(Role.PREDS, ()), *roles.get(Role.SCORES, ())]
    truth_names = names_among(roles[Role.TRUTH])
    output_names = names_among(outputs)
    if not len(roles[Role.TRUTH]) == len(truth_names) == len(outputs) == len(output_names) == 1:
        return None
    finder = _CountFinder(preview, roles, truth_names[0], output_names[0])
    if count := finder.evident_count_column():
        return count
    if finder.could_be_frequency_table():
        finder.ask_if_no_cell_repeats()
        finder.ask_if_tables_are_appended()
    return None


@record()
class _CountFinder:
    """Looks for counts in a table with one column of truth and one of predictions or scores."""

    preview: Preview
    roles: Roles
    truth: str
    output: str

    def evident_count_column(self) -> str | None:
        """The column named like a count, if the table has no features and no matrix cell twice."""
        if not self.named_counts or self.features or self.roles.get(Role.SCORES):
            return None
        count = self.named_counts[0]
        keys = [self.truth, self.output, *self.slice_columns]
        return count if _keys_are_unique(self.preview, count, keys) else None

    def could_be_frequency_table(self) -> bool:
        """Whether the table is narrow, and has a column named like a count or else no ids."""
        if len(self.other_columns) > _MAX_OTHER_COLUMNS:
            return False
        if self.named_counts:
            return True
        if Role.ID in self.roles:
            return False
        named_ids = filter(is_called_id, self.other_columns)
        return all(name in self.possible_counts for name in named_ids)

    def ask_if_no_cell_repeats(self) -> None:
        """Raise a question about a column of whole numbers, if the other columns never repeat."""
        # A matrix has several rows for each true class, and a table of scores for each score.
        keys = (
            [self.output, self.truth] if self.roles.get(Role.SCORES) else [self.truth, self.output]
        )
        factors = [*self.slice_columns, *self.features]
        counts = [
            name
            for name in self.named_counts or self.possible_counts
            if _looks_like_frequency_table(self.preview, name, keys, factors)
        ]
        if counts:
            raise _count_question(f"No two rows are alike but for {listing(counts)}", counts)

    def ask_if_tables_are_appended(self) -> None:
        """Raise a question if the rows may be several frequency tables, one below the other.

        The only other column must hold whole numbers, and either be named like a count or go with
        matrix cells that all occur equally often.
        """
        counts = self.possible_counts
        if len(counts) != 1 or counts != self.other_columns or self.roles.get(Role.SCORES):
            return
        if self.named_counts or _has_each_cell_equally_often(self.preview, self.truth, self.output):
            raise _count_question(f"The rows have only classes and {listing(counts)}", counts)

    @cached_property
    def other_columns(self) -> list[str]:
        """The columns that have no role yet, apart from nested fields and partitions."""
        return self.preview.free_top_level()

    @cached_property
    def named_counts(self) -> list[str]:
        """The columns called `n`, `count` or the like that hold no fractions."""
        named = [name for name in self.other_columns if self.preview.role_of(name) == "count"]
        return [name for name in named if not self.preview.is_fractional(name)]

    @cached_property
    def possible_counts(self) -> list[str]:
        """The columns, under any name, whose values could be counts."""
        return [name for name in self.other_columns if _could_be_counts(self.preview, name)]

    @cached_property
    def features(self) -> list[str]:
        """The columns whose names suggest no role, and that `where=` does not name."""
        unexplained = [name for name in self.other_columns if self.preview.role_of(name) is None]
        return [name for name in unexplained if not self.preview.is_filtered_on(name)]

    @property
    def slice_columns(self) -> list[str]:
        """The columns that `by=` names."""
        return names_among(self.roles.get(Role.BY))


def _count_question(evidence: str, counts: list[str]) -> InputError:
    """The error that asks whether one of the columns `counts` holds each row's number of cases."""
    return question(
        f"{evidence}, so each may be a cell of a counted table. If {quoted(counts[0])} holds each "
        f"row's number of cases, use {option('count', counts[0])}. If each row is one case, say "
        f"so with {option('show', counts[0])}.",
        *({"count": name} for name in counts),
    )


def _could_be_counts(preview: Preview, name: str) -> bool:
    """Whether a column's name and values allow that it holds counts.

    A name such as `id` does, since a pivot table names its counts after the column that it counted.
    """
    role = preview.role_of(name)
    if role not in (None, "count", "weight", "index") or preview.is_filtered_on(name):
        return False
    values = [whole_number_in(cell) for cell in preview.source.sample(name) if cell is not None]
    if not _look_like_counts(values):
        return False
    is_named_index = role == "index" and COUNT.isdisjoint(words(name))
    return not (is_named_index and _could_be_ids(values))


def _could_be_ids(values: list[int]) -> bool:
    """Whether whole numbers all differ, and either ascend or leave no gap."""
    distinct = sorted(set(values))
    return values == distinct or len(values) == len(distinct) == distinct[-1] - distinct[0] + 1


def _has_each_cell_equally_often(preview: Preview, truth: str, pred: str) -> bool:
    """Whether every cell of the confusion matrix has the same small number of rows."""
    rows_by_cell = Counter(zip(preview.column(truth), preview.column(pred), strict=True))
    has_every_cell = len(rows_by_cell) == len(preview.as_written(truth)) ** 2 > 1
    repetitions = set(rows_by_cell.values())
    return has_every_cell and len(repetitions) == 1 and max(repetitions) <= _MAX_APPENDED_TABLES


def _look_like_counts(values: list[Any]) -> bool:
    """Whether values are whole numbers from 0 up, and are neither 0/1 flags nor row numbers."""
    if not values or not all(isinstance(value, int) and value >= 0 for value in values):
        return False
    is_row_number = values == list(range(values[0], values[0] + len(values))) and values[0] <= 1
    return max(values) > 1 and not is_row_number


def _looks_like_frequency_table(
    preview: Preview, count: str, keys: list[str], factors: list[str]
) -> bool:
    """Whether no two rows share their keys and categories, in too many rows for chance.

    `count` is the candidate column of counts, `keys` are the truth and the output, and `factors`
    are other columns, of which those with few values count as categories.
    """
    rows = len(preview.column(keys[0]))
    factors = [name for name in factors if name != count and name in preview.source.names]
    categories = [name for name in factors if 2 * len(set(preview.column(name))) <= rows]
    combinations = set(zip(*map(preview.column, categories), strict=True))
    levels = max(len(preview.as_written(keys[0])), 2)
    min_rows = _MIN_ROWS_PER_LEVEL * levels * max(len(combinations), 1)
    return rows >= min_rows and _keys_are_unique(preview, count, [*keys, *categories])


def _keys_are_unique(preview: Preview, count: str, keys: list[str]) -> bool:
    """Whether no two rows agree in the columns `keys`, within the first file that has `count`."""
    cells = list(zip(*map(preview.column, keys), strict=True))
    has_several_files = preview.source.first_rows < len(cells)
    if has_several_files:
        cells = cells[_rows_of_first_file_with(preview, count)]
    return len(set(cells)) == len(cells)


def _rows_of_first_file_with(preview: Preview, name: str) -> slice:
    """The previewed rows of the first file or, if it lacks a column, from where that one starts."""
    filled_rows = (row for row, value in enumerate(preview.column(name)) if value is not None)
    start = next(filled_rows, 0)
    return slice(start, None) if start else slice(preview.source.first_rows)
