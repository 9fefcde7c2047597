"""Find the counts of a table that has a row for each cell of the matrix, not for each case."""

from fourfold._input.column_names import is_called_id
from fourfold._input.sample import Sample
from fourfold._input.source import Roles, names_among
from fourfold._input.spelling import whole_number_in
from fourfold._wording import listing, option, question, quoted

_MOST_COLUMNS = 12
"""A wider table is one of cases with their features."""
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

    has_ids = "id" in roles or any(map(is_called_id, others))
    if len(others) > _MOST_COLUMNS or (has_ids and not called_counts):
        return None
    # A table of scores has a row for each class at each score, and a matrix several for each class.
    keys = [truth, output] if roles.get("preds") else [output, truth]
    candidates = called_counts or [name for name in unexplained if _holds_amounts(sample, name)]
    counts = [n for n in candidates if _is_table_of_cells(sample, n, keys, [*sliced, *unexplained])]
    if counts:
        raise question(
            f"No two rows are alike but for {listing(counts)}, so each may be a cell of a counted "
            f"table. If {quoted(counts[0])} holds each row's number of cases, use "
            f"{option('count', counts[0])}. If each row is one case, say so with "
            f"{option('show', counts[0])}.",
            *({"count": name} for name in counts),
        )
    return None


def _holds_amounts(sample: Sample, name: str) -> bool:
    """Whether a column has whole numbers that are neither flags, categories nor row numbers."""
    values = [whole_number_in(cell) for cell in sample.source.sample(name) if cell is not None]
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
