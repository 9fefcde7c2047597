"""Align columns into rows: of equal length, in the same order, and with nothing missing."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any, Self, TypeAlias

import numpy as np

from fourfold._columns.column import Column, Origin, Subset, mask_or_none, squeezed
from fourfold._columns.labels import Label, Labels, check_labels, read_label, read_labels
from fourfold._columns.numbers import check_amounts, read_numbers
from fourfold._columns.roles import DESCRIBING, Role
from fourfold._columns.weights import Weights
from fourfold._kernels import Array
from fourfold._support.records import record
from fourfold._support.wording import check_choice, option, with_commands
from fourfold.errors import InputError

Outputs: TypeAlias = Sequence[tuple[Role, Column]]
"""Columns of predicted classes, of scores or of a confidence, each after its role."""


@dataclass(frozen=True)
class MissingCounts:
    """How many cases had a missing value and were dropped, and how many were counted as wrong."""

    dropped: int = 0
    counted_wrong: int = 0

    def __add__(self, other: Self) -> Self:
        return type(self)(self.dropped + other.dropped, self.counted_wrong + other.counted_wrong)


@record(kw_only=True)
class Columns:
    """The input columns of an evaluation by role, before they are checked against each other."""

    truth: Labels
    preds: tuple[Labels, ...] = ()
    scores: tuple[Column, ...] = ()
    confidence: tuple[Column, ...] = ()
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
    """The cross-validation fold, preceded by the repetition if there are several."""
    run: Labels | None = None
    model: Labels | None = None
    stratum: Labels | None = None
    stratum_size: Column | None = None

    def __iter__(self) -> Iterator[Column]:
        for role in ROW_ROLES:
            entry = getattr(self, role)
            if isinstance(entry, tuple):
                yield from entry
            elif entry is not None:
                yield entry

    @property
    def outputs(self) -> Outputs:
        """The columns that a model gave: its predicted classes, scores and confidence."""
        roles = (Role.PREDS, Role.SCORES, Role.CONFIDENCE)
        return [(role, column) for role in roles for column in getattr(self, role)]

    def roles(self) -> list[Role]:
        """The roles that have at least one column."""
        return [role for role in ROW_ROLES if getattr(self, role)]

    def map_columns(self, change: Callable[[Any], Any]) -> dict[str, Any]:
        """Apply `change` to every column, and return the results by the name of their field."""
        by_role: dict[str, Any] = {}
        for role in ROW_ROLES:
            entry = getattr(self, role)
            if isinstance(entry, tuple):
                by_role[role.value] = tuple(map(change, entry))
            elif entry is not None:
                by_role[role.value] = change(entry)
        return by_role


ROW_ROLES = tuple(Role(entry.name) for entry in fields(Columns))
"""The roles that checked rows can have. Each is the name of a field of `Columns`."""


@record(kw_only=True)
class Rows(Columns):
    """Checked and aligned columns, with their weights. Only `align` makes them.

    Only the columns that describe the cases have blanks, and the truth of a labelled sample.
    """

    weights: Weights
    given: int
    """How many rows there were before any was left out."""
    missing: MissingCounts = MissingCounts()
    origin: Origin = field(default_factory=Origin)
    kept: Array | None = None
    """Each row's position in the original input, for messages. None if no row was left out."""
    left_out: Labels | None = None
    """The ids of the rows that were left out, if there are ids."""
    given_runs: Labels | None = None
    """The run of each original row, by which a row's position within its run is found."""
    has_missing: Array | None = None
    """A mask of the original rows that were dropped for a missing value."""
    ignore: Label | None = None
    """A true label to leave out. Its rows may remain: a table's cells are cheaper to drop."""

    def take(self, rows: Array) -> Self:
        """The rows at the given positions."""
        kept = rows if self.kept is None else self.kept[rows]
        columns = self.map_columns(lambda column: column.take(rows))
        return replace(
            self, **columns, weights=self.weights.take(rows), kept=kept, missing=MissingCounts()
        )

    def without_ignored(self) -> Self:
        """The rows whose truth is not the ignored label."""
        if self.ignore is None:
            return self
        ignored = self.truth.equals(self.ignore)
        if not ignored.any():
            return self
        return self.take(np.flatnonzero(~ignored))

    def describe(self, mask: Array) -> tuple[int, str]:
        """The position of the first row in a mask, and a phrase that locates it in the input."""
        origin = self.origin if self.kept is None else Subset(self.origin, self.kept)
        _, phrase = origin.describe(mask)
        return int(np.argmax(mask)), phrase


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
    """Read array-likes of truth, predictions, scores and weights into checked, aligned rows."""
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
    allows_unlabelled: bool = False,
) -> Rows:
    """Check the columns against each other, and leave out the rows that do not count.

    `missing` and `ignore` are the user's options, and `origin` locates rows in messages.
    `aggregated` gives the weights of rows that a query has already grouped. Their weight and count
    columns then serve only for checking: each holds a value that is valid if the group's are.
    With `allows_unlabelled`, a row without a truth stays.
    """
    if not allows_unlabelled:
        check_choice("missing", missing, ("drop", "wrong"))
    if origin is None:
        origin = Origin()
    ignore = None if ignore is None else read_label(ignore, "ignore")
    check_aligned(list(columns))

    if missing == "wrong":
        columns = _with_zero_confidence_where_unanswered(columns)
    _check_ignorable(columns.truth, ignore)
    counted = _counted_rows(columns, ignore)
    for amounts in (columns.weight, columns.count, columns.cost_fp, columns.cost_fn):
        if amounts is not None:
            check_amounts(amounts, origin, counted, whole=amounts is columns.count)
    required = replace(columns, stratum=None)  # a blank is a stratum like any other
    if allows_unlabelled:
        required = _without_blanks_of_unlabelled(required)
    missing_counts, dropped = _find_missing(required, missing, origin, counted, aggregated)
    if dropped is not None:
        counted = ~dropped if counted is None else counted & ~dropped
    for labels in (columns.truth, *columns.preds):
        check_labels(labels, origin, counted)

    input_rows = len(columns.truth.data)
    given_runs = columns.run
    left_out = None
    kept = None
    if counted is not None:
        if columns.id is not None:
            left_out = columns.id.take(np.flatnonzero(~counted))
        kept = np.flatnonzero(counted)
        if not len(kept):
            if ignore is not None and columns.truth.equals(ignore).any():
                raise AllIgnoredError(missing_counts)
            raise InputError(_NOTHING_LEFT)
        columns = Columns(**columns.map_columns(lambda column: column.take(kept)))
        if aggregated is not None:
            aggregated = aggregated.take(kept)
    weights = _row_weights(columns) if aggregated is None else aggregated
    columns = replace(
        columns,
        preds=tuple(pred.with_missing_as_value() for pred in columns.preds),
        # Codes decide which groups a seed draws, so they must not vary.
        fold=tuple(column.in_fixed_order() for column in columns.fold),
        run=None if columns.run is None else columns.run.in_fixed_order(),
        group=None if columns.group is None else columns.group.in_fixed_order(),
        weight=None,
        count=None,
    )
    return Rows(
        **vars(columns),
        weights=weights,
        given=input_rows,
        left_out=left_out,
        given_runs=given_runs,
        missing=missing_counts,
        origin=origin,
        kept=kept,
        has_missing=dropped,
        ignore=ignore,
    )


