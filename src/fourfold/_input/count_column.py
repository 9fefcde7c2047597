"""Find the counts of a table that has a row for each cell of the matrix, not for each case."""

from fourfold._input.sample import Sample
from fourfold._input.source import Roles, names_among
from fourfold._wording import listing, option, question, quoted

_MOST_COLUMNS = 12
"""A wider table is one of cases with their features."""
_FEWEST_CELLS_A_CLASS = 1.5
"""With fewer rows for each true class, it may be chance that no two cases are alike."""


def count_column(sample: Sample, roles: Roles) -> str | None:
    """The column of counts if there surely is one. Where there may be one, the user is asked."""
    pair = [*roles["truth"], *roles.get("preds", ())]
    if len(pair) != 2 or pair != names_among(pair) or roles.get("scores"):
        return None
    truth, pred = names_among(pair)
    others = [name for name in sample.free if name not in sample.source.secondary]
    called = [name for name in others if sample.role_of(name) == "count"]
    called = [name for name in called if not sample.is_fractional(name)]
    sliced = names_among(roles.get("by"))
    unexplained = [name for name in others if sample.role_of(name) is None]
    unexplained = [name for name in unexplained if not sample.is_filtered_on(name)]
    if called and not unexplained and _cells_differ(sample, called[0], [truth, pred, *sliced]):
        return called[0]
    has_ids = "id" in roles or any(map(sample.is_called_id, others))
    if len(others) > _MOST_COLUMNS or (has_ids and not called):
        return None
    candidates = called or [name for name in unexplained if _holds_amounts(sample, name)]
    candidates = [
        name
        for name in candidates
        if _is_table_of_cells(sample, name, truth, pred, [*sliced, *unexplained])
    ]
    if candidates:
        raise question(
            f"No two rows are alike but for {listing(candidates)}, so each may be a cell of a "
            f"counted table. If {quoted(candidates[0])} "
            f"holds each row's number of cases, use {option('count', candidates[0])}. If each row "
            f"is one case, say so with {option('show', candidates[0])}.",
            *({"count": name} for name in candidates),
        )
    return None


def _holds_amounts(sample: Sample, name: str) -> bool:
    """Whether a column has whole numbers that are neither flags, categories nor row numbers."""
    values = sample.column(name)
    if not all(isinstance(value, int) and value >= 0 for value in values):
        return False
    is_row_number = values == list(range(values[0], values[0] + len(values))) and values[0] <= 1
    return max(values) > 1 and not is_row_number


def _is_table_of_cells(
    sample: Sample, count: str, truth: str, pred: str, others: list[str]
) -> bool:
    """Whether the classes and any categories beside them never repeat, unlike those of cases."""
    rows = len(sample.column(truth))
    categories = [
        name
        for name in others
        if name != count
        and name in sample.source.names
        and 2 * len(set(sample.column(name))) <= rows
    ]
    parts = len(set(zip(*map(sample.column, categories), strict=True))) or 1
    fewest_rows = _FEWEST_CELLS_A_CLASS * max(len(sample.as_written(truth)), 2) * parts
    return rows >= fewest_rows and _cells_differ(sample, count, [truth, pred, *categories])


def _cells_differ(sample: Sample, count: str, keys: list[str]) -> bool:
    """Whether no two rows have the same keys, in the table or in its first file that has counts."""
    cells = list(zip(*map(sample.column, keys), strict=True))
    if sample.source.first_rows < len(cells):
        is_counted = [value is not None for value in sample.column(count)]
        first = is_counted.index(True) if True in is_counted else 0
        cells = cells[first:] if first else cells[: sample.source.first_rows]
    return len(set(cells)) == len(cells)
