"""`evaluate`, which turns one model's predictions into a report, and the `Report` it returns."""

import os
import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, ClassVar, Literal, TypeAlias

import numpy as np

from fourfold._api.decision import Decision, MaybeNone, decision_of, rule_of
from fourfold._api.result import Result
from fourfold._columns.arrays import Values
from fourfold._columns.labels import Label
from fourfold._data.predictions import Predictions
from fourfold._decisions.choice import InfeasibleError
from fourfold._decisions.saved_rule import options_for_cases, options_from_rule
from fourfold._input.cost_matrix import read_cost_matrix
from fourfold._input.load import is_data, load_predictions
from fourfold._input.sources.saved_tables import is_counted
from fourfold._intervals.estimate import Estimate, Estimates
from fourfold._metrics.statistic import Statistic
from fourfold._options import Options
from fourfold._report.analysis import Analysis, thresholds_left_to_count
from fourfold._report.rule import rule_of_choice, rule_of_report
from fourfold._report.sections import report_of
from fourfold._report.sections.metrics import Metrics
from fourfold._report.slices.search import pick_slices
from fourfold._report.slices.significance import tested_proportions
from fourfold._rules import saving as rules
from fourfold._rules.rule import Rule
from fourfold._support.wording import option, quoted
from fourfold._support.writing import FilePath, paths_among
from fourfold._tables import saving
from fourfold._tables.matrix import ConfusionMatrix
from fourfold._tables.sweep import Sweep
from fourfold._tables.table import wrap_storage
from fourfold.errors import InputError

Column: TypeAlias = str | Values
"""One value for each case, or the name of the column of the data that holds them."""


class Report(Result):
    """An evaluation, as `evaluate` returns it. Print it, save it, or take its numbers.

    Attributes:
        matrix: The confusion matrix of the predictions, or of the scores at the threshold. It is
            None for a multilabel problem, and if some strata of a labelled sample have no label.
        sweep: The positive class's scores at every threshold, or None if it has no score.
        decision: The rule that was chosen, or that was given as the threshold; otherwise None.

    Examples:
        >>> report = evaluate([1, 1, 0], y_score=[0.9, 0.4, 0.1])
        >>> report.metric("recall"), report.sweep.at(0.3).tp
        (0.5, 2)
    """

    _SUFFIXES: ClassVar[Sequence[str]] = (*Result._SUFFIXES, ".fourfold", ".decision")

    matrix: ConfusionMatrix | MaybeNone
    sweep: Sweep | MaybeNone
    decision: Decision | MaybeNone

    def __init__(self, analysis: Analysis, other_inputs: Sequence[Path] = ()) -> None:
        evaluation = analysis.evaluation
        provenance = analysis.predictions.provenance
        super().__init__(report_of(analysis), (*provenance.files, *other_inputs), provenance.notes)
        self._analysis = analysis
        self.matrix = None
        self.sweep = None
        if not (evaluation.classes.is_multilabel or evaluation.why_incomplete):
            self.matrix = wrap_storage(ConfusionMatrix, evaluation.confusion)
            self.sweep = wrap_storage(Sweep, evaluation.scores) if evaluation.scores else None
        self.decision = _decision_in(analysis)

    def metric(self, name: str) -> float:
        """The value of a metric, or NaN if it is undefined.

        Args:
            name: Any name that a check takes, such as "f1", "macro_f1", "recall[severe]",
                "worst_class_recall" or "cost".

        Examples:
            >>> report = evaluate(["mild", "mild", "severe"], ["mild", "severe", "severe"])
            >>> report.metric("precision[severe]"), report.metric("worst_class_recall")
            (0.5, 0.5)
        """
        if isinstance(name, str) and name.strip().lower() == "cost":
            return self._analysis.required_pricing("metric('cost')").value
        return self._analysis.value(name)

    def _reported_estimates(self) -> Estimates:
        """The estimates in the report's section of overall metrics."""
        section = self._document.find(Metrics)
        return section.estimates if section else {}

    def _estimate(self, statistic: Statistic) -> Estimate:
        """The value and the interval of any statistic, computed unless it was reported."""
        reported = self._reported_estimates()
        if statistic in reported:
            return reported[statistic]
        return self._analysis.estimates([statistic])[statistic]

    def _as_page(self) -> str:
        """The report as one HTML file."""
        from fourfold._render.page import report_page

        return report_page(self._analysis, self._document, self._inputs)

    def _file_content(self, suffix: str) -> str | bytes:
        """The report in the format of a suffix, which may also be CSV, a decision or a table."""
        if suffix in (".csv", ".decision", ".fourfold"):
            self._analysis.evaluation.check_is_complete(f"There is no {suffix} file to save")
        if suffix == ".csv":
            from fourfold._render.spreadsheet import report_as_csv

            return report_as_csv(self._document)
        if suffix == ".decision":
            return rules.to_bytes(rule_of_report(self._analysis))
        if suffix == ".fourfold":
            return self._saved_table_bytes()
        return super()._file_content(suffix)

    def _saved_table_bytes(self) -> bytes:
        """The content of a .fourfold file: the table of scores, or else the confusion matrix."""
        evaluation = self._analysis.evaluation
        if evaluation.classes.is_multilabel:
            raise InputError(
                "A multilabel report has no one table to save. End the name with .json."
            )
        uses_predicted_classes = (
            evaluation.threshold is None and evaluation.predictions.has_own_answers
        )
        if evaluation.scores and uses_predicted_classes:
            raise InputError(
                "A saved table holds predicted classes or scores, and this report has both. "
                f"Evaluate with only {option('y_pred')} or only {option('y_score')}."
            )
        if evaluation.design.is_grouped or evaluation.design.repeats_cases:
            warnings.warn(
                "A saved table holds only counts, and not which rows share a group, an image or a "
                "case. A report on it takes every row for an independent case, so its intervals "
                f"are too narrow. Report on it with {option('interval', 'none')}.",
                stacklevel=1,
            )
        if evaluation.design.strata is not None:
            warnings.warn(
                "A saved table holds the labelled cases with their weights, without their strata. "
                "A report on it has the same estimates, with other intervals.",
                stacklevel=1,
            )
        return saving.to_bytes(evaluation.scores or evaluation.confusion)