def _without_blanks_of_unlabelled(columns: Columns) -> Columns:
    """The columns as if no unlabelled row lacked its truth or its id, which it does not need."""
    is_unlabelled = columns.truth.missing
    ids = columns.id
    if is_unlabelled is not None and ids is not None and ids.missing is not None:
        ids = replace(ids, missing=ids.missing & ~is_unlabelled)
    return replace(columns, truth=replace(columns.truth, missing=None), id=ids)


def _row_weights(columns: Columns) -> Weights:
    """The rows' weights, from the count and the weight column if there are any."""
    return Weights.of_rows(
        len(columns.truth.data),
        None if columns.count is None else columns.count.data,
        None if columns.weight is None else columns.weight.data,
    )


_NOTHING_LEFT = (
    "No rows are left: each is ignored, has a missing value, or has a weight or count of 0. "
    "Give at least one case."
)


class MissingValueError(InputError):
    """A column lacks values that no option provides for."""

    column: Column
    fault: str
    """The message's first sentence, which says where, without the remedy."""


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


def check_aligned(columns: Sequence[Column]) -> None:
    """Refuse columns that differ from the first in shape or pandas index, and empty columns."""
    _check_shapes(columns)
    _check_indexes(columns)


def _check_shapes(columns: Sequence[Column]) -> None:
    """Refuse empty columns, and those whose shape differs from the first's beyond axes of 1."""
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
    """Refuse pandas columns whose indexes differ, since their rows may not be the same cases."""
    indexed = [column for column in columns if column.index is not None]
    for column in indexed[1:]:
        first = indexed[0]
        if not first.index.equals(column.index):
            pairs = zip(first.index, column.index, strict=True)
            differs = np.array([str(one) != str(other) for one, other in pairs])
            if not differs.any():  # the indexes print alike, so they differ in type throughout
                differs = ~differs
            _, rows = Origin().describe(differs)
            raise InputError(
                f"The pandas indexes of {first.name} and {column.name} differ in {rows}. "
                "Line them up with .reindex(), or pair rows by position with .to_numpy()."
            )


def _check_ignorable(truth: Labels, ignore: Label | None) -> None:
    """Refuse an `ignore=` of the wrong type, such as "255" among numbers, which matches nothing."""
    if ignore is None:
        return
    values = truth.values or (0,)  # without values, the labels are integers
    truth_kinds = {_text_or_numbers(value) for value in values if value is not None}
    if truth_kinds and _text_or_numbers(ignore) not in truth_kinds:
        raise InputError(
            f"{option('ignore', ignore)} cannot match, since {truth.name} holds "
            f"{truth_kinds.pop()}. Give it in the same type."
        )


