"""Match one score a class to the classes."""

from dataclasses import replace
from typing import Any

import numpy as np

from fourfold._analysis.cases import distinct_codes, places_in
from fourfold._analysis.class_scores import ClassScores
from fourfold._analysis.influence import Sample
from fourfold._api.tabulate import in_file_spelling
from fourfold._columns.classes import Classes
from fourfold._columns.labels import Labels
from fourfold._columns.rows import Rows
from fourfold._kernels import Array
from fourfold._sources.class_columns import classes_named
from fourfold._sources.source import Reading, Request
from fourfold._tables.cells import positions, settle_classes
from fourfold.errors import InputError, listing, option, plural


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

    if classes.positive is not None:
        place = of_columns.index(classes.positive)
        score = replace(rows.scores[0], data=np.ascontiguousarray(scores[:, place]), headers=None)
        used = reading.names | {"scores": [] if names is None or is_table else [names[place]]}
        rows = replace(rows, scores=(score if is_table else rows.scores[place],))
        return (
            replace(reading, rows=rows, names=used),
            replace(request, pos_label=classes.positive),
            None,
        )

    group = None if rows.group is None else distinct_codes(rows.group)[0]
    columns = positions(of_columns, classes.position)
    found = ClassScores(
        classes, scores, columns, places_in(rows.truth, classes), Sample(rows.mass, group)
    )
    highest = Labels(name="The highest score", data=found.pred, values=list(classes.labels))
    rows = replace(rows, scores=(), preds=rows.preds or (highest,), classes=classes)
    return replace(reading, rows=rows), request, found


def _classes(
    reading: Reading, width: int, names: list[str] | None, labels: Any, pos_label: Any
) -> tuple[Classes, list[Any]]:
    """The classes, and that of each column: by name, or by position for a plain array."""
    rows: Rows = reading.rows
    seen = rows.truth.distinct()
    given = settle_classes(rows, seen, [], None if labels == "truth" else labels, None)
    if names is None:
        if len(given.labels) != width:
            raise InputError(
                f"y_score has {plural(width, 'column')}, but there are {len(given.labels):,} "
                f"classes: {listing(given.labels)}. List the class of each column in "
                f"{option('labels')}."
            )
        of_columns = list(given.labels)
    else:
        of_columns = classes_named(names, given.labels, reading.as_label)
        _check_names(names, of_columns, given)
    order = given.labels if given.declared else of_columns
    return Classes.of(order, declared=given.declared, positive=pos_label), of_columns


def _check_names(names: list[str], of_columns: list[Any], given: Classes) -> None:
    kind = str if isinstance(given.labels[0], str) else int
    lacking = [label for label in given.known if label not in set(of_columns)]
    unfit = [
        name
        for name, label in zip(names, of_columns, strict=True)
        if not isinstance(label, kind) or (given.declared and label not in given.position)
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
    if found is None or found.why_not_probabilities or pred.max() >= len(found.classes.labels):
        return None
    return found.of_class(pred)