class InfeasibleReportError(InfeasibleError):
    """No threshold meets the requirements. It carries the result at the closest one."""

    closest: Result


def _decision_in(analysis: Analysis) -> Decision | None:
    """The rule that an analysis chose, was given, or has from a cost matrix; otherwise None."""
    cost_matrix = analysis.evaluation.cost_matrix
    if analysis.choice and not cost_matrix:
        return decision_of(rule_of_choice(analysis, analysis.choice))
    if analysis.options.rule or (cost_matrix and not analysis.evaluation.why_incomplete):
        return decision_of(rule_of_report(analysis))
    return None


def analysis_of(report: Report) -> Analysis:
    """The analysis behind a report."""
    return report._analysis


def evaluate(
    y_true: object = None,
    y_pred: Column | None = None,
    *,
    y_score: Column | None = None,
    confidence: Column | None = None,
    data: object = None,
    truth_from: object = None,
    where: Mapping[str, object] | None = None,
    multilabel: bool = False,
    pos_label: Label | None = None,
    lower_is_positive: bool = False,
    labels: Iterable[Label] | None = None,
    relabel: Mapping[Any, Label] | None = None,
    logits: bool = False,
    ignore: Label | None = None,
    missing: Literal["unlabelled", "drop", "wrong"] | None = None,
    strata: Column | tuple[Column, Column] | None = None,
    sample_weight: Column | None = None,
    count: Column | None = None,
    by: Column | None = None,
    reference: object = None,
    find_slices: bool = False,
    show: Column | None = None,
    group: Column | None = None,
    id: Column | None = None,  # noqa: A002
    fold: Column | None = None,
    run: Column | None = None,
    threshold: float | Iterable[float] | Mapping[Label, float] | Decision | FilePath | None = None,
    cost_fp: float | Column | None = None,
    cost_fn: float | Column | None = None,
    maximize: str | None = None,
    minimize: str | None = None,
    require: str | Iterable[str] | None = None,
    guarantee: float | None = None,
    expected_saving: bool = False,
    cost_matrix: object = None,
    prevalence: float | None = None,
    metric: str | Iterable[str] | None = None,
    interval: Literal["wilson", "exact", "bootstrap", "none"] | None = None,
    level: float = 0.95,
    seed: int = 0,
    resamples: int | None = None,
    check: str | Iterable[str] | None = None,
    header: bool | None = None,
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
        y_true: The true class of each case; or on its own, a ConfusionMatrix, a Sweep or anything
            that `data` takes.
        y_pred: The predicted class of each case.
        y_score: The score of each case, for a binary problem; or a column of scores for each class,
            matched to the classes by name or, in a plain array, in the order of the labels.
        confidence: The probability that each predicted class was given.
        data: A dataframe, or a path, a pattern, a folder or a list of them. The columns are then
            given by name, or left to be detected.
        truth_from: Another file or dataframe, which holds the truth. Its rows are joined to the
            predictions by `id`, or else by position.
        where: Keep only the rows in which columns have these values, as in {"split": "test"}. A
            list gives the alternatives for one column.
        multilabel: Each case has any number of labels, given as indicator or score matrices (dense
            or sparse), as lists of sets, or as cells such as "a|b". `threshold` may then hold one
            value for each label.
        pos_label: The positive class. It may be left out among 0/1, -1/1, booleans and yes/no.
        lower_is_positive: Flag a case when its score is at most the threshold, not at least.
        labels: The classes in order, or "truth" for those that occur in the truth. Any other
            prediction is invalid.
        relabel: New names for classes, in the truth and the predictions, as in {1: "spam"}. Classes
            that get one name are merged, and their probabilities add. "*" is all the others.
        logits: Make probabilities of the scores: by the softmax of a score for each class, and
            otherwise by the sigmoid.
        ignore: A true label whose cases are left out. In a multilabel matrix, the value that
            marks an unknown cell.
        missing: "unlabelled" takes a row without a truth for a case that nobody labelled, and
            estimates each metric for all the rows. "drop" leaves out rows with a missing value, and
            "wrong" counts a missing prediction as invalid. Otherwise a missing value is an error.
        strata: The strata within which the labelled rows were drawn at random; by default the
            predicted classes. With a tuple of the strata and their sizes, the unlabelled rows need
            not be there. The columns "stratum" and "stratum_size" of `sample` are used unasked.
        sample_weight: The importance of each row.
        count: How many cases each row stands for.
        by: What to slice by: a column, a list of names, or a dict of arrays. A tuple of names,
            alone or in the list, gives their combinations. "day:week" cuts dates by day, week,
            month, quarter or year, and "age:quartile" cuts numbers by quartile or decile.
        reference: The value of the slice that gaps are measured from, or a list with one for each
            column. The default is the largest slice.
        find_slices: Search the other columns of the data, alone and in pairs, for where the model
            is worse beyond noise.
        show: What to print beside each listed case: a column, a list of names, or a dict of arrays.
        group: The group of each case, such as its patient. Intervals resample whole groups.
            In masks, the images along the first axis are the groups unless this is given. It may
            then have one value for each image, as may the other columns that describe the cases.
        id: The id of each case. The report then lists some of the cases behind its counts.
        fold: The fold of each case in a cross-validation, or a tuple of its repetition and its
            fold. The report then has the metrics of each fold, with their mean and spread.
        run: The run of each row, such as its seed, where a model was trained or sampled several
            times on the same cases. The report then has each run's metrics, their mean and spread,
            and an interval that allows for both the runs and the cases. Rows are one case if they
            have the same `id` or, without ids, the same position within their runs.
            With several files that have no such column, "file" makes each file a run.
        threshold: The threshold to report at. The default is 0.5 for scores between 0 and 1, and
            otherwise the one with the best Youden's J. With a list, the report is at the first and
            has a table of all. A Decision, or the path of a saved one, is judged as it is, and
            `passed` says whether its requirements hold.
        cost_fp: The cost of a false alarm: a number or a column. With either cost, the cheapest
            threshold is chosen.
        cost_fn: The cost of a miss. A cost that is left out is 1.
        maximize: A metric to choose the threshold by, instead of costs.
        minimize: A metric to make as low as possible, instead of costs.
        require: Conditions that the chosen threshold must meet, such as "recall>=0.95". If none
            does, an InputError gives the closest. If a given threshold does not, `passed` is False.
        guarantee: The confidence, such as 0.95, with which the requirements must hold on new data.
            If the cases are too few for that, an InputError says how many it would take.
        expected_saving: Flag by p * cost_fn - (1 - p) * cost_fp instead of by the probability p.
            Thresholds are then on that saving.
        cost_matrix: The cost of each action on each true class: a dict of dicts by true class, a
            dataframe or a file. With probabilities, each case gets the action of lowest expected
            cost. An action that is no class, such as "refer", may be among them.
        prevalence: Restate metrics and costs for as many cases with this share of positives.
        metric: More metrics to show and to hold, such as "f2" or "recall[severe]".
        interval: "wilson" (the default) or "exact" for proportions, "bootstrap" for every metric,
            or "none".
        level: How often an interval should hold the true value, and a test stay silent in noise.
        seed: The seed of the resampling.
        resamples: How many resamples to draw. The default is 1,000, or fewer for a huge table.
        check: Conditions on the results, such as "macro_f1>=0.8" or "worst_slice_recall>=0.5".
            The report's `passed` says whether all hold.
        header: Whether a file's first row names its columns, where that cannot be detected.
            Without a header, they are named "1", "2" and so on.
        sep: What separates a text file's columns, where it cannot be detected.
        decimal: A file's decimal mark, where it cannot be detected.
        encoding: A text file's encoding, where it cannot be detected.
        sheet: The sheet of a workbook.
        na: The texts that mean a missing value in a file, instead of the usual ones.
        ignore_case: Merge a file's labels that differ only in case.
        transpose: Read the rows of a file's counted matrix as the predictions.

    Returns:
        The report.

    Raises:
        InputError: The input cannot be evaluated, or an option does not apply to it.

    Examples:
        >>> report = evaluate(["cat", "cat", "dog", "dog"], ["cat", "dog", "dog", "dog"])
        >>> report.metric("accuracy")
        0.75
    """
    arguments = dict(locals())
    if data is None and y_pred is None and y_score is None and is_data(y_true):
        arguments |= {"data": y_true, "y_true": None}
    options = read_options(arguments)
    analysis = _analyse(load_predictions(options), options)
    analysis = _search_cluster_sample(analysis, options)
    if chosen := thresholds_left_to_count([analysis]):
        analysis = _analyse(load_predictions(replace(options, chosen_thresholds=chosen)), options)
    report = Report(analysis, paths_among(threshold, cost_matrix))
    if analysis.choice and not analysis.choice.is_feasible:
        error = InfeasibleReportError(analysis.choice.refusal)
        error.closest = report
        raise error
    return report


def _analyse(predictions: Predictions, options: Options) -> Analysis:
    """Analyse predictions, with the options that any saved decision implies for their cases."""
    if options.rule:
        options = options_for_cases(predictions, options)
    cost_matrix = read_cost_matrix(predictions, options)
    return Analysis.from_predictions(predictions, options, cost_matrix)


def _search_cluster_sample(analysis: Analysis, options: Options) -> Analysis:
    """If a cluster sent a sample to search, pick slices on it and have the cluster count them.

    The sample is judged at the threshold of all the rows, which the first load has counted too.
    Any other analysis is returned unchanged.
    """
    searched = analysis.cases.searched
    if searched is None or searched.sample_rows is None:
        return analysis
    sample = analysis.evaluation.answers.take(np.arange(searched.sample_rows))
    picks = pick_slices(tested_proportions(sample), searched.columns, options.level)
    predictions = load_predictions(options, replace(searched, picks=picks))
    return _analyse(predictions, options)


def read_options(arguments: Mapping[str, object]) -> Options:
    """Read the arguments of `evaluate`. A decision given as the threshold adds its own options."""
    rule = _rule_in_threshold(arguments["threshold"])
    if rule is None:
        return Options.read(arguments)
    options = Options.read({**arguments, "threshold": None}, judges_rule=True)
    return options_from_rule(rule, options, has_rows=not is_counted(options.data))


def _rule_in_threshold(threshold: object) -> Rule | None:
    """The rule that `threshold=` gives as a Decision or as a saved one's path; otherwise None."""
    if isinstance(threshold, Decision):
        return rule_of(threshold)
    paths = paths_among(threshold)
    if not paths:
        return None
    path = paths[0]
    if not os.path.lexists(path):
        raise InputError(
            f"{option('threshold')} must be a number, not {quoted(str(path))}, or else the name of "
            "a saved decision, and there is no such file."
        )
    return rules.read_rule(path)
