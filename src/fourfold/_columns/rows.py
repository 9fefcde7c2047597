"""Columns become rows: of equal length, in the same order, and with nothing missing."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any, Self

import numpy as np

from fourfold._columns.column import Column, Origin, Subset, mask_or_none, squeezed
from fourfold._columns.labels import Label, Labels, check_labels, read_label, read_labels
from fourfold._columns.numbers import check_amounts, read_numbers
from fourfold._columns.weights import Weights
from fourfold._kernels import Array
from fourfold._support.records import record
from fourfold._support.wording import check_choice, option, question
from fourfold.errors import InputError


@dataclass(frozen=True)
class MissingCounts:
    """How many cases had a missing value, by what was done about it."""

    dropped: int = 0
    counted_wrong: int = 0

    def __add__(self, other: Self) -> Self:
        return type(self)(self.dropped + other.dropped, self.counted_wrong + other.counted_wrong)


@record(kw_only=True)
class Columns:
    """The columns of an evaluation, by their role."""

    truth: Labels
    preds: tuple[Labels, ...] = ()
    scores: tuple[Column, ...] = ()
    confidence: Column | None = None
    weight: Column | None = None
    count: Column | None = None
    cost_fp: Column | None = None
    cost_fn: Column | None = None
    by: tuple[Labels, ...] = ()
    by_dates: tuple[Labels, ...] = ()
    by_numbers: tuple[Column, ...] = ()
    searched: tuple[Labels, ...] = ()
    searched_numbers: tuple[Column, ...] = ()
    show: tuple[Labels, ...] = ()
    group: Labels | None = None
    id: Labels | None = None
    fold: tuple[Labels, ...] = ()
    """The fold, perhaps after the repetition that it is in."""
    model: Labels | None = None

    def __iter__(self) -> Iterator[Column]:
        for role in _ROLES:
            held = getattr(self, role)
            if held is not None:
                yield from held if isinstance(held, tuple) else (held,)

    def roles(self) -> list[str]:
        """The roles that have a column."""
        return [role for role in _ROLES if getattr(self, role)]

    def changed(self, change: Callable[[Any], Any]) -> dict[str, Any]:
        """Every column after a change, by role."""
        return {
            role: tuple(map(change, held)) if isinstance(held, tuple) else change(held)
            for role in _ROLES
            if (held := getattr(self, role)) is not None
        }


_ROLES = tuple(role.name for role in fields(Columns))
SLICING = ("by", "by_dates", "by_numbers")
"""The roles of the columns of `by=`: whole, cut into periods, and cut into ranges."""
SEARCHED = ("searched", "searched_numbers")
DESCRIBING = (*SLICING, *SEARCHED, "show")
"""The roles that only describe the cases, and so may be blank."""


@record(kw_only=True)
class Rows(Columns):
    """Checked columns. Only `align` makes them."""

    weights: Weights
    given: int
    """How many rows there were before any was left out."""
    missing: MissingCounts = MissingCounts()
    origin: Origin = field(default_factory=Origin)
    kept: Array | None = None
    """Which of the original rows these are, for messages; None when all."""
    left_out: Labels | None = None
    """The ids of the rows that were left out, if there are ids."""
    has_missing: Array | None = None
    """Which of the original rows were dropped for a missing value."""
    ignore: Label | None = None
    """A true label to leave out. Its rows may remain, since cells are cheaper to drop."""

    def take(self, rows: Array) -> Self:
        """The rows at some positions."""
        kept = rows if self.kept is None else self.kept[rows]
        columns = self.changed(lambda column: column.take(rows))
        return replace(
            self, **columns, weights=self.weights.take(rows), kept=kept, missing=MissingCounts()
        )

    def without_ignored(self) -> Self:
        """The rows with none of the ignored label left among them."""
        if self.ignore is None or not (ignored := self.truth.equals(self.ignore)).any():
            return self
        return self.take(np.flatnonzero(~ignored))

    def describe(self, mask: Array) -> tuple[int, str]:
        """The first of the marked rows, and a phrase that points at it in the user's input."""
        origin = self.origin if self.kept is None else Subset(self.origin, self.kept)
        return int(np.argmax(mask)), origin.describe(mask)[1]


