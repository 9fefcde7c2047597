"""Multilabel input as aligned rows, with its labels in one order."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fourfold._columns.align import align
from fourfold._columns.classes import Classes, read_declared
from fourfold._columns.column import Column
from fourfold._columns.label_sets import LabelScores, LabelSets, read_label_scores, read_label_sets
from fourfold._columns.labels import Label, Labels
from fourfold._columns.rows import Rows
from fourfold._kernels import Array
from fourfold._kernels.sums import rows_by_code
from fourfold._sources.class_columns import classes_named
from fourfold._sources.source import ARGUMENTS, Request, Roles, assemble, is_names, read_column
from fourfold._tables.cells import positions
from fourfold._wording import listing, plural, quoted
from fourfold.errors import InputError

_TABLES = ("truth", "preds", "scores")
ROLES = {*_TABLES, "weight", "count", "group"}


@dataclass(frozen=True)
class LabelledRows:
    """The labels that are there and those predicted, each as `row * len(labels) + label`."""

    rows: Rows
    labels: tuple[Label, ...]
    true: Array
    pred: Array | None
    scores: list[Array] | None
    """Each label's scores."""

    def positives(self) -> list[Array]:
        """Each label's rows."""
        rows, labels = np.divmod(self.true, len(self.labels))
        return [rows[places] for places in rows_by_code(labels, len(self.labels))]


def read_multilabel(roles: Roles, data: Any, request: Request) -> LabelledRows:
    """The rows of matrices or label sets, given as they are or by their names in a dataframe."""
    given = {role: _looked_up(column, data) for role, (column,) in roles.items()}
    truth = read_label_sets(given["truth"], "y_true")
    pred = read_label_sets(given["preds"], "y_pred") if "preds" in given else None
    scores = read_label_scores(given["scores"], "y_score") if "scores" in given else None
    rows = _aligned(given, request, truth, pred, scores)
    labels = _labels(request.labels, truth, pred, scores)
    true, columns = _keys(truth, labels, rows), None
    predicted = None if pred is None else _keys(pred, labels, rows)
    if scores is not None:
        scores = replace(scores, data=rows.truth.data)
        columns = [scores.column(place) for place in np.argsort(_places(scores, labels))]
    return LabelledRows(rows, labels, true, predicted, columns)


def _looked_up(column: Any, data: Any) -> Any:
    if data is None or not (isinstance(column, str) or is_names(column)):
        return column
    try:
        return data[column]
    except (LookupError, TypeError):
        raise InputError(
            f"The data has no column {quoted(column)}. With multilabel=True, data= is a dataframe "
            "in memory."
        ) from None


def _aligned(
    given: dict[str, Any], request: Request, *tables: LabelSets | LabelScores | None
) -> Rows:
    """The rows that count, by the same rules as anywhere. Their truth holds their numbers."""
    read: dict[str, list[Column]] = {
        role: [Labels(name=t.name, data=t.data, missing=t.missing, shape=t.shape, index=t.index)]
        for role, t in zip(_TABLES, tables, strict=True)
        if t is not None
    }
    others = {
        r: [read_column(r, given[r], ARGUMENTS.get(r, r))] for r in given.keys() - read.keys()
    }
    if request.missing == "wrong":
        raise InputError("With multilabel=True no prediction is invalid. Use missing='drop'.")
    return align(assemble(read | others), missing=request.missing)


def _labels(
    declared: Any, truth: LabelSets, *outputs: LabelSets | LabelScores | None
) -> tuple[Label, ...]:
    if isinstance(declared, str):
        raise InputError("With multilabel=True, labels= is a list of all the labels.")
    if declared is not None:
        named = truth.labels if truth.is_matrix else None
        if (
            named
            and named != list(declared)
            and any(t is not None and t.labels is None for t in outputs)
        ):
            raise InputError(
                "labels= has another order than the columns of y_true, so those of a plain array "
                "could follow either. Name its columns, or leave labels= out."
            )
        return Classes.of(read_declared(declared), declared=True).labels
    tables = [table for table in (truth, *outputs) if table is not None]
    if truth.is_matrix:
        named = next(
            (t.labels for t in tables if t.labels is not None and t.is_matrix),
            None,
        )
        return tuple(range(truth.width) if named is None else read_declared(named))
    seen = {
        label
        for t in tables
        if isinstance(t, LabelSets)
        for label in t.labels or ()
        if label is not None
    }
    if not seen:
        raise InputError("No case has a label. List the labels in labels=.")
    return Classes.of(seen).known


def _places(table: LabelSets | LabelScores, labels: tuple[Label, ...]) -> Array:
    """The label of each of a table's columns: by name if it has names, else by position."""
    is_matrix = table.is_matrix
    if is_matrix and table.width != len(labels):
        raise InputError(
            f"{table.name} has {plural(table.width, 'column')}, but there are {len(labels):,} "
            f"labels: {listing(labels)}. Give a column for each, and list them in labels=."
        )
    if table.labels is None:
        return np.arange(len(labels))
    names = classes_named(list(map(str, table.labels)), labels, str) if is_matrix else table.labels
    places = positions(names, {label: place for place, label in enumerate(labels)})
    unknown = [
        name
        for name, place in zip(table.labels, places, strict=True)
        if place == len(labels) and name is not None
    ]
    if unknown or (is_matrix and len(set(places)) < len(labels)):
        raise InputError(
            f"{table.name} has {listing(unknown or table.labels)}, which does not match the labels "
            f"{listing(labels)}. List every label in labels=, spelled alike everywhere."
        )
    return places


def _keys(sets: LabelSets, labels: tuple[Label, ...], rows: Rows) -> Array:
    row_now = np.full(rows.given, -1)
    row_now[rows.truth.data] = np.arange(rows.mass.size)
    keys = row_now[sets.rows] * len(labels) + _places(sets, labels)[sets.columns]
    return np.unique(keys[keys >= 0])
