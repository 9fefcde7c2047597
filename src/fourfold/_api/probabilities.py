"""Match one score a class to the classes."""

from dataclasses import replace
from typing import Any

import numpy as np

from fourfold._analysis.cases import groups_in, places_in
from fourfold._analysis.class_scores import ClassScores
from fourfold._analysis.influence import Sample
from fourfold._api.tabulate import in_file_spelling
from fourfold._columns.classes import Classes
from fourfold._columns.labels import Labels
from fourfold._columns.rows import Rows
from fourfold._columns.settling import settle_classes
from fourfold._kernels import Array
from fourfold._sources.class_columns import classes_named
from fourfold._sources.source import Reading, Request
from fourfold._tables.cells import positions
from fourfold._wording import Finding, listing, option, plural
from fourfold.errors import InputError

_ONE_OF_TWO = Finding(
    "second_score_not_used",
    "Only the positive class's column is used as the score, but the two columns do not add up to "
    "a constant. If they are logits, give their difference instead.",
)
_LOGITS = Finding(
    "scores_not_normalized",
    "Each class's areas rank its own column from row to row, but the rows do not add up to a "
    "constant. If the scores are logits, give their softmax instead.",
)


def resolve_class_scores(
    reading: Reading, request: Request
) -> tuple[Reading, Request, ClassScores | None]:
    """The same with at most one score left among the rows.

    Of two classes with a positive one, that class's column is the score. Otherwise the scores are
    set apart, and their highest is the prediction unless there is one.
    """
    rows = reading.rows
    if len(rows.scores) < 2 and not (rows.scores and rows.scores[0].data.ndim == 2):
        return reading, request, None
    if request.lower_is_positive:
        raise InputError(
            f"{option('lower_is_positive', True)} is for one score, and there is one for each "
            "class. Leave it out."
        )
    is_table = len(rows.scores) == 1
    scores = rows.scores[0].data if is_table else np.stack([c.data for c in rows.scores], axis=1)
    names = rows.scores[0].headers if is_table else reading.names.get("scores") or None
    labels, pos_label = in_file_spelling(reading, request)
    classes, of_columns = _classes(reading, scores.shape[1], names, labels, pos_label)
    others = [label for label in of_columns if label not in classes.position]

    with np.errstate(invalid="ignore"):  # infinite scores have no sum
        is_uneven = not np.ptp(scores.sum(axis=1, dtype=np.float64)) <= 0.02 + 1e-4 * len(scores[0])

    if classes.positive is not None and not others:
        if is_uneven:
            reading = reading.noting(_ONE_OF_TWO)
        place = of_columns.index(classes.positive)
        score = replace(rows.scores[0], data=np.ascontiguousarray(scores[:, place]), headers=None)
        used = reading.names | {"scores": [] if names is None or is_table else [names[place]]}
        rows = replace(rows, scores=(score if is_table else rows.scores[place],))
        return (
            replace(reading, rows=rows, names=used),
            replace(request, pos_label=classes.positive),
            None,
        )

    if is_uneven and not (scores.min() >= 0 and scores.max() <= 1):
        reading = reading.noting(_LOGITS)
    sample = Sample(rows.mass, groups_in(rows))
    order = [*classes.labels, *others]
    columns = positions(of_columns, {label: place for place, label in enumerate(order)})
    found = ClassScores(classes, scores, columns, places_in(rows.truth, classes), sample)
    highest = Labels(name="The highest score", data=found.pred, values=order)
    rows = replace(rows, scores=(), preds=rows.preds or (highest,), classes=classes)
    return replace(reading, rows=rows), request, found


def _classes(
    reading: Reading, width: int, names: list[str] | None, labels: Any, pos_label: Any
) -> tuple[Classes, list[Any]]:
    """The classes, and that of each column: by name, or by position for a plain array."""
    rows: Rows = reading.rows
    seen = rows.truth.distinct()
    is_truth = isinstance(labels, str) and labels == "truth"
    given = settle_classes(rows, seen, [], None if is_truth else labels, None)
    if names is not None:
        known = [*given.labels, *[rows.ignore] * (rows.ignore is not None)]
        of_columns = classes_named(names, known, reading.as_label)
        _check_names(names, of_columns, given, rows.ignore)
    elif len(given.labels) == width:
        of_columns = list(given.labels)
    else:  # the ignored label may have a column too
        with_ignored = {*given.labels, rows.ignore} - {None}
        of_columns = list(labels) if given.declared else sorted(with_ignored)
    if len(of_columns) != width:
        raise InputError(
            f"y_score has {plural(width, 'column')}, but there are {len(given.labels):,} classes: "
            f"{listing(given.labels)}. List the class of each column in {option('labels')}."
        )
    order = (
        given.labels if given.declared or is_truth else [c for c in of_columns if c != rows.ignore]
    )
    return Classes.of(order, declared=given.declared, positive=pos_label), of_columns


def _check_names(names: list[str], of_columns: list[Any], given: Classes, ignore: Any) -> None:
    kind = str if isinstance(given.labels[0], str) else int
    lacking = [label for label in given.known if label not in set(of_columns)]
    unfit = [
        name
        for name, label in zip(names, of_columns, strict=True)
        if not isinstance(label, kind) or (given.declared and label not in (*given.labels, ignore))
    ]
    if lacking:
        fault = f"none is for {listing(lacking)}"
    elif unfit or len(set(of_columns)) < len(names):
        fault = f"{listing(unfit)} fits no class" if unfit else "two are for the same class"
    else:
        return
    raise InputError(
        f"The score columns {listing(names)} do not match the classes: {fault}. Name each after "
        "its class, as in prob_cat. For two models' scores, use fourfold compare."
    )


def confidence_in(found: ClassScores | None, rows: Rows, pred: Array) -> Array | None:
    """The probability that each row's predicted class was given, if it is known."""
    if rows.confidence is not None:
        return rows.confidence.data
    is_highest = found is not None and rows.preds[0].data is found.pred
    if (
        found is None
        or found.why_not_probabilities
        or (pred.max() >= len(found.classes.labels) and not is_highest)
    ):
        return None
    return found.of_class(found.pred if is_highest else pred)
