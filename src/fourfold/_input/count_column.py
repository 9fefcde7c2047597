"""Find the counts of a table that has a row for each cell of the matrix, not for each case."""

from collections import Counter
from typing import Any

from fourfold._input.column_names import is_called_id, words
from fourfold._input.role_words import COUNT
from fourfold._input.sample import Sample
from fourfold._input.source import Roles, names_among
from fourfold._input.spelling import whole_number_in
from fourfold._wording import listing, option, question, quoted
from fourfold.errors import InputError

_MOST_COLUMNS = 12
"""A wider table is one of cases with their features."""
_MOST_TABLES = 12
_FEWEST_CELLS_A_CLASS = 1.5
"""With fewer rows for each true class, it may be chance that no two cases are alike."""


def count_column(sample: Sample, roles: Roles) -> str | None:
    """The column of counts if there surely is one. Where there may be one, the user is asked."""
    pair = [*roles["truth"], *(roles.get("preds") or roles.get("scores", ()))]
    if len(pair) != 2 or pair != names_among(pair) or (roles.get("preds") and roles.get("scores")):
        return None
    truth, output = names_among(pair)
    others = [name for name in sample.free if name not in sample.source.secondary]
    called_counts = [name for name in others if sample.role_of(name) == "count"]
    called_counts = [name for name in called_counts if not sample.is_fractional(name)]
    unexplained = [name for name in others if sample.role_of(name) is None]
    unexplained = [name for name in unexplained if not sample.is_filtered_on(name)]
    sliced = names_among(roles.get("by"))
    has_only_cells = not (unexplained or roles.get("scores"))
    if (
        called_counts
        and has_only_cells
        and _cells_differ(sample, called_counts[0], [truth, output, *sliced])
    ):
        return called_counts[0]

    if len(others) > _MOST_COLUMNS:
        return None
    amounts = [name for name in others if _could_be_counts(sample, name)]
    has_ids = "id" in roles or any(is_called_id(name) for name in others if name not in amounts)
    if has_ids and not called_counts:
        return None
    # A table of scores has a row for each class at each score, and a matrix several for each class.
    keys = [truth, output] if roles.get("preds") else [output, truth]
    candidates = called_counts or amounts
    counts = [n for n in candidates if _is_table_of_cells(sample, n, keys, [*sliced, *unexplained])]
    if counts:
        raise _question(f"No two rows are alike but for {listing(counts)}", counts)
    is_alone = len(others) == 1 and others == amounts and bool(roles.get("preds"))
    if is_alone and (called_counts or _has_each_cell_equally_often(sample, keys)):
        raise _question(f"The rows have only classes and {listing(amounts)}", amounts)
    return None


def _question(sign: str, counts: list[str]) -> InputError:
    return question(
        f"{sign}, so each may be a cell of a counted table. If {quoted(counts[0])} holds each "
        f"row's number of cases, use {option('count', counts[0])}. If each row is one case, say "
        f"so with {option('show', counts[0])}.",
        *({"count": name} for name in counts),
    )


def _could_be_counts(sample: Sample, name: str) -> bool:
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


def _has_each_cell_equally_often(sample: Sample, keys: list[str]) -> bool:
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


def _is_table_of_cells(sample: Sample, count: str, keys: list[str], others: list[str]) -> bool:
    """Whether the keys and any categories beside them never repeat, unlike those of cases."""
    rows = len(sample.column(keys[0]))
    others = [name for name in others if name != count and name in sample.source.names]
    categories = [name for name in others if 2 * len(set(sample.column(name))) <= rows]
    parts = len(set(zip(*map(sample.column, categories), strict=True))) or 1
    fewest_rows = _FEWEST_CELLS_A_CLASS * max(len(sample.as_written(keys[0])), 2) * parts
    return rows >= fewest_rows and _cells_differ(sample, count, [*keys, *categories])


def _cells_differ(sample: Sample, count: str, keys: list[str]) -> bool:
    """Whether no two rows have the same keys, in the table or in its first file that has counts."""
    cells = list(zip(*map(sample.column, keys), strict=True))
    if sample.source.first_rows < len(cells):  # The sample has rows of several files.
        cells = cells[_rows_of_first_file_with(sample, count)]
    return len(set(cells)) == len(cells)


def _rows_of_first_file_with(sample: Sample, name: str) -> slice:
    """The sampled rows of the first file, or those from where a column starts if that lacks it."""
    filled = (row for row, value in enumerate(sample.column(name)) if value is not None)
    start = next(filled, 0)
    return slice(start, None) if start else slice(sample.source.first_rows)
