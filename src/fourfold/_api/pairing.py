"""Line up two readings, so that each row is the same case in both."""

from dataclasses import replace

import numpy as np

from fourfold._analysis.cases import distinct_codes
from fourfold._columns.labels import Labels
from fourfold._columns.rows import Rows
from fourfold._kernels import Array
from fourfold._wording import listing, option, plural, quoted
from fourfold.errors import InputError


def paired_rows(a: Rows, b: Rows) -> tuple[Rows, Rows]:
    """Both in one order: by id if they have ids, else by position."""
    if a.mass.cases is not None or b.mass.cases is not None:
        raise InputError(
            "Counted tables cannot be paired: they do not say which case is which. "
            "Give a row for each case, or both predictions in one table."
        )
    a, b = (replace(rows.without_ignored(), gaps=rows.gaps) for rows in (a, b))
    first, second = _by_position(a, b) if a.id is None else _by_id(a, b)
    if not len(first):
        raise InputError("No case has a value in both. Give predictions for the same cases.")
    for own, other in ((a, b), (b, a)):
        if own.mass.size - len(first) > other.gaps.dropped:
            raise InputError(
                "Some rows are ignored, or have a weight of 0, in only one of the two. "
                "Give the same truths and weights in both."
            )
    a, b = a.take(first), b.take(second)
    if a.group is not None and b.group is not None and _as_texts(a.group) != _as_texts(b.group):
        raise InputError("The two have different groups. Give each case one group in both.")
    (codes, ours), (other_codes, theirs) = distinct_codes(a.truth), distinct_codes(b.truth)
    place = {value: code for code, value in enumerate(ours)}
    differs = codes != np.array([place.get(value, -1) for value in theirs])[other_codes]
    if differs.any():
        row, where = a.describe(differs)
        remedy = "Give predictions for the same cases."
        if a.id is None:
            remedy = f"If the rows are in another order, pair them with {option('id')}."
        raise InputError(
            f"The truths differ in {where}: {quoted(a.truth.value_at(row))} against "
            f"{quoted(b.truth.value_at(row))}. {remedy}"
        )
    if not np.allclose(a.mass.amounts, b.mass.amounts, rtol=1e-9, atol=0):
        raise InputError("The two have different weights. Give each case one weight in both.")
    return a, b


def _by_position(a: Rows, b: Rows) -> tuple[Array, Array]:
    if a.given != b.given:
        raise InputError(
            f"One has {plural(a.given, 'row')} and the other {b.given:,}. "
            "Give predictions for the same cases."
        )
    kept = [np.arange(rows.given) if rows.kept is None else rows.kept for rows in (a, b)]
    _, first, second = np.intersect1d(kept[0], kept[1], assume_unique=True, return_indices=True)
    return first, second


def _by_id(a: Rows, b: Rows) -> tuple[Array, Array]:
    ours, theirs = _row_of_id(a), _row_of_id(b)
    for own, other, side, other_rows in ((ours, theirs, "a", b), (theirs, ours, "b", a)):
        # An id may lack its partner only because that very row was left out.
        excused = (
            set() if other_rows.left_out is None else set(map(str, other_rows.left_out.distinct()))
        )
        if alone := [name for name in own if name not in other and name not in excused]:
            raise InputError(
                f"The ids differ: only {side} has {listing(alone)}. "
                "Give predictions for the same cases."
            )
    shared = [name for name in ours if name in theirs]
    first, second = (np.array([rows[name] for name in shared], int) for rows in (ours, theirs))
    return first, second


def _as_texts(column: Labels) -> list[str]:
    return list(map(str, column.decode(column.data)))


def _row_of_id(rows: Rows) -> dict[str, int]:
    assert rows.id is not None
    names = _as_texts(rows.id)
    row_of = {name: row for row, name in enumerate(names)}
    if len(row_of) < len(names):
        repeated = next(name for row, name in enumerate(names) if row_of[name] != row)
        raise InputError(
            f"{rows.id.name} repeats {quoted(repeated)}, so it cannot pair rows. "
            f"Give {option('id')} a column that is different in every row."
        )
    return row_of
