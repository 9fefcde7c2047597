"""Each class or label against the rest."""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Self

import numpy as np

from fourfold._columns.labels import Label
from fourfold._data.predictions import ScoresByClass
from fourfold._intervals.dispatch import MOST_RESAMPLED_CLASSES, estimate_each_class
from fourfold._intervals.estimate import Estimate, estimate_json, has_interval
from fourfold._kernels import Array
from fourfold._metrics.statistic import Statistic
from fourfold._report.analysis import Analysis, is_mask
from fourfold._report.document import FlatTable, Section
from fourfold._report.estimates import estimate_columns
from fourfold._report.sections.matrix import LARGEST_GRID
from fourfold._support.blocks import Block, Heading, Paragraph, Table
from fourfold._support.findings import Finding, Findings
from fourfold._support.json_values import JsonObject
from fourfold._support.number_format import UNDEFINED, amount, decimal, exact, percent
from fourfold._support.records import record
from fourfold._support.wording import joined, listing, option, quoted
from fourfold._tables.class_areas import AREAS

PER_CLASS = ("precision", "recall", "specificity", "f1", "jaccard")
_WORST_CLASSES, _MOST_LABELS = 10, 30


@record()
class ClassTable(Section):
    """The counts and the metrics of every class."""

    analysis: Analysis
    estimates: dict[str, list[Estimate]]
    """By the metric's name, one for each class."""

    @classmethod
    def of(cls, analysis: Analysis) -> Self:
        """Estimate each class's metrics, with its areas if it has a score."""
        names = (
            (*PER_CLASS, *AREAS) if isinstance(analysis.predictions, ScoresByClass) else PER_CLASS
        )
        metrics = [Statistic.named(name).metric for name in names]
        found = estimate_each_class(metrics, analysis.evaluation, analysis.settings)
        for metric in metrics if analysis.optimism else ():
            pairs = zip(analysis.evaluation.classes.labels, found[metric.name], strict=True)
            found[metric.name] = [
                analysis.allowing_for_choice(Statistic(metric, label=label), estimate)
                for label, estimate in pairs
            ]
        return cls(analysis, found)

    @property
    def labels(self) -> tuple[Label, ...]:
        """The classes, in the order of the matrix."""
        return self.analysis.evaluation.classes.labels

    @cached_property
    def counts(self) -> dict[str, Array]:
        """How often each class is true and predicted, and its four counts."""
        c = self.analysis.evaluation.confusion.counts.by_class
        return {"support": c.tp + c.fn, "predicted": c.tp + c.fp, **vars(c)}

    def answer(self) -> Iterator[str]:
        """The class that is missed most often, among a few."""
        recalls = np.array([estimate.value for estimate in self.estimates["recall"]])
        is_binary = self.analysis.evaluation.classes.positive is not None
        if is_binary or not 1 < np.count_nonzero(recalls >= 0) <= LARGEST_GRID:
            return
        row = int(np.nanargmin(recalls))
        if 0 < recalls[row] < np.nanmax(recalls):
            label, share = quoted(self.labels[row]), percent(recalls[row])
            yield f"It is weakest on {label}, of which it catches {share}."

    def findings(self) -> Findings:
        """Classes that are never predicted or never true, and what that does to the averages."""
        return self.analysis.about_predictions(self._findings())

    def _findings(self) -> Findings:
        classes, support = self.analysis.evaluation.classes, self.counts["support"]
        is_true, is_predicted = support > 0, self.counts["predicted"] > 0
        if lost := self._labels_where(is_true & ~is_predicted):
            share = percent(min(support[~is_predicted].sum() / support.sum(), 1))
            verb, whose = ("is", "its") if len(lost) == 1 else ("are", "their")
            wrong = f", so all {whose} cases ({share} of the total) are wrong"
            message = (
                f"{listing(lost)} {verb} never predicted{'' if classes.is_multilabel else wrong}."
            )
            yield Finding("class_never_predicted", message)
        yield from self._collapsed(is_predicted)
        # With a positive class, the other half of the problem is a class even when it is absent.
        are_inferred = not (
            classes.positive is not None or classes.declared or classes.is_multilabel
        )
        if are_inferred and (invented := self._labels_where(is_predicted & ~is_true)):
            be, occur = ("is", "occurs") if len(invented) == 1 else ("are", "occur")
            yield Finding(
                "predicted_not_in_truth",
                f"{listing(invented)} {be} predicted but never {occur} in the truth. Each such "
                "label counts as a class and lowers the macro averages. To count them as invalid "
                f"answers instead, use {option('labels', 'truth')}.",
            )
        if zeroed := self._labels_where(is_true != is_predicted):
            areas = ", of ROC AUC too" if "roc_auc" in self.estimates else ""
            yield Finding(
                "undefined_in_average",
                f"Precision or recall is undefined for {listing(zeroed)}, and so is F1. Macro and "
                f"weighted averages count an undefined value as 0{areas}, so that they never "
                "profit from it.",
            )

    def evidence(self) -> Iterator[Block]:
        """Each class or, of many, the worst. Of a binary problem the headline says it all."""
        evaluation = self.analysis.evaluation
        if evaluation.classes.positive is not None and not is_mask(evaluation):
            return
        names = ["precision", "recall", "f1"]
        names += ["jaccard"] if is_mask(evaluation) else []
        names += ["roc_auc"] if "roc_auc" in self.estimates else []
        title, listed = self.listed()
        columns = {
            Statistic.named(name).title: [
                decimal(self.estimates[name][row].value) for row in listed
            ]
            for name in names
        }
        if evaluation.classes.is_multilabel or len(self.labels) > LARGEST_GRID:  # no grid has them
            for heading, key in (("Actual", "support"), ("Predicted", "predicted")):
                columns[heading] = list(map(amount, self.counts[key][listed].tolist()))
        if (thresholds := self.analysis.label_thresholds) and len(set(thresholds.value)) > 1:
            columns["Threshold"] = [exact(thresholds.value[row]) for row in listed]
        rows = [*zip([str(self.labels[row]) for row in listed], *columns.values(), strict=True)]
        for average in ("macro", "weighted"):
            values = [decimal(self.analysis.value(f"{average}_{name}")) for name in names]
            rows.append((f"{average} average", *values, *[""] * (len(columns) - len(names))))
        yield Heading(title)
        yield Table(["", *columns], rows)
        for row in listed:
            reasons = filter(None, (self.estimates[name][row].undefined for name in names))
            if reason := " and ".join(dict.fromkeys(reasons)):
                yield Paragraph(f"{UNDEFINED} {self.labels[row]}: {reason}.", quiet=True)

    def methods(self) -> Iterator[str]:
        """Why the classes have no intervals, if they were wanted."""
        lacking = [
            name for name, each in self.estimates.items() if not any(map(has_interval, each))
        ]
        is_too_many = len(self.labels) > MOST_RESAMPLED_CLASSES
        if lacking and is_too_many and self.analysis.settings.method != "none":
            yield (
                f"With over {MOST_RESAMPLED_CLASSES} classes, they are not resampled one by one "
                f"for {joined(lacking)}. For one class's interval, name it, as in "
                f"{option('metric', f'{lacking[0]}[{self.labels[0]}]')}."
            )

    def to_dict(self) -> JsonObject:
        """The key `classes`."""
        plain = {key: column.tolist() for key, column in self.counts.items()}
        if thresholds := self.analysis.label_thresholds:
            plain["threshold"] = thresholds.value
        entries: list[JsonObject] = [
            {
                "label": label,
                **{key: column[row] for key, column in plain.items()},
                "metrics": {
                    name: estimate_json(each[row]) for name, each in self.estimates.items()
                },
            }
            for row, label in enumerate(self.labels)
        ]
        return {"classes": entries}

    def tables(self) -> dict[str, Callable[[], FlatTable]]:
        """A row for each class."""
        return {"classes": self._columns}

    def listed(self) -> tuple[str, list[int]]:
        """The heading of the table, and the rows that it shows."""
        is_multilabel, size = self.analysis.evaluation.classes.is_multilabel, len(self.labels)
        noun, room = ("labels", _MOST_LABELS) if is_multilabel else ("classes", LARGEST_GRID)
        if size <= room:
            return noun.title(), list(range(size))
        support, f1 = self.counts["support"], np.nan_to_num([e.value for e in self.estimates["f1"]])
        order = np.lexsort((-support, f1))
        order = order[(support + self.counts["predicted"])[order] > 0]
        worst = order[: _MOST_LABELS if is_multilabel else _WORST_CLASSES].tolist()
        return f"The {len(worst)} worst of {size:,} {noun}, by F1", worst

    def _collapsed(self, is_predicted: Array) -> Findings:
        """Classes that are caught under half as often as cases in general, beyond noise."""
        recalls, overall = self.estimates["recall"], self.analysis.value("micro_recall")
        rows = [row for row in np.flatnonzero(is_predicted) if recalls[row].high < overall / 2]
        if not rows or self.analysis.goal:  # which has weighed the classes against each other
            return
        worst, *others = sorted(rows, key=lambda row: recalls[row].high)
        missed, cases = (amount(self.counts[key][worst].item()) for key in ("fn", "support"))
        message = (
            f"The recall of {quoted(self.labels[worst])} is only {percent(recalls[worst].value)}: "
            f"{missed} of its {cases} cases are missed."
        )
        if others:
            message += f" Most of {listing(self.labels[row] for row in others)} are missed too."
        yield Finding("class_mostly_missed", message)

    def _columns(self) -> FlatTable:
        thresholds = self.analysis.label_thresholds
        metrics = (estimate_columns(name, each) for name, each in self.estimates.items())
        return {
            "label": self.labels,
            **self.counts,
            **({"threshold": thresholds.value} if thresholds else {}),
            **{name: column for columns in metrics for name, column in columns.items()},
        }

    def _labels_where(self, applies: Array) -> list[Label]:
        return [self.labels[row] for row in np.flatnonzero(applies)]
