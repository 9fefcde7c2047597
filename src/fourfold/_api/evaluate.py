"""From predictions to a report."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any, Literal, cast

from fourfold._analysis.conditions import read_conditions
from fourfold._analysis.estimate import Settings
from fourfold._analysis.goals import BY_ROW, read_goal
from fourfold._analysis.thresholds import InfeasibleError
from fourfold._api.arguments import SliceBy, as_texts, is_column, is_data, roles_of
from fourfold._api.from_rows import evaluate_rows
from fourfold._api.from_table import read_table
from fourfold._api.report import Report
from fourfold._api.settle import settle
from fourfold._columns.labels import Label
from fourfold._columns.numbers import read_number
from fourfold._sources.reading import paths_in, read, saved_total
from fourfold._sources.source import FileOptions, Request, is_names
from fourfold._tables.matrix import ConfusionMatrix
from fourfold._tables.sweep import Sweep
from fourfold._wording import check_choice, option
from fourfold.errors import InputError


def evaluate(
    y_true: Any = None,
    y_pred: Any = None,
    *,
    y_score: Any = None,
    confidence: Any = None,
    data: Any = None,
    multilabel: bool = False,
    pos_label: Label | None = None,
    lower_is_positive: bool = False,
    labels: Iterable[Label] | None = None,
    ignore: Label | None = None,
    missing: Literal["drop", "wrong"] | None = None,
    sample_weight: Any = None,
    count: Any = None,
    by: Any = None,
    group: Any = None,
    id: Any = None,  # noqa: A002
    threshold: Any = None,
    cost_fp: Any = None,
    cost_fn: Any = None,
    maximize: str | None = None,
    minimize: str | None = None,
    require: str | Iterable[str] | None = None,
    prevalence: float | None = None,
    interval: Literal["wilson", "exact", "bootstrap", "none"] | None = None,
    seed: int = 0,
    resamples: int | None = None,
    check: str | Iterable[str] | None = None,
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
        y_score: The score of each case, for a binary problem; or a column of scores for each class,
            matched to the classes by name or, in a plain array, in the order of the labels.
        confidence: The probability that each predicted class was given.
        data: A dataframe, or a path, a pattern, a folder or a list of them. The columns are then
            given by name, or left to be detected.
        multilabel: Each case has any number of labels, given as indicator or score matrices (dense
            or sparse) or as lists of sets. `threshold` may then hold one value for each label.
        pos_label: The positive class. It may be left out among 0/1, -1/1, booleans and yes/no.
        lower_is_positive: Flag a case when its score is at most the threshold, not at least.
        labels: The classes in order, or "truth" for those that occur in the truth. Any other
            prediction is invalid.
        ignore: A true label whose cases are left out.
        missing: "drop" leaves out rows with a missing value, and "wrong" counts a missing
            prediction as invalid. Otherwise a missing value is an error.
        sample_weight: The importance of each row.
        count: How many cases each row stands for.
        by: What to slice by: a column, a list of names, or a dict of arrays. A tuple of names,
            alone or in the list, gives their combinations.
        group: The group of each case, such as its patient. Intervals resample whole groups.
        id: The id of each case. The report then lists some of the cases behind its counts.
        threshold: The threshold to report at. The default is 0.5 for scores between 0 and 1, and
            otherwise the one with the best Youden's J.
        cost_fp: The cost of a false alarm: a number or a column. With either cost, the cheapest
            threshold is chosen.
        cost_fn: The cost of a miss. A cost that is left out is 1.
        maximize: A metric to choose the threshold by, instead of costs.
        minimize: The same for a metric to make as low as possible.
        require: Conditions that the chosen threshold must meet, such as "recall>=0.95". If none
            does, an InputError gives the closest.
        prevalence: Restate metrics and costs for as many cases with this share of positives.
        interval: "wilson" (the default) or "exact" for proportions, "bootstrap" for those, the
            likelihood ratios and ROC AUC too, or "none".
        seed: The seed of the resampling.
        resamples: How many resamples to draw. The default is 1,000, or fewer for a huge table.
        check: Conditions on the results, such as "macro_f1>=0.8". `to_dict()["passed"]` says
            whether all hold.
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
    costs = {"cost_fp": cost_fp, "cost_fn": cost_fn}
    cost_columns = {name: cost for name, cost in costs.items() if is_column(cost)}
    costs |= dict.fromkeys(cost_columns, BY_ROW)
    goal = read_goal(**costs, maximize=maximize, minimize=minimize, require=require)
    check_choice("interval", interval, ("wilson", "exact", "bootstrap", "none"))
    settings = Settings.read(interval, seed, resamples, prevalence)
    checks = read_conditions(check, "check")
    request = Request(
        missing, ignore, labels, pos_label, bool(lower_is_positive), keeps_rows=id is not None
    )
    options = FileOptions(
        sep=sep,
        decimal=decimal,
        encoding=encoding,
        sheet=sheet,
        na=as_texts(na),
        ignore_case=ignore_case,
        transpose=transpose,
    )
    if data is None and y_pred is None and y_score is None and is_data(y_true):
        data, y_true = y_true, None
    roles = roles_of(truth=y_true, preds=y_pred, scores=y_score, weight=sample_weight, count=count)
    roles |= roles_of(**cost_columns, confidence=confidence, group=group, id=id)
    slice_by = SliceBy.read(by, has_data=data is not None)
    roles |= slice_by.roles

    if multilabel:
        from fourfold._api.multilabel import evaluate_multilabel

        for name in options.used():
            raise InputError(f"{option(name)} is for files, and multilabel=True reads none.")
        # It offers all that a Report does, but has no one matrix. A union type would make every
        # other caller check for that.
        return cast(
            Report, evaluate_multilabel(roles, data, request, threshold, goal, settings, checks)
        )
    if data is not None and is_names(y_score):
        roles["scores"] = list(y_score)
    threshold = None if threshold is None else read_number(threshold, "threshold")

    paths = paths_in(data)
    table = data if isinstance(data, ConfusionMatrix | Sweep) else saved_total(paths)
    if table is not None:
        matrix, sweep = read_table(table, roles, request, options)
        evaluation = settle(matrix, sweep, threshold, goal, settings.prevalence)
    else:
        reading = read(data, paths, roles, request, options)
        evaluation = evaluate_rows(reading, request, threshold, goal, settings.prevalence)
        evaluation = replace(evaluation, by=slice_by.found_in(reading))
    files = tuple(map(str, paths))
    report = Report(replace(evaluation, settings=settings, checks=checks, files=files), paths)
    if report.decision is not None and not report.decision._is_feasible:
        error = InfeasibleError(report.decision._refusal())
        error._report = report
        raise error
    return report
