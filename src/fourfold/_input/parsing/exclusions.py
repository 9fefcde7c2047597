"""The check that every source passes: each row that is not counted has a reason to be left out."""

from collections.abc import Iterator, Mapping, Sequence

from fourfold._columns.column import Column, mask_or_none
from fourfold._columns.label_sets import LabelSets
from fourfold._columns.labels import Labels
from fourfold._columns.rows import Rows
from fourfold._data.accounting import Reason, RowAccount
from fourfold._input.parsing.multilabel import has_known_label
from fourfold._input.sources.source import Loaded
from fourfold._kernels import Array


def account_for(rows: Rows, columns: Mapping[str, Sequence[Column]], loaded: Loaded) -> RowAccount:
    """The source's account, completed with the reasons why only `rows` of `columns` are counted."""
    account = loaded.account
    is_left_out = None
    for reason, applies in _exclusions(rows, columns):
        is_first_reason = applies if is_left_out is None else applies & ~is_left_out
        account = account.leaving_out(reason, loaded.count_rows(is_first_reason))
        is_left_out = mask_or_none(is_left_out, applies)
    counted = _aligned_rows(rows, loaded, has_counts="count" in columns)
    if rows.kept is None:  # Ignored rows may then stay until they are tabulated.
        counted -= account.left_out.get("ignore", 0)
    account.check(counted)
    return account


def _exclusions(
    rows: Rows, columns: Mapping[str, Sequence[Column]]
) -> Iterator[tuple[Reason, Array]]:
    """Each reason to leave rows out, with the loaded rows that it applies to."""
    for weights in columns.get("weight", ()):
        yield "zero_weight", _is_zero(weights)
    for counts in columns.get("count", ()):
        yield "zero_count", _is_zero(counts)
    truth = columns["truth"][0]
    if isinstance(truth, LabelSets):
        if truth.unknown is not None:
            yield "ignore", ~has_known_label(truth)
    elif isinstance(truth, Labels) and rows.ignore is not None:
        yield "ignore", truth.equals(rows.ignore)
    if rows.has_missing is not None:
        yield "missing", rows.has_missing


def _is_zero(amounts: Column) -> Array:
    is_zero: Array = amounts.data == 0
    return is_zero if amounts.missing is None else is_zero & ~amounts.missing


def _aligned_rows(rows: Rows, loaded: Loaded, *, has_counts: bool) -> int:
    """How many of the source's rows the checked rows stand for."""
    if not has_counts:
        return rows.weights.total_cases
    rows_of_each = loaded.rows_of_each  # With counts, the number of cases says nothing of the rows.
    return int((rows_of_each if rows.kept is None else rows_of_each[rows.kept]).sum())
