"""Find the counts of a table that has a row for each cell of the matrix, not for each case."""

from collections import Counter
from functools import cached_property
from typing import Any

from fourfold._columns.cell_text import whole_number_in
from fourfold._input.detection.keywords import COUNT
from fourfold._input.detection.names import is_called_id, words
from fourfold._input.detection.preview import Preview
from fourfold._input.sources.source import Roles, names_among
from fourfold._support.records import record
from fourfold._support.wording import listing, option, question, quoted
from fourfold.errors import InputError

_MOST_COLUMNS = 12
"""A wider table is one of cases with their features."""
_MOST_TABLES = 12
"""Cells that each occur more often are taken for cases, and not for appended tables."""
_FEWEST_ROWS_A_LEVEL = 1.5
"""With fewer rows for each true class, or each score, it may be chance that no two are alike."""


def count_column(sample: Preview, roles: Roles) -> str | None:
    """The column of counts if there surely is one. Where there may be one, the user is asked."""
    outputs = [*roles.get("preds", ()), *roles.get("scores", ())]
    truth_names, output_names = names_among(roles["truth"]), names_among(outputs)
    if not len(roles["truth"]) == len(truth_names) == len(outputs) == len(output_names) == 1:
        return None
    table = _Table(sample, roles, truth_names[0], output_names[0])
    if count := table.evident_count_column():
        return count
    if table.could_be_counted():
        table.ask_if_no_cell_repeats()
        table.ask_if_tables_are_appended()
    return None


@record()
class _Table:
    """A table with one column of the truth and one of the model's predictions or scores."""

    sample: Preview
    roles: Roles
    truth: str
    output: str

    def evident_count_column(self) -> str | None:
        """A column called a count, in a matrix that has nothing else and no cell twice."""
        if not self.called_counts or self.features or self.roles.get("scores"):
            return None
        count = self.called_counts[0]
        keys = [self.truth, self.output, *self.sliced]
        return count if _cells_differ(self.sample, count, keys) else None

    def could_be_counted(self) -> bool:
        """Whether the table is narrow, and has a column called a count or else no ids."""
        if len(self.others) > _MOST_COLUMNS:
            return False
        called_ids = filter(is_called_id, self.others)
        has_ids = "id" in self.roles or any(n not in self.whole_number_columns for n in called_ids)
        return bool(self.called_counts) or not has_ids

    def ask_if_no_cell_repeats(self) -> None:
        """Ask about a column of whole numbers, if no two rows are alike in the rest."""
        # A matrix has several rows for each true class, and a table of scores for each score.
        keys = [self.output, self.truth] if self.roles.get("scores") else [self.truth, self.output]
        counts = [
            name
            for name in self.called_counts or self.whole_number_columns
            if _is_table_of_cells(self.sample, name, keys, [*self.sliced, *self.features])
        ]
        if counts:
            raise _question(f"No two rows are alike but for {listing(counts)}", counts)

    def ask_if_tables_are_appended(self) -> None:
        """Ask about the only other column, if it is called a count or cells repeat evenly."""
        counts = self.whole_number_columns
        if len(counts) != 1 or counts != self.others or self.roles.get("scores"):
            return
        keys = [self.truth, self.output]
        if self.called_counts or _has_each_cell_equally_often(self.sample, keys):
            raise _question(f"The rows have only classes and {listing(counts)}", counts)

    @cached_property
    def others(self) -> list[str]:
        """The columns that have no role yet, apart from nested fields and partitions."""
        return [name for name in self.sample.free if name not in self.sample.source.secondary]

    @cached_property
    def called_counts(self) -> list[str]:
        """The columns called `n`, `count` or the like that hold no fractions."""
        called = [name for name in self.others if self.sample.role_of(name) == "count"]
        return [name for name in called if not self.sample.is_fractional(name)]

    @cached_property
    def whole_number_columns(self) -> list[str]:
        """The columns, under any name, whose values could be counts."""
        return [name for name in self.others if _could_be_counts(self.sample, name)]

    @cached_property
    def features(self) -> list[str]:
        """The columns that neither their names nor `where=` account for."""
        unknown = [name for name in self.others if self.sample.role_of(name) is None]
        return [name for name in unknown if not self.sample.is_filtered_on(name)]

    @property
    def sliced(self) -> list[str]:
        """The columns that `by=` names."""
        return names_among(self.roles.get("by"))


def _question(sign: str, counts: list[str]) -> InputError:
    return question(
        f"{sign}, so each may be a cell of a counted table. If {quoted(counts[0])} holds each "
        f"row's number of cases, use {option('count', counts[0])}. If each row is one case, say "
        f"so with {option('show', counts[0])}.",
        *({"count": name} for name in counts),
    )


def _could_be_counts(sample: Preview, name: str) -> bool:
    """Whether a column holds amounts. A pivot table calls them after the ids that it counted."""
    role = sample.role_of(name)
    if role not in (None, "count", "weight", "index") or sample.is_filtered_on(name):
        return False
    values = [whole_number_in(cell) for cell in sample.source.sample(name) if cell is not None]
    if not _are_amounts(values):
        return False
    is_called_index = role == "index" and COUNT.isdisjoint(words(name))
    return not (is_called_index and _could_be_ids(values))


def _could_be_ids(values: list[int]) -> bool:
    """Whether some whole numbers all differ, and either rise or leave no gap."""
    distinct = sorted(set(values))
    return values == distinct or len(values) == len(distinct) == distinct[-1] - distinct[0] + 1


def _has_each_cell_equally_often(sample: Preview, keys: list[str]) -> bool:
    """Whether the rows could be a few counted tables, one below the other."""
    cells = Counter(zip(*map(sample.column, keys), strict=True))
    is_whole_matrix = len(cells) == len(sample.as_written(keys[0])) ** 2 > 1
    times = set(cells.values())
    return is_whole_matrix and len(times) == 1 and max(times) <= _MOST_TABLES


def _are_amounts(values: list[Any]) -> bool:
    """Whether some values are whole numbers, and neither flags nor row numbers."""
    if not values or not all(isinstance(value, int) and value >= 0 for value in values):
        return False
    is_row_number = values == list(range(values[0], values[0] + len(values))) and values[0] <= 1
    return max(values) > 1 and not is_row_number


def _is_table_of_cells(sample: Preview, count: str, keys: list[str], others: list[str]) -> bool:
    """Whether the keys and any categories beside them never repeat, unlike those of cases."""
    rows = len(sample.column(keys[0]))
    others = [name for name in others if name != count and name in sample.source.names]
    categories = [name for name in others if 2 * len(set(sample.column(name))) <= rows]
    parts = len(set(zip(*map(sample.column, categories), strict=True))) or 1
    fewest_rows = _FEWEST_ROWS_A_LEVEL * max(len(sample.as_written(keys[0])), 2) * parts
    return rows >= fewest_rows and _cells_differ(sample, count, [*keys, *categories])


def _cells_differ(sample: Preview, count: str, keys: list[str]) -> bool:
    """Whether no two rows have the same keys, in the table or in its first file that has counts."""
    cells = list(zip(*map(sample.column, keys), strict=True))
    if sample.source.first_rows < len(cells):  # The sample has rows of several files.
        cells = cells[_rows_of_first_file_with(sample, count)]
    return len(set(cells)) == len(cells)


def _rows_of_first_file_with(sample: Preview, name: str) -> slice:
    """The sampled rows of the first file, or those from where a column starts if that lacks it."""
    filled = (row for row, value in enumerate(sample.column(name)) if value is not None)
    start = next(filled, 0)
    return slice(start, None) if start else slice(sample.source.first_rows)