def read_rows(
    y_true: Any,
    *,
    y_pred: Any = None,
    y_score: Any = None,
    sample_weight: Any = None,
    count: Any = None,
    missing: str | None = None,
    ignore: Any = None,
) -> Rows:
    """Rows from array-likes."""
    columns = Columns(
        truth=read_labels(y_true, "y_true"),
        preds=() if y_pred is None else (read_labels(y_pred, "y_pred"),),
        scores=() if y_score is None else (read_numbers(y_score, "y_score"),),
        weight=None if sample_weight is None else read_numbers(sample_weight, "sample_weight"),
        count=None if count is None else read_numbers(count, "count"),
    )
    return align(columns, missing=missing, ignore=ignore)


def align(
    columns: Columns,
    *,
    missing: str | None,
    ignore: Any = None,
    origin: Origin | None = None,
    aggregated: Weights | None = None,
) -> Rows:
    """Check the columns against each other, and leave out the rows that do not count.

    `aggregated` is the weights of rows that a query has already grouped. Their weight and count
    columns then hold only a value that is as fit or unfit as those in the group.
    """
    check_choice("missing", missing, ("drop", "wrong"))
    origin = origin or Origin()
    ignore = None if ignore is None else read_label(ignore, "ignore")
    check_in_line(list(columns))

    if missing == "wrong":
        columns = _unsure_where_unanswered(columns)
    _check_ignorable(columns.truth, ignore)
    counted = _counted(columns, ignore)
    for amounts in (columns.weight, columns.count, columns.cost_fp, columns.cost_fn):
        if amounts is not None:
            check_amounts(amounts, origin, counted, whole=amounts is columns.count)
    missing_counts, dropped = _find_missing(columns, missing, origin, counted, aggregated)
    if dropped is not None:
        counted = ~dropped if counted is None else counted & ~dropped
    for labels in (columns.truth, *columns.preds):
        check_labels(labels, origin, counted)

    given = len(columns.truth.data)
    left_out = (
        None if columns.id is None or counted is None else columns.id.take(np.flatnonzero(~counted))
    )
    kept = None if counted is None else np.flatnonzero(counted)
    if kept is not None:
        if not len(kept):
            is_ignored = ignore is not None and columns.truth.equals(ignore).any()
            raise AllIgnoredError(missing_counts) if is_ignored else InputError(_NOTHING_LEFT)
        columns = Columns(**columns.changed(lambda column: column.take(kept)))
        aggregated = aggregated and aggregated.take(kept)
    weights = aggregated or Weights.of_rows(
        len(columns.truth.data),
        None if columns.count is None else columns.count.data,
        None if columns.weight is None else columns.weight.data,
    )
    roles: dict[str, Any] = vars(columns) | {
        "preds": tuple(pred.with_missing_as_value() for pred in columns.preds),
        # Codes decide which groups a seed draws, so they must not vary.
        "fold": tuple(column.in_fixed_order() for column in columns.fold),
        "group": None if columns.group is None else columns.group.in_fixed_order(),
        "weight": None,
        "count": None,
    }
    return Rows(
        **roles,
        weights=weights,
        given=given,
        left_out=left_out,
        missing=missing_counts,
        origin=origin,
        kept=kept,
        has_missing=dropped,
        ignore=ignore,
    )


_NOTHING_LEFT = (
    "No rows are left: each is ignored, has a missing value, or has a weight or count of 0. "
    "Give at least one case."
)


class AllIgnoredError(InputError):
    """Every row that counts is ignored. A report cannot be made, but a batch just adds nothing."""

    def __init__(self, missing: MissingCounts) -> None:
        super().__init__(_NOTHING_LEFT)
        self.missing = missing

    def __reduce__(self) -> tuple[type[Self], tuple[MissingCounts]]:
        return type(self), (self.missing,)


_SHAPE_HINTS = {
    "y_pred": " Scores for each class go to evaluate as y_score=.",
    "y_score": " Scores for each class go to evaluate, with the classes along the last axis.",
    "by": " Several columns go in a dict, by their names.",
}


def check_in_line(columns: Sequence[Column]) -> None:
    """Refuse columns whose rows are not those of the first."""
    _check_shapes(columns)
    _check_indexes(columns)


def _check_shapes(columns: Sequence[Column]) -> None:
    truth = columns[0]
    for column in columns:
        if column.shape == truth.shape or squeezed(column.shape) == squeezed(truth.shape):
            continue
        if max(len(squeezed(column.shape)), len(squeezed(truth.shape))) > 1:
            raise InputError(
                f"{truth.name} has shape {truth.shape} but {column.name} has {column.shape}. "
                f"Give one value for each case in both.{_SHAPE_HINTS.get(column.name, '')}"
            )
        raise InputError(
            f"{truth.name} has {len(truth.data):,} rows but {column.name} has "
            f"{len(column.data):,}. Give one value for each case in both."
        )
    if not len(truth.data):
        raise InputError(f"{truth.name} is empty. Give at least one case.")


