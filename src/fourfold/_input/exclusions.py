"""The check that every source passes: each row that is not counted has a reason to be left out."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from fourfold._columns.column import Column, mask_or_none
from fourfold._columns.label_sets import LabelSets
from fourfold._columns.labels import Labels
from fourfold._columns.rows import Rows
from fourfold._input.accounting import Reason, RowAccount
from fourfold._input.multilabel import has_known_label
from fourfold._input.source import Loaded
from fourfold._kernels import Array


def account_for(rows: Rows, columns: Mapping[str, Sequence[Column]], loaded: Loaded) -> RowAccount:
    """The source's account, completed with the reasons why only `rows` of `columns` are counted."""
    account = loaded.account
    is_left_out = None
    for reason, applies in _exclusions(rows, columns):
        is_first_reason = applies if is_left_out is None else applies & ~is_left_out
        account = account.leaving_out(reason, loaded.count_rows(is_first_reason))
        is_left_out = mask_or_none(is_left_out, applies)
    account.check(_counted_rows(rows, loaded, has_counts="count" in columns))
    return account


def _exclusions(
    rows: Rows, columns: Mapping[str, Sequence[Column]]
) -> Iterator[tuple[Reason, Array]]:
    """Each reason to leave rows out, with the loaded rows that it applies to."""
    for amounts in (*columns.get("weight", ()), *columns.get("count", ())):
        is_zero = amounts.data == 0
        yield "zero_weight", is_zero if amounts.missing is None else is_zero & ~amounts.missing
    truth = columns["truth"][0]
    if isinstance(truth, LabelSets):
        if truth.unknown is not None:
            yield "ignore", ~has_known_label(truth)
    elif isinstance(truth, Labels) and rows.ignore is not None:
        yield "ignore", truth.equals(rows.ignore)
    if rows.has_missing is not None:
        yield "missing", rows.has_missing


def _counted_rows(rows: Rows, loaded: Loaded, *, has_counts: bool) -> int:
    """How many of the source's rows reach the tables."""
    if has_counts:  # The number of cases then says nothing about the rows.
        rows_of_each = loaded.rows_of_each
        return int((rows_of_each if rows.kept is None else rows_of_each[rows.kept]).sum())
    if rows.ignore is None:
        return rows.weights.total_cases
    # Ignored rows may stay until they are tabulated.
    is_ignored = rows.truth.equals(rows.ignore)
    cases = rows.weights.cases
    ignored = np.count_nonzero(is_ignored) if cases is None else cases[is_ignored].sum()
    return rows.weights.total_cases - int(ignored)