def _text_or_numbers(value: object) -> str:
    """The word that a message uses for a label's type: "text" or "numbers"."""
    return "text" if isinstance(value, str) else "numbers"


def _with_zero_confidence_where_unanswered(columns: Columns) -> Columns:
    """The columns with a confidence of 0 in rows that lack both a prediction and a confidence."""
    if len(columns.confidence) != len(columns.preds):
        return columns
    confidences = []
    for confidence, pred in zip(columns.confidence, columns.preds, strict=True):
        if confidence.missing is None or pred.missing is None:
            confidences.append(confidence)
            continue
        data = np.where(confidence.missing & pred.missing, 0, confidence.data)
        missing = mask_or_none(confidence.missing & ~pred.missing)
        confidences.append(replace(confidence, data=data, missing=missing))
    return replace(columns, confidence=tuple(confidences))


def _counted_rows(columns: Columns, ignore: Label | None) -> Array | None:
    """A mask of the rows that count, or None if all do.

    A row does not count if its weight or count is 0, or if its truth is the ignored label. With
    only two integer columns the ignored rows stay, since the table's cells are cheaper to drop.
    """
    excluded = []
    for amounts in (columns.weight, columns.count):
        if amounts is None or amounts.data.min() > 0:
            continue
        is_zero = amounts.data == 0
        if amounts.missing is not None:
            is_zero &= ~amounts.missing
        excluded.append(is_zero)
    if ignore is not None and not _is_only_two_integer_columns(columns):
        excluded.append(columns.truth.equals(ignore))
    is_excluded = mask_or_none(*excluded)
    return None if is_excluded is None else ~is_excluded


def _is_only_two_integer_columns(columns: Columns) -> bool:
    """Whether there is just a truth and a prediction, both integers with none missing."""
    all_columns = list(columns)
    return len(all_columns) == 2 and all(
        isinstance(column, Labels) and column.values is None and column.missing is None
        for column in all_columns
    )


def _find_missing(
    columns: Columns,
    missing: str | None,
    origin: Origin,
    counted: Array | None,
    aggregated: Weights | None,
) -> tuple[MissingCounts, Array | None]:
    """Count the cases with a missing value, and give a mask of the rows to drop, or None.

    `missing` is the user's option, and a missing value that it does not provide for is refused.
    Only the rows in the mask `counted` are looked at.
    """
    may_be_blank = {id(column) for role in DESCRIBING for column in getattr(columns, role)}
    masks = []
    for column in columns:
        if column.missing is None or id(column) in may_be_blank:
            continue
        mask = column.missing if counted is None else column.missing & counted
        is_pred = any(column is pred for pred in columns.preds)
        is_allowed = missing == "drop" or (missing == "wrong" and is_pred)
        if mask.any() and not is_allowed:
            is_cost = column is columns.cost_fp or column is columns.cost_fn
            raise _missing_value_error(column, mask, origin, is_pred=is_pred, is_cost=is_cost)
        masks.append(mask)
    has_missing = mask_or_none(*masks)
    if has_missing is None:
        return MissingCounts(), None
    cases = _count_cases(has_missing, columns.count, aggregated)
    if missing == "drop":
        return MissingCounts(dropped=cases), has_missing
    return MissingCounts(counted_wrong=cases), None


def _missing_value_error(
    column: Column, mask: Array, origin: Origin, *, is_pred: bool, is_cost: bool
) -> InputError:
    """The error for a column that has no value in the rows of `mask`, with the fitting remedies."""
    remedy = f"{option('missing', 'drop')} to leave such rows out"
    choices = ["drop"]
    if mask.all():
        remedy = "another column, since this one is entirely empty"
        choices = []
    elif is_cost:
        remedy = f"0 where the cost does not apply, or {remedy}"
    elif is_pred:
        remedy += f", or {option('missing', 'wrong')} to count them as wrong"
        choices.append("wrong")
    _, rows = origin.describe(mask)
    fault = f"{column.name} has no value in {rows}."
    answers = ({"missing": choice} for choice in choices)
    error = with_commands(MissingValueError(f"{fault} Use {remedy}."), *answers)
    error.column = column
    error.fault = fault
    return error


def _count_cases(mask: Array, count: Column | None, aggregated: Weights | None) -> int:
    """How many cases the rows in a mask stand for. A row whose count is missing is one case."""
    if aggregated is not None:
        return int(aggregated.counts[mask].sum())
    if count is None:
        return int(np.count_nonzero(mask))
    is_unknown = False if count.missing is None else count.missing[mask]
    return int(np.where(is_unknown, 1, count.data[mask]).sum())
