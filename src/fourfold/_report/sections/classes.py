"""The counts and the metrics of each class or label against the rest."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import chain
from typing import Self

import numpy as np

from fourfold._columns.labels import Label
from fourfold._intervals.dispatch import MOST_RESAMPLED_CLASSES, estimate_each_class
from fourfold._intervals.estimate import Estimate, estimate_json, has_interval, without_interval
from fourfold._kernels import Array
from fourfold._metrics.entry import Metric
from fourfold._metrics.statistic import Statistic
from fourfold._report.analysis import Analysis, is_mask
from fourfold._report.document import FlatTable, Section
from fourfold._report.estimates import estimate_columns
from fourfold._report.sections.matrix import LARGEST_GRID
from fourfold._support.blocks import Block, Heading, Paragraph, Table
from fourfold._support.findings import Finding, Findings
from fourfold._support.json_values import JsonObject
from fourfold._support.number_format import UNDEFINED, all_digits, amount, decimal, percent
from fourfold._support.records import record
from fourfold._support.wording import joined, listing, option, quoted
from fourfold._tables.class_areas import AREAS

PER_CLASS = ("precision", "recall", "specificity", "f1", "jaccard")
"""The metrics of the confusion matrix that are reported for every class."""
_MOST_CLASSES_LISTED = 10
"""How many classes are listed, the worst first, when there are too many for a grid."""
_MOST_LABELS_LISTED = 30


@record()
class ClassTable(Section):
    """The section with the counts and the metrics of every class or label against the rest."""

    analysis: Analysis
    estimates: dict[str, list[Estimate]]
    """By the metric's name, one estimate for each class."""

    @classmethod
    def from_analysis(cls, analysis: Analysis) -> Self:
        """Estimate each class's metrics, with the areas under its curves if it has a score."""
        names = list(PER_CLASS)
        if analysis.predictions.has_score_for_each_class:
            names += AREAS
        if analysis.design.strata is not None:
            names += ["prevalence", "flag_rate"]
        metrics = [Statistic.named(name).metric for name in names]
        estimates = estimate_each_class(metrics, analysis.evaluation, analysis.settings)
        is_tuned = analysis.label_thresholds and analysis.label_thresholds.is_fitted
        for metric in metrics if is_tuned or analysis.optimism else ():
            estimates[metric.name] = [
                _allowing_for_choice(analysis, metric, class_index, estimate)
                for class_index, estimate in enumerate(estimates[metric.name])
            ]
        return cls(analysis, estimates)

    @property
    def labels(self) -> tuple[Label, ...]:
        """The classes, in the order of the matrix."""
        return self.analysis.evaluation.classes.labels

    @cached_property
    def counts(self) -> dict[str, Array]:
        """For each class, how often it is true and predicted, and its tp, fp, fn and tn."""
        by_class = self.analysis.evaluation.confusion.counts.by_class
        on_all_rows = self.analysis.evaluation.on_all_rows
        answered = by_class if on_all_rows is None else on_all_rows.confusion.counts.by_class
        return {
            "support": by_class.tp + by_class.fn,
            "predicted": answered.tp + answered.fp,
            **vars(by_class),
        }

    def answer(self) -> Iterator[str]:
        """A sentence on the class with the lowest recall, if there are few and none is positive."""
        recalls = np.array([estimate.value for estimate in self.estimates["recall"]])
        defined_count = np.count_nonzero(~np.isnan(recalls))
        is_binary = self.analysis.evaluation.classes.positive is not None
        if is_binary or not 1 < defined_count <= LARGEST_GRID:
            return
        weakest = int(np.nanargmin(recalls))
        if 0 < recalls[weakest] < np.nanmax(recalls):
            label = quoted(self.labels[weakest])
            yield f"It is weakest on {label}, of which it catches {percent(recalls[weakest])}."

    def findings(self) -> Findings:
        """Findings on classes that are never predicted, mostly missed or never true."""
        is_true = self.counts["support"] > 0
        is_predicted = self.counts["predicted"] > 0
        findings = chain(
            self._never_predicted_finding(is_true & ~is_predicted),
            self._mostly_missed_finding(is_predicted),
            self._never_true_finding(is_predicted & ~is_true),
            self._undefined_in_average_finding(is_true != is_predicted),
        )
        return self.analysis.about_predictions(findings)

    def evidence(self) -> Iterator[Block]:
        """A table of the classes' metrics. For a binary problem, the headline says it all."""
        evaluation = self.analysis.evaluation
        if evaluation.classes.positive is not None and not is_mask(evaluation):
            return
        names = ["precision", "recall", "f1"]
        if is_mask(evaluation):
            names.append("jaccard")
        if "roc_auc" in self.estimates:
            names.append("roc_auc")
        title, listed_rows = self.listed_classes()
        yield Heading(title)
        yield self._metrics_table(names, listed_rows)
        for row in listed_rows:
            reasons = [self.estimates[name][row].undefined for name in names]
            distinct_reasons = dict.fromkeys(reason for reason in reasons if reason)
            if distinct_reasons:
                why = " and ".join(distinct_reasons)
                yield Paragraph(f"{UNDEFINED} {self.labels[row]}: {why}.", quiet=True)

    def methods(self) -> Iterator[str]:
        """A note on the metrics that have no intervals because there are too many classes."""
        if len(self.labels) <= MOST_RESAMPLED_CLASSES or self.analysis.settings.method == "none":
            return
        without_intervals = [
            name
            for name, by_class in self.estimates.items()
            if any(not (has_interval(each) or each.undefined) for each in by_class)
        ]
        if without_intervals:
            example = option("metric", f"{without_intervals[0]}[{self.labels[0]}]")
            yield (
                f"With over {MOST_RESAMPLED_CLASSES} classes, they are not resampled one by one "
                f"for {joined(without_intervals)}. For one class's interval, name it, as in "
                f"{example}."
            )

    def to_dict(self) -> JsonObject:
        """The JSON key `classes`: each class's counts, metrics and any threshold of its own."""
        columns = {key: column.tolist() for key, column in self.counts.items()}
        if self.analysis.label_thresholds:
            columns["threshold"] = self.analysis.label_thresholds.value
        entries: list[JsonObject] = [
            {
                "label": label,
                **{key: column[row] for key, column in columns.items()},
                "metrics": {
                    name: estimate_json(by_class[row]) for name, by_class in self.estimates.items()
                },
            }
            for row, label in enumerate(self.labels)
        ]
        return {"classes": entries}

    def tables(self) -> dict[str, Callable[[], FlatTable]]:
        """The dataframe `classes`, with a row for each class."""
        return {"classes": self._dataframe_columns}

    def listed_classes(self) -> tuple[str, list[int]]:
        """The table's heading, and the matrix rows that it lists: all, or the worst by F1."""
        if self.analysis.evaluation.classes.is_multilabel:
            noun = "labels"
            fits_in_table = len(self.labels) <= _MOST_LABELS_LISTED
            most_listed = _MOST_LABELS_LISTED
        else:
            noun = "classes"
            fits_in_table = len(self.labels) <= LARGEST_GRID
            most_listed = _MOST_CLASSES_LISTED
        if fits_in_table:
            return noun.title(), list(range(len(self.labels)))
        support = self.counts["support"]
        f1 = np.nan_to_num([estimate.value for estimate in self.estimates["f1"]])
        worst_first = np.lexsort((-support, f1))
        occurs = support + self.counts["predicted"] > 0
        worst = worst_first[occurs[worst_first]][:most_listed].tolist()
        return f"The {len(worst)} worst of {len(self.labels):,} {noun}, by F1", worst

    def _metrics_table(self, names: list[str], listed_rows: list[int]) -> Table:
        """A table of the named metrics for the classes in `listed_rows`, above their averages."""
        columns = {}
        for name in names:
            values = [self.estimates[name][row].value for row in listed_rows]
            columns[Statistic.named(name).title] = [decimal(value) for value in values]
        is_multilabel = self.analysis.evaluation.classes.is_multilabel
        if is_multilabel or len(self.labels) > LARGEST_GRID:  # no grid shows these totals
            for heading, key in (("Actual", "support"), ("Predicted", "predicted")):
                columns[heading] = list(map(amount, self.counts[key][listed_rows].tolist()))
        thresholds = self.analysis.label_thresholds
        if thresholds and len(set(thresholds.value)) > 1:
            columns["Threshold"] = [all_digits(thresholds.value[row]) for row in listed_rows]
        class_names = [str(self.labels[row]) for row in listed_rows]
        rows = list(zip(class_names, *columns.values(), strict=True))
        blanks = [""] * (len(columns) - len(names))
        for average in ("macro", "weighted"):
            averages = [decimal(self.analysis.value(f"{average}_{name}")) for name in names]
            rows.append((f"{average} average", *averages, *blanks))
        return Table(["", *columns], rows)

    def _never_predicted_finding(self, is_never_predicted: Array) -> Findings:
        """A finding on the classes that occur in the truth but are never predicted, if any do."""
        labels = self._labels_where(is_never_predicted)
        evaluation = self.analysis.evaluation
        is_sample = evaluation.design.strata is not None
        if not labels or (is_sample and evaluation.stratified_table.answers.may_lack_answers):
            return
        is_one = len(labels) == 1
        message = f"{listing(labels)} {'is' if is_one else 'are'} never predicted"
        if not self.analysis.evaluation.classes.is_multilabel:
            support = self.counts["support"]
            always_missed = support[self.counts["predicted"] == 0].sum()
            share = percent(min(always_missed / support.sum(), 1))
            whose = "its" if is_one else "their"
            message += f", so all {whose} cases ({share} of the total) are wrong"
        yield Finding("class_never_predicted", f"{message}.")

    def _mostly_missed_finding(self, is_predicted: Array) -> Findings:
        """A finding on predicted classes whose recall is significantly under half the overall."""
        if self.analysis.goal:  # which has weighed the classes against each other
            return
        recalls = self.estimates["recall"]
        overall = self.analysis.value("micro_recall")
        rows = [row for row in np.flatnonzero(is_predicted) if recalls[row].high < overall / 2]
        if not rows:
            return
        worst, *others = sorted(rows, key=lambda row: recalls[row].high)
        missed, support = (self.counts[name][worst].item() for name in ("fn", "support"))
        if self.analysis.design.strata is not None:  # whose counts are only estimates
            missed, support = round(missed), round(support)
        message = (
            f"The recall of {quoted(self.labels[worst])} is only {percent(recalls[worst].value)}: "
            f"{amount(missed)} of its {amount(support)} cases are missed."
        )
        if others:
            message += f" Most of {listing(self.labels[row] for row in others)} are missed too."
        yield Finding("class_mostly_missed", message)

    def _never_true_finding(self, is_never_true: Array) -> Findings:
        """A finding on values that count as classes only because the model predicts them."""
        classes = self.analysis.evaluation.classes
        # With a positive class, the other half of the problem is a class even when it is absent.
        if classes.positive is not None or classes.declared or classes.is_multilabel:
            return
        labels = self._labels_where(is_never_true)
        if not labels or self.analysis.design.strata is not None:  # a sample lacks rare classes
            return
        if len(labels) == 1:
            predicate = "is predicted but never occurs"
        else:
            predicate = "are predicted but never occur"
        yield Finding(
            "predicted_not_in_truth",
            f"{listing(labels)} {predicate} in the truth. Each such label counts as a class and "
            "lowers the macro averages. To count them as invalid answers instead, use "
            f"{option('labels', 'truth')}.",
        )

    def _undefined_in_average_finding(self, is_undefined: Array) -> Findings:
        """A finding on the classes whose undefined precision or recall enters averages as 0."""
        labels = self._labels_where(is_undefined)
        if labels:
            areas = ", of ROC AUC too" if "roc_auc" in self.estimates else ""
            yield Finding(
                "undefined_in_average",
                f"Precision or recall is undefined for {listing(labels)}, and so is F1. Macro and "
                f"weighted averages count an undefined value as 0{areas}, so that they never "
                "profit from it.",
            )

    def _dataframe_columns(self) -> FlatTable:
        """The columns of a dataframe with each class's counts, threshold and metrics."""
        columns: dict[str, Sequence[object] | Array] = {"label": self.labels, **self.counts}
        if self.analysis.label_thresholds:
            columns["threshold"] = self.analysis.label_thresholds.value
        for name, by_class in self.estimates.items():
            columns |= estimate_columns(name, by_class)
        return columns

    def _labels_where(self, is_selected: Array) -> list[Label]:
        """The classes that a mask over the rows of the matrix selects."""
        return [self.labels[row] for row in np.flatnonzero(is_selected)]


def _allowing_for_choice(
    analysis: Analysis, metric: Metric, class_index: int, estimate: Estimate
) -> Estimate:
    """One class's estimate, widened if its threshold was chosen on these cases.

    Among too many labels to resample, one whose threshold was chosen gets no interval.
    """
    statistic = Statistic(metric, label=analysis.evaluation.classes.labels[class_index])
    thresholds = analysis.label_thresholds
    if thresholds is None or len(thresholds.choices) <= MOST_RESAMPLED_CLASSES:
        return analysis.allowing_for_choice(statistic, estimate)
    is_chosen = thresholds.choices[class_index]
    if is_chosen and statistic.depends_on_threshold and has_interval(estimate):
        return without_interval(estimate.value)
    return estimate
