"""From rows to their tables, settling the classes on the way."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from fourfold._columns.rows import Rows
from fourfold._columns.settling import binary_classes, settle_classes
from fourfold._sources.class_columns import class_named_by
from fourfold._sources.source import Reading, Request
from fourfold._tables.matrix import ConfusionMatrix
from fourfold._tables.sweep import Sweep
from fourfold._wording import option, quoted
from fourfold.errors import InputError

_FEWEST_IDS = 50


def tabulate(reading: Reading, request: Request) -> tuple[ConfusionMatrix | None, Sweep | None]:
    """The matrix of the predictions and the sweep of the scores, each if there are any."""
    try:
        return _tabulate(reading, request)
    except InputError as error:
        # A stray third class is often another spelling, for which a note has the remedy.
        hints = [message for code, message in reading.notes if code.startswith(("labels_", "na_"))]
        raise InputError(" ".join([str(error), *hints])) from None


def in_file_spelling(reading: Reading, request: Request) -> tuple[Any, Any]:
    """The labels and the positive class that were given, read as the rows' labels were."""
    labels, pos_label = request.labels, request.pos_label
    if isinstance(labels, Iterable) and not isinstance(labels, str | set | frozenset):
        labels = [reading.as_label(label) for label in labels]
    return labels, None if pos_label is None else reading.as_label(pos_label)


def _tabulate(reading: Reading, request: Request) -> tuple[ConfusionMatrix | None, Sweep | None]:
    rows, (labels, pos_label) = reading.rows, in_file_spelling(reading, request)
    sweep = None
    if rows.scores:
        classes = binary_classes(rows, _positive_of_score(reading, pos_label, request))
        if isinstance(labels, list) and len(set(labels) - {rows.ignore}) > 2:
            raise InputError(
                f"One score separates two classes, but {option('labels')} lists {len(labels):,}. "
                "List those two, or give a score for each class."
            )
        if labels is not None:
            classes = settle_classes(rows, list(classes.known), [], labels, classes.positive)
        sweep = Sweep._from_rows(
            rows, classes, lower_is_positive=request.lower_is_positive, binned=reading.binned
        )
        pos_label = classes.positive
    elif request.lower_is_positive:
        raise InputError(
            f"{option('lower_is_positive', True)} is about scores, and there are only predicted "
            f"classes. Give the scores with {option('y_score')}."
        )
    if not rows.preds:
        return None, sweep
    matrix = ConfusionMatrix._from_rows(rows, labels=labels, pos_label=pos_label)
    if reading.names:
        _refuse_ids(matrix, rows)
    return matrix, sweep


def _positive_of_score(reading: Reading, pos_label: Any, request: Request) -> Any:
    """The positive class as given, or else the one that the score's column is named after."""
    names = reading.names.get("scores") or reading.rows.scores[0].headers
    name = names[0] if names and names[0] != "0" else None  # as pandas calls a nameless column
    seen = reading.rows.truth.distinct() if name else []
    named = class_named_by(name, seen) if name and len(seen) <= 2 else None
    if (
        isinstance(named, str)
        and pos_label in seen
        and pos_label != named
        and not request.lower_is_positive
    ):
        raise InputError(
            f"{reading.rows.scores[0].name} is the score of {quoted(named)}, but the positive "
            f"class is {quoted(pos_label)}. Use that class's score, or "
            f"{option('lower_is_positive', True)}."
        )
    return named if pos_label is None else pos_label


def _refuse_ids(matrix: ConfusionMatrix, rows: Rows) -> None:
    """A column in which hardly a value repeats, or occurs in the other column, holds no classes."""
    c = matrix._grid.by_class
    is_true, is_predicted = c.tp + c.fn > 0, c.tp + c.fp > 0
    cases, shared = matrix._mass.total_cases, np.count_nonzero(is_true & is_predicted)
    for column, occurs in ((rows.truth, is_true), (rows.preds[0], is_predicted)):
        distinct = np.count_nonzero(occurs)
        if distinct >= max(_FEWEST_IDS, 0.95 * cases) and 4 * shared < distinct:
            raise InputError(
                f"{column.name} has {distinct:,} different values in {cases:,} rows, so it looks "
                f"like ids or scores, not classes. Name the classes with {option('y_true')} and "
                f"{option('y_pred')}, or scores with {option('y_score')}."
            )
