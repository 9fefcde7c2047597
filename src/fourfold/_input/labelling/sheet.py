"""A sheet to label: drawn rows with a column for their truth, and two that say how they were drawn.

A stratum is named like "2 of 6", which shows later whether any was deleted. If the strata are bands
of a score, its column follows, as in "2 of 6 by risk". The rows alone could not prove that.
"""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from fourfold._columns.roles import STRATA, Role
from fourfold._input.detection.names import columns_called
from fourfold._kernels import Array
from fourfold._support.wording import listing, quoted
from fourfold.errors import InputError

if TYPE_CHECKING:
    import narwhals.stable.v2 as nw

_STRATUM_NAME = re.compile(r"(\d{1,6}) of (\d{1,6})(?: by (.+))?", re.DOTALL)


def stratum_name(place: int, stratum_count: int, banded_score: str | None) -> str:
    """The name in a sheet of the stratum at one place, counted from 0.

    `banded_score` is the column of the score that the strata are bands of, if they are.
    """
    name = f"{place + 1} of {stratum_count}"
    return name if banded_score is None else f"{name} by {banded_score}"


def banded_score_of(stratum: object) -> str | None:
    """The column of the score that a sheet's stratum is a band of, if its name says so."""
    match = _STRATUM_NAME.fullmatch(str(stratum))
    return match[3] if match else None


def is_stratum_name(value: object) -> bool:
    """Whether a cell is the name of a sheet's stratum."""
    return _STRATUM_NAME.fullmatch(str(value)) is not None


def check_names_are_free(names: Sequence[str], truth: str | None, title: str) -> None:
    """Refuse data with a column that a sheet would replace. `truth` is its own column of that."""
    for role in (Role.TRUTH, *STRATA):
        for name in columns_called(role.value, names):
            if name != truth:
                raise InputError(
                    f"{title} has a column {quoted(name)}, and a sheet to label needs that name. "
                    "Rename the column or, if this is such a sheet, draw from the predictions."
                )


def as_sheet(
    rows: "nw.DataFrame[Any]",
    truth: str | None,
    stratum_of_row: Array,
    sizes: Array,
    banded_score: str | None,
) -> "nw.DataFrame[Any]":
    """Drawn rows with the sheet's three columns last. Labels in their column `truth` are kept."""
    import narwhals.stable.v2 as nw  # only here, so that a report on arrays starts without it

    names = [stratum_name(place, len(sizes), banded_score) for place in stratum_of_row.tolist()]
    backend = rows.implementation
    labels = nw.new_series("", [None] * len(rows), backend=backend)
    if truth is not None:
        labels = rows[truth]
        rows = rows.drop(truth)
    return rows.with_columns(
        labels.alias(Role.TRUTH.value),
        nw.new_series(Role.STRATUM.value, names, backend=backend),
        nw.new_series(Role.STRATUM_SIZE.value, sizes[stratum_of_row], backend=backend),
    )


def check_strata_are_intact(names: Sequence[object]) -> None:
    """Refuse a sheet in which a stratum has no row left, or was retyped."""
    matches = [_STRATUM_NAME.fullmatch(str(name)) for name in names]
    plans = {(int(match[2]), match[3]) for match in matches if match}
    if not plans:
        return
    count, banded_score = min(plans, key=str)
    if damaged := [name for name in names if not is_stratum_name(name)]:
        raise InputError(
            f"The sheet's strata are named like {quoted(stratum_name(0, count, banded_score))}, "
            f"but some rows have {listing(damaged)}. Put their stratum back, or remove those rows."
        )
    if len(plans) > 1:
        raise InputError(
            "These rows come from sheets with different strata. Evaluate each sheet by itself."
        )
    expected = (stratum_name(place, count, banded_score) for place in range(count))
    if deleted := [name for name in expected if name not in names]:
        raise InputError(
            f"The sheet has no row of the stratum {listing(deleted)}, so it no longer stands for "
            "all the cases. Put the deleted rows back. Their truth may stay empty."
        )
