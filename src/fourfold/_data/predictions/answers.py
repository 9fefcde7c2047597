"""Hard predictions: a class, or a set of labels, for each case."""

from dataclasses import replace
from functools import cached_property
from typing import Self, cast

import numpy as np

from fourfold._data.cases import Cases, binary_codes
from fourfold._data.design import SamplingDesign
from fourfold._data.predictions.base import Predictions
from fourfold._data.provenance import Provenance
from fourfold._kernels import Array
from fourfold._kernels.sums import sum_by
from fourfold._metrics.averages import occurring_classes
from fourfold._metrics.count_arrays import CountArrays, evaluate_in_floats
from fourfold._metrics.entry import CountMetric, RowMetric
from fourfold._metrics.label_sets import SetConfusion, has_class
from fourfold._metrics.statistic import Statistic
from fourfold._options import Task
from fourfold._support.records import record
from fourfold._tables.confusion import ConfusionTable


@record(kw_only=True)
class Answers(Predictions):
    """Predictions that are right or wrong as they stand, and so have a confusion table."""

    pred: Array
    """Each row's answer, in the same codes as the truth."""
    confidence: Array | None = None
    """The probability that the model gave to each row's predicted class."""
    counted: ConfusionTable | None = None
    """The table of these rows, if it is already at hand."""

    @cached_property
    def table(self) -> ConfusionTable:
        """The confusion table."""
        if self.counted is not None:
            return self.counted
        cases = self.cases
        return ConfusionTable.aggregate(
            cases.classes,
            cases.true,
            self.pred,
            cases.design.weights,
            self.provenance.missing,
            cases.label_sets,
        )

    @cached_property
    def row_cells(self) -> Array:
        """Each row's place among the stored cells of the confusion table."""
        return self.table.cells_of(self.cases.true, self.pred)

    @property
    def is_right(self) -> Array:
        """Which rows have the right class, or exactly the right labels."""
        return np.asarray(self.cases.true == self.pred)

    @property
    def is_flagged(self) -> Array:
        """Which rows of a binary problem are predicted to be positive."""
        return np.asarray(self.pred == self.cases.classes.positive_index)

    @property
    def binary_cells(self) -> Array:
        """Each row's cell in a binary problem: 0 to 3 for tn, fp, fn and tp."""
        return np.asarray(2 * self.cases.is_positive.view(np.uint8) + self.is_flagged)

    @cached_property
    def counts_by_group(self) -> CountArrays:
        """The four counts of a binary problem, each with a value for every group."""
        tn, fp, fn, tp = self.cases.design.weight_by_kind_and_group(self.binary_cells, 4)
        return CountArrays(tp=tp, fp=fp, fn=fn, tn=tn)

    def row_costs_by_cell(self) -> CountArrays | None:
        """The sums of the rows' own costs in the four cells, or None without costs by row."""
        if self.cases.weighted_cost_if_wrong is None:
            return None
        tn, fp, fn, tp = sum_by(self.binary_cells, self.cases.weighted_cost_if_wrong, 4).tolist()
        return CountArrays(tp=tp, fp=fp, fn=fn, tn=tn)

    def all_right(self) -> Self:
        """The answers that a perfect model would give to the same cases."""
        return replace(self, pred=self.cases.true, counted=None)

    @property
    def own_answers(self) -> Self:
        """Answers are their own answers."""
        return self

    def with_answers(self, answers: "Answers") -> "Answers":
        """There are no scores to keep, so this is just the other answers."""
        return answers

    def select(self, rows: Array | slice, cases: Cases) -> Self:
        """The answers in some rows, as the predictions for `cases`."""
        confidence = None if self.confidence is None else self.confidence[rows]
        return replace(self, cases=cases, pred=self.pred[rows], confidence=confidence, counted=None)

    def as_binary(self, class_index: int, binary_cases: Cases) -> "PredictedClasses":
        """Whether each answer is, or includes, the class at one index."""
        is_predicted = has_class(self.pred, class_index, self.cases.label_sets)
        return PredictedClasses(cases=binary_cases, pred=is_predicted.view(np.uint8))

    def against_rest(self, class_index: int) -> "PredictedClasses":
        """The binary problem of one class or label, without the rows where it is unknown."""
        return cast("PredictedClasses", super().against_rest(class_index))


@record(kw_only=True)
class PredictedClasses(Answers):
    """One predicted class for each case. A code past the last class is an invalid answer."""

    @classmethod
    def from_table(
        cls,
        table: ConfusionTable,
        provenance: Provenance | None = None,
        prevalence: float | None = None,
    ) -> Self:
        """A confusion table as predictions, with a row for each of its stored cells."""
        design = SamplingDesign(table.weights, prevalence=prevalence)
        return cls(
            cases=Cases(classes=table.classes, true=table.true, design=design),
            provenance=replace(provenance or Provenance(), missing=table.missing),
            pred=table.pred,
            counted=table,
        )

    @classmethod
    def from_flags(
        cls,
        is_flagged: Array,
        cases: Cases,
        provenance: Provenance,
        counted: ConfusionTable | None = None,
    ) -> Self:
        """The answers that call the flagged cases positive, and the others negative."""
        cases = cases.with_negative_class()
        pred = binary_codes(cases.classes, is_flagged)
        return cls(cases=cases, provenance=provenance, pred=pred, counted=counted)

    @property
    def task(self) -> Task:
        """Classes of which one is the positive class accept more options."""
        return Task.CLASSES if self.cases.classes.positive is None else Task.BINARY


@record(kw_only=True)
class PredictedLabels(Answers):
    """A set of predicted labels for each case, as a code among the cases' `label_sets`."""

    @property
    def task(self) -> Task:
        """Sets of labels."""
        return Task.LABEL_SETS

    @cached_property
    def labelled_rows(self) -> Array:
        """The positions of the rows that have a true or a predicted label."""
        return np.flatnonzero(occurring_classes(self._set_counts.by_cell)[self.row_cells])

    def case_values(self, statistic: Statistic) -> tuple[Array, Cases]:
        """Each case's value of a metric such as the Hamming loss, or of a samples average."""
        metric = statistic.metric
        if isinstance(metric, RowMetric):
            return self._values_of_row_metric(metric)
        assert isinstance(metric, CountMetric)
        # As with classes, a case with no label at all is left out, and undefined is the worst.
        by_cell = metric.values(self._set_counts.by_cell)
        by_cell = np.nan_to_num(by_cell, nan=metric.worst, posinf=np.inf)
        return by_cell[self.row_cells[self.labelled_rows]], self._labelled_cases

    def _values_of_row_metric(self, metric: RowMetric) -> tuple[Array, Cases]:
        """Each case's subset accuracy or Hamming loss, with the weights to average them by."""
        counts = self._set_counts
        values = evaluate_in_floats(metric.of_case, counts.by_cell)[self.row_cells]
        if metric.name != "hamming_loss" or not counts.unknown.nnz:
            return values, self.cases
        # Each known label counts once, so a case weighs as much as it has known labels.
        known_labels = evaluate_in_floats("tp + fp + fn + tn", counts.by_cell)[self.row_cells]
        design = self.cases.design
        design = replace(design, weights=design.weights.scaled(known_labels))
        return values, replace(self.cases, design=design)

    @cached_property
    def _labelled_cases(self) -> Cases:
        """The cases that a samples average is over."""
        return self.cases.take(self.labelled_rows)

    @property
    def _set_counts(self) -> SetConfusion:
        """The counts of each pair of a true and a predicted set of labels."""
        counts = self.table.counts
        assert isinstance(counts, SetConfusion)
        return counts
