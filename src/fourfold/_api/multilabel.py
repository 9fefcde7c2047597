"""From multilabel predictions or scores to a report."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from fourfold._analysis.against_rest import Areas, areas_against_rest
from fourfold._analysis.cases import distinct_codes
from fourfold._analysis.conditions import Condition
from fourfold._analysis.estimate import Settings
from fourfold._analysis.goals import Goal
from fourfold._analysis.influence import Sample
from fourfold._analysis.multilabel import Multilabel
from fourfold._analysis.thresholds import InfeasibleError, decide, default_threshold
from fourfold._api.arguments import is_names
from fourfold._api.report import Result
from fourfold._columns.align import align
from fourfold._columns.classes import Classes, read_declared
from fourfold._columns.label_sets import LabelScores, LabelSets, read_label_scores, read_label_sets
from fourfold._columns.labels import Label, Labels, read_label
from fourfold._columns.numbers import read_number
from fourfold._columns.rows import Rows
from fourfold._kernels import Array
from fourfold._metrics.measure import occurring
from fourfold._render.blocks import Block
from fourfold._render.multilabel import multilabel_blocks
from fourfold._report.multilabel import FEWEST_POSITIVES, Thresholds, multilabel_model
from fourfold._sources.class_columns import classes_named
from fourfold._sources.source import ARGUMENTS, Request, Roles, assemble, read_column
from fourfold._tables.cells import positions
from fourfold._tables.sweep import Sweep
from fourfold.errors import InputError, listing, option, plural, quoted

_ROLES = {"truth", "preds", "scores", "weight", "count", "group"}


class MultilabelReport(Result):
    """The evaluation of cases with several labels each. It has no single matrix or threshold.

    >>> import fourfold as ff
    >>> report = ff.evaluate([{"a", "b"}, {"b"}], [{"a"}, {"b"}], multilabel=True)
    >>> report.to_dict()["metrics"]["subset_accuracy"]["value"]
    0.5
    """

    matrix = sweep = decision = None

    def _blocks(self) -> Iterable[Block]:
        return multilabel_blocks(self._model)


def evaluate_multilabel(
    roles: Roles,
    data: Any,
    request: Request,
    threshold: Any,
    goal: Goal | None,
    settings: Settings,
    checks: Sequence[Condition],
) -> MultilabelReport:
    """The report for `evaluate(multilabel=True)`."""
    unfit = [ARGUMENTS.get(role, role) for role in roles.keys() - _ROLES]
    unfit += [name for name in ("ignore", "pos_label") if getattr(request, name) is not None]
    for name in (*unfit, *("prevalence",) * (settings.prevalence is not None)):
        raise InputError(f"{option(name)} does not apply with multilabel=True. Leave it out.")
    if "truth" not in roles or not roles.keys() & {"preds", "scores"}:
        raise InputError("With multilabel=True, give y_true with y_pred or y_score.")
    if "scores" not in roles and (threshold is not None or goal or request.lower_is_positive):
        raise InputError("A threshold needs scores. Give them with y_score=.")

    given = {role: _looked_up(column, data) for role, (column,) in roles.items()}
    truth = read_label_sets(given["truth"], "y_true")
    pred = read_label_sets(given["preds"], "y_pred") if "preds" in given else None
    scores = read_label_scores(given["scores"], "y_score") if "scores" in given else None
    rows = _aligned(given, request, truth, pred, scores)
    labels = _labels(request.labels, truth, pred, scores)
    sample = Sample(rows.mass, None if rows.group is None else distinct_codes(rows.group)[0])
    true = _keys(truth, labels, rows)

    thresholds, areas, predicted = None, None, None if pred is None else _keys(pred, labels, rows)
    if scores is not None:
        scores = replace(scores, data=rows.truth.data)
        columns = [scores.column(place) for place in np.argsort(_places(scores, labels))]
        order = np.argsort(true % len(labels), kind="stable")
        positives = np.split(
            true[order] // len(labels),
            np.bincount(true % len(labels), minlength=len(labels)).cumsum()[:-1],
        )
        if predicted is None or threshold is not None or goal:
            thresholds = _thresholds(labels, columns, positives, sample, threshold, goal, request)
            predicted = _flagged(columns, thresholds.values, request)
    assert predicted is not None
    found = Multilabel(labels, true, predicted, sample)
    if scores is not None:
        areas = _areas(columns, positives, found, settings, request)
    return MultilabelReport(
        multilabel_model(found, thresholds, areas, settings, checks, rows.gaps), (), ()
    )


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
    read = {
        role: [Labels(name=t.name, data=t.data, missing=t.missing, shape=t.shape, index=t.index)]
        for role, t in zip(("truth", "preds", "scores"), tables, strict=True)
        if t is not None
    }
    others = {
        r: [read_column(r, given[r], ARGUMENTS.get(r, r))] for r in given.keys() - read.keys()
    }
    if request.missing == "wrong":
        raise InputError("With multilabel=True no prediction is invalid. Use missing='drop'.")
    return align(assemble({**read, **others}), missing=request.missing)  # type: ignore[dict-item]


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
            (t.labels for t in tables if t.labels is not None and getattr(t, "is_matrix", True)),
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
    is_matrix = getattr(table, "is_matrix", True)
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


def _thresholds(
    labels: tuple[Label, ...],
    columns: list[Array],
    positives: list[Array],
    sample: Sample,
    given: Any,
    goal: Goal | None,
    request: Request,
) -> Thresholds:
    values = _given_thresholds(given, labels)
    if goal is not None and len(values) == len(labels):
        raise InputError(
            "Every label's threshold is given, so none is left to choose. Leave out one of the two."
        )
    found = Thresholds(is_chosen=goal is not None)
    for label, scores, rows in zip(labels, columns, positives, strict=True):
        if label not in values:
            is_positive = np.zeros(len(scores), bool)
            is_positive[rows] = True
            sweep = Sweep._against_rest(
                label, scores, is_positive, sample.mass, lower_is_positive=request.lower_is_positive
            )
            if goal is not None and Sample(sample.mass.take(rows)).size >= FEWEST_POSITIVES:
                decision = decide(sweep, goal)
                if not decision._is_feasible:
                    raise InfeasibleError(f"For {quoted(label)}: {decision._refusal()}")
                values[label] = decision.threshold
            else:
                values[label], from_data = default_threshold(sweep)
                found.kept_default += [label] * (goal is not None)
                found.from_data += [label] * (from_data is not None)
        found.values.append(values[label])
    return found


def _given_thresholds(given: Any, labels: tuple[Label, ...]) -> dict[Label, float]:
    if given is None:
        return {}
    if hasattr(given, "items"):
        pairs: Mapping[Any, Any] = {
            read_label(label, "threshold"): value for label, value in given.items()
        }
    elif np.ndim(given) == 0:
        pairs = dict.fromkeys(labels, given)
    elif len(given) == len(labels):
        pairs = dict(zip(labels, given, strict=True))
    else:
        raise InputError(
            f"threshold= has {len(given):,} values for {len(labels):,} labels. Give one each."
        )
    if unknown := pairs.keys() - set(labels):
        raise InputError(
            f"threshold= names {listing(unknown)}, but the labels are {listing(labels)}."
        )
    return {label: read_number(value, "threshold") for label, value in pairs.items()}


def _flagged(columns: list[Array], thresholds: list[float], request: Request) -> Array:
    keys = [
        np.flatnonzero(scores <= t if request.lower_is_positive else scores >= t) * len(columns)
        + place
        for place, (scores, t) in enumerate(zip(columns, thresholds, strict=True))
    ]
    return np.sort(np.concatenate(keys))


def _areas(
    columns: list[Array],
    positives: list[Array],
    found: Multilabel,
    settings: Settings,
    request: Request,
) -> Areas:
    # Turning the order round is exact for floats by negation, and for integers by inversion.
    ranked = (
        ((-s if s.dtype.kind == "f" else ~s) if request.lower_is_positive else s) for s in columns
    )
    return areas_against_rest(
        zip(ranked, positives, strict=True), occurring(found.by_label), found.sample, settings
    )
