"""From predictions to a report."""

import os
from collections.abc import Iterable
from dataclasses import replace
from typing import Any, Literal

from fourfold._analysis.objectives import Cost, Objective, read_objective
from fourfold._analysis.thresholds import decide, default_threshold
from fourfold._api.report import Report
from fourfold._api.tabulate import tabulate
from fourfold._columns.labels import Label
from fourfold._columns.numbers import read_number
from fourfold._report.evaluation import Evaluation
from fourfold._sources.reading import read
from fourfold._sources.source import Request
from fourfold._tables.matrix import ConfusionMatrix
from fourfold._tables.sweep import Sweep
from fourfold.errors import InputError, option


def evaluate(
    y_true: Any = None,
    y_pred: Any = None,
    *,
    y_score: Any = None,
    data: Any = None,
    pos_label: Label | None = None,
    lower_is_positive: bool = False,
    labels: Iterable[Label] | None = None,
    ignore: Label | None = None,
    missing: Literal["drop", "wrong"] | None = None,
    sample_weight: Any = None,
    count: Any = None,
    threshold: float | None = None,
    cost_fp: float | None = None,
    cost_fn: float | None = None,
    maximize: str | None = None,
    minimize: str | None = None,
) -> Report:
    """Evaluate a classifier from its predicted classes, its scores, or both.

    Args:
        y_true: The true class of each case; or a ConfusionMatrix or a Sweep, on its own.
        y_pred: The predicted class of each case.
        y_score: The score of each case, for a binary problem.
        data: A dataframe or a path. The columns are then given by name, or left to be detected.
        pos_label: The positive class. It may be left out among 0/1, -1/1, booleans and yes/no.
        lower_is_positive: Flag a case when its score is at most the threshold, not at least.
        labels: The classes in order, or "truth" for those that occur in the truth. Any other
            prediction is invalid.
        ignore: A true label whose cases are left out.
        missing: "drop" leaves out rows with a missing value, and "wrong" counts a missing
            prediction as invalid. Otherwise a missing value is an error.
        sample_weight: The importance of each row.
        count: How many cases each row stands for.
        threshold: The threshold to report at. The default is 0.5 for scores between 0 and 1, and
            otherwise the one with the best Youden's J.
        cost_fp: The cost of a false alarm. With either cost, the cheapest threshold is chosen.
        cost_fn: The cost of a miss. A cost that is left out is 1.
        maximize: A metric to choose the threshold by, instead of costs.
        minimize: The same for a metric to make as low as possible.

    >>> report = evaluate(["cat", "cat", "dog", "dog"], ["cat", "dog", "dog", "dog"])
    >>> report.to_dict()["metrics"]["accuracy"]["value"]
    0.75
    """
    objective = read_objective(cost_fp, cost_fn, maximize, minimize)
    threshold = None if threshold is None else read_number(threshold, "threshold")
    if isinstance(y_true, ConfusionMatrix | Sweep):
        _refuse_for_tables(
            y_pred=y_pred,
            y_score=y_score,
            data=data,
            pos_label=pos_label,
            lower_is_positive=lower_is_positive or None,
            labels=labels,
            ignore=ignore,
            missing=missing,
            sample_weight=sample_weight,
            count=count,
        )
        matrix, sweep = (None, y_true) if isinstance(y_true, Sweep) else (y_true, None)
        return Report(_settle(matrix, sweep, threshold, objective))

    if data is None and y_pred is None and y_score is None and _is_data(y_true):
        data, y_true = y_true, None
    given = {
        "truth": y_true,
        "preds": y_pred,
        "scores": y_score,
        "weight": sample_weight,
        "count": count,
    }
    roles = {role: [column] for role, column in given.items() if column is not None}
    reading = read(data, roles, Request(missing, ignore, labels), pos_label)
    matrix, sweep = tabulate(reading, labels, pos_label, lower_is_positive=lower_is_positive)
    evaluation = replace(
        _settle(matrix, sweep, threshold, objective),
        columns=reading.names,
        files=tuple(map(str, reading.paths)),
        notes=reading.notes,
    )
    return Report(evaluation, reading.paths)


def _is_data(value: object) -> bool:
    return isinstance(value, str | os.PathLike) or hasattr(value, "columns")


def _refuse_for_tables(**options: object) -> None:
    for name, value in options.items():
        if value is not None:
            raise InputError(
                f"{option(name)} applies to rows, and a table is already counted. "
                "Give it when making the table."
            )


def _settle(
    matrix: ConfusionMatrix | None,
    sweep: Sweep | None,
    threshold: float | None,
    objective: Objective | None,
) -> Evaluation:
    """Decide which threshold the report is at, if any."""
    cost = objective if isinstance(objective, Cost) else None
    if sweep is None:
        assert matrix is not None
        if threshold is not None or (objective and not cost):
            raise InputError(
                "A threshold needs scores, and there are only predicted classes. "
                f"Give the scores with {option('y_score')}."
            )
        if cost and matrix._classes.positive is None:
            raise InputError(
                f"Costs need two classes and a positive one. Name it with {option('pos_label')}."
            )
        return Evaluation(matrix=matrix, cost=cost)

    decision = None if objective is None else decide(sweep, objective)
    source: Literal["given", "default", "chosen", "data"]
    if threshold is not None:
        source = "given"
    elif decision:
        threshold, source = decision.threshold, "chosen"
    elif matrix is not None:
        return Evaluation(matrix=matrix, sweep=sweep)
    else:
        threshold, decision = default_threshold(sweep)
        source = "data" if decision else "default"
    return Evaluation(
        matrix=sweep._matrix_at(threshold),
        sweep=sweep,
        threshold=threshold,
        threshold_source=source,
        decision=decision,
        cost=cost,
    )