def _check_indexes(columns: Sequence[Column]) -> None:
    indexed = [column for column in columns if column.index is not None]
    for column in indexed[1:]:
        first = indexed[0]
        if not first.index.equals(column.index):
            pairs = zip(first.index, column.index, strict=True)
            differs = np.array([str(one) != str(other) for one, other in pairs])
            rows = Origin().describe(differs if differs.any() else ~differs)[1]
            raise InputError(
                f"The pandas indexes of {first.name} and {column.name} differ in {rows}. "
                "Line them up with .reindex(), or pair rows by position with .to_numpy()."
            )


def _check_ignorable(truth: Labels, ignore: Label | None) -> None:
    """Refuse "255" among numbers, or 255 among text, which would silently match nothing."""
    if ignore is None:
        return
    is_text = {isinstance(value, str) for value in truth.values or (0,) if value is not None}
    if is_text == {not isinstance(ignore, str)}:
        raise InputError(
            f"{option('ignore', ignore)} cannot match, since {truth.name} holds "
            f"{'text' if True in is_text else 'numbers'}. Give it in the same type."
        )


def _unsure_where_unanswered(columns: Columns) -> Columns:
    """A missing prediction has no confidence either, which then counts as 0."""
    sure, unanswered = columns.confidence, columns.preds[0].missing if columns.preds else None
    if sure is None or sure.missing is None or unanswered is None:
        return columns
    data = np.where(sure.missing & unanswered, 0, sure.data)
    missing = mask_or_none(sure.missing & ~unanswered)
    return replace(columns, confidence=replace(sure, data=data, missing=missing))


def _counted(columns: Columns, ignore: Label | None) -> Array | None:
    """The rows that are not as if absent, or None for all."""
    absent = [
        amounts.data == 0 if amounts.missing is None else (amounts.data == 0) & ~amounts.missing
        for amounts in (columns.weight, columns.count)
        if amounts is not None and not amounts.data.min() > 0
    ]
    if ignore is not None and not _only_whole_pairs(columns):
        absent.append(columns.truth.equals(ignore))
    union = mask_or_none(*absent)
    return None if union is None else ~union


def _only_whole_pairs(columns: Columns) -> bool:
    """Whether there is just a truth and a prediction, both integers with none missing."""
    plain = [isinstance(c, Labels) and c.values is None and c.missing is None for c in columns]
    return plain == [True, True]


def _find_missing(
    columns: Columns,
    missing: str | None,
    origin: Origin,
    counted: Array | None,
    aggregated: Weights | None,
) -> tuple[MissingCounts, Array | None]:
    """How many cases have a missing value, and which rows to drop for it."""
    holes, may_be_blank = [], {id(c) for role in DESCRIBING for c in getattr(columns, role)}
    for column in columns:
        if column.missing is None or id(column) in may_be_blank:
            continue
        mask = column.missing if counted is None else column.missing & counted
        is_pred = any(column is pred for pred in columns.preds)
        if mask.any() and missing != "drop" and not (is_pred and missing == "wrong"):
            remedy, choices = f"{option('missing', 'drop')} to leave such rows out", ["drop"]
            if mask.all():
                remedy, choices = "another column, since this one is entirely empty", []
            elif column is columns.cost_fp or column is columns.cost_fn:
                remedy = f"0 where the cost does not apply, or {remedy}"
            elif is_pred:
                remedy += f", or {option('missing', 'wrong')} to count them as wrong"
                choices.append("wrong")
            raise question(
                f"{column.name} has no value in {origin.describe(mask)[1]}. Use {remedy}.",
                *({"missing": choice} for choice in choices),
            )
        holes.append(mask)
    union = mask_or_none(*holes)
    if union is None:
        return MissingCounts(), None
    if aggregated is not None:
        cases = int(aggregated.counts[union].sum())
    elif columns.count is not None:
        unknown = False if columns.count.missing is None else columns.count.missing[union]
        cases = int(np.where(unknown, 1, columns.count.data[union]).sum())
    else:
        cases = int(np.count_nonzero(union))
    return (
        (MissingCounts(dropped=cases), union)
        if missing == "drop"
        else (MissingCounts(counted_wrong=cases), None)
    )
