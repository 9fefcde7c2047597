"""The check that every source passes: each row that is not counted has a reason to be left out."""

from collections.abc import Iterator, Mapping, Sequence

from fourfold._columns.column import Column, mask_or_none
from fourfold._columns.label_sets import LabelSets
from fourfold._columns.labels import Labels
from fourfold._columns.roles import Role
from fourfold._columns.rows import Rows
from fourfold._data.accounting import Reason, RowAccount
from fourfold._input.parsing.multilabel import has_known_label
from fourfold._input.sources.source_table import SourceTable
from fourfold._kernels import Array


def account_for(
    rows: Rows, columns: Mapping[Role, Sequence[Column]], table: SourceTable
) -> RowAccount:
    """Add to a table's account why only `rows` are counted, and refuse one that does not add up.

    `columns` are the table's columns with their cells read, before any row was left out.
    """
    account = table.provenance.account
    is_left_out = None
    for reason, applies in _exclusions(rows, columns):
        is_first_reason = applies if is_left_out is None else applies & ~is_left_out
        account = account.leaving_out(reason, table.count_rows(is_first_reason))
        is_left_out = mask_or_none(is_left_out, applies)
    # With a column of counts, the number of cases says nothing of the number of rows.
    counted = table.count_rows(rows.kept) if Role.COUNT in columns else rows.weights.total_cases
    if rows.kept is None:  # Ignored rows may then stay until they are tabulated.
        counted -= account.left_out.get("ignore", 0)
    account.check(counted)
    return account


def _exclusions(
    rows: Rows, columns: Mapping[Role, Sequence[Column]]
) -> Iterator[tuple[Reason, Array]]:
    """Each reason to leave rows out, with a mask of the rows of `columns` that it applies to."""
    for weights in columns.get(Role.WEIGHT, ()):
        yield "zero_weight", _is_zero(weights)
    for counts in columns.get(Role.COUNT, ()):
        yield "zero_count", _is_zero(counts)
    truth = columns[Role.TRUTH][0]
    if isinstance(truth, LabelSets):
        if truth.unknown is not None:
            yield "ignore", ~has_known_label(truth)
    elif isinstance(truth, Labels) and rows.ignore is not None:
        yield "ignore", truth.equals(rows.ignore)
    if rows.has_missing is not None:
        yield "missing", rows.has_missing


def _is_zero(amounts: Column) -> Array:
    """A mask of the rows whose weight or count is 0, and not missing."""
    is_zero: Array = amounts.data == 0
    return is_zero if amounts.missing is None else is_zero & ~amounts.missing
