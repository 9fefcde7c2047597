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
from fourfold._sources.reading import paths_in, read, saved_total
from fourfold._sources.source import ARGUMENTS, FileOptions, Request, Roles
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
    sep: str | None = None,
    decimal: Literal[".", ","] | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    na: str | Iterable[str] | None = None,
    ignore_case: bool = False,
    transpose: bool = False,
) -> Report:
    """Evaluate a classifier from its predicted classes, its scores, or both.

    Args:
        y_true: The true class of each case; or a ConfusionMatrix or a Sweep, on its own.
        y_pred: The predicted class of each case.
        y_score: The score of each case, for a binary problem.
        data: A dataframe, or a path, a pattern, a folder or a list of them. The columns are then
            given by name, or left to be detected.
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
        sep: What separates a text file's columns, where it cannot be detected.
        decimal: A file's decimal mark, where it cannot be detected.
        encoding: A text file's encoding, where it cannot be detected.
        sheet: The sheet of a workbook.
        na: The texts that mean a missing value in a file, instead of the usual ones.
        ignore_case: Merge a file's labels that differ only in case.
        transpose: Read the rows of a file's counted matrix as the predictions.

    >>> report = evaluate(["cat", "cat", "dog", "dog"], ["cat", "dog", "dog", "dog"])
    >>> report.to_dict()["metrics"]["accuracy"]["value"]
    0.75
    """
    objective = read_objective(cost_fp, cost_fn, maximize, minimize)
    threshold = None if threshold is None else read_number(threshold, "threshold")
    request = Request(missing, ignore, labels, pos_label, bool(lower_is_positive))
    options = FileOptions(
        sep=sep,
        decimal=decimal,
        encoding=encoding,
        sheet=sheet,
        na=as_list(na),
        ignore_case=ignore_case,
        transpose=transpose,
    )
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

    paths = paths_in(data)
    table = data if isinstance(data, ConfusionMatrix | Sweep) else saved_total(paths)
    if table is not None:
        _refuse_for_tables(roles, request, options)
        matrix, sweep = (None, table) if isinstance(table, Sweep) else (table, None)
        evaluation = _settle(matrix, sweep, threshold, objective)
    else:
        reading = read(data, paths, roles, request, options)
        evaluation = _settle(*tabulate(reading, request), threshold, objective)
        evaluation = replace(evaluation, columns=reading.names, notes=reading.notes)
    return Report(replace(evaluation, files=tuple(map(str, paths))), paths)


def as_list(texts: str | Iterable[str] | None) -> list[str] | None:
    """An option that may be given once or several times."""
    if texts is None:
        return None
    return (
        [str(text) for text in texts]
        if isinstance(texts, Iterable) and not isinstance(texts, str)
        else [str(texts)]
    )


def _is_data(value: object) -> bool:
    return isinstance(value, str | os.PathLike | ConfusionMatrix | Sweep) or hasattr(
        type(value), "columns"
    )


def _refuse_for_tables(roles: Roles, request: Request, options: FileOptions) -> None:
    asked = [
        name for name, value in vars(request).items() if value is not None and value is not False
    ]
    for name in (*(ARGUMENTS.get(role, role) for role in roles), *asked, *options.used()):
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
        set_aside=matrix,
        sweep=sweep,
        threshold=threshold,
        threshold_source=source,
        decision=decision,
        cost=cost,
    )
