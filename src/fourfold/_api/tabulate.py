"""From rows to their tables, settling the classes on the way."""

from collections.abc import Iterable
from typing import Any

from fourfold._sources.headers import class_named_by
from fourfold._sources.source import Reading
from fourfold._tables.cells import settle_classes
from fourfold._tables.matrix import ConfusionMatrix
from fourfold._tables.sweep import Sweep, binary_classes
from fourfold.errors import InputError, option


def tabulate(
    reading: Reading, labels: Any, pos_label: Any, *, lower_is_positive: bool
) -> tuple[ConfusionMatrix | None, Sweep | None]:
    """The matrix of the predictions and the sweep of the scores, each if there are any."""
    rows = reading.rows
    if pos_label is not None:
        pos_label = reading.as_label(pos_label)
    if isinstance(labels, Iterable) and not isinstance(labels, str | set | frozenset):
        labels = [reading.as_label(label) for label in labels]

    sweep = None
    if rows.scores:
        if pos_label is None and (names := reading.names.get("scores")):
            seen = rows.truth.distinct()
            pos_label = class_named_by(names[0], seen) if len(seen) <= 2 else None
        classes = binary_classes(rows, pos_label)
        if labels is not None:
            classes = settle_classes(rows, list(classes.known), [], labels, classes.positive)
        sweep = Sweep._from_rows(rows, classes, lower_is_positive=lower_is_positive)
        pos_label = classes.positive
    elif lower_is_positive:
        raise InputError(
            f"{option('lower_is_positive', True)} is about scores, and there are only predicted "
            f"classes. Give the scores with {option('y_score')}."
        )
    if not rows.preds:
        return None, sweep
    return ConfusionMatrix._from_rows(rows, labels=labels, pos_label=pos_label), sweep
