"""A score for every class of a multiclass problem, or for every label of a multilabel one."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import ClassVar, Self, cast

import numpy as np

from fourfold._columns.classes import Classes
from fourfold._data.cases import Cases
from fourfold._data.cross_fitted import CrossFitted
from fourfold._data.predictions.answers import Answers, PredictedLabels
from fourfold._data.predictions.base import Predictions, StatisticKind, Threshold
from fourfold._data.predictions.binary_score import BinaryScore
from fourfold._kernels import Array
from fourfold._kernels.scores import flagged_mask
from fourfold._metrics.averages import occurring_classes
from fourfold._metrics.class_scores import ScoreMatrix
from fourfold._metrics.entry import RowMetric, ScoreMetric
from fourfold._metrics.label_sets import (
    encode_sets,
    entries_equal_to,
    indicators_by_label,
    with_unknown,
)
from fourfold._metrics.scores import case_log_loss
from fourfold._metrics.statistic import Statistic
from fourfold._options import Task
from fourfold._rules.costs import CostMatrix
from fourfold._support.records import record
from fourfold._support.wording import quoted
from fourfold._tables.class_areas import AREAS, ClassAreas
from fourfold._tables.confusion import ConfusionTable
from fourfold.errors import InputError

_USUAL_TOP_K = (2, 3, 5)


@record(kw_only=True)
class ScoresByClass(Predictions):
    """A matrix of scores, in which each class or label is judged against the rest by its column."""

    HEADLINE_AREAS: ClassVar = ("macro_roc_auc", "macro_average_precision")

    scores: ScoreMatrix
    predicted: Answers | None = None

    @property
    def own_answers(self) -> Answers | None:
        """The classes or labels that the model predicted beside its scores, if it did."""
        return self.predicted

    @property
    def stored_scores(self) -> Array:
        """Every score, without the zeros that a sparse matrix leaves out."""
        table = self.scores.table
        return table if isinstance(table, np.ndarray) else table.data

    @property
    def has_score_for_each_class(self) -> bool:
        """Every class or label has a column of scores."""
        return True

    @property
    def are_between_0_and_1(self) -> bool:
        """Whether every score lies between 0 and 1, give or take rounding."""
        return self.scores.are_between_0_and_1

    @property
    def why_not_probabilities(self) -> str | None:
        """What keeps the scores from being probabilities, if anything does."""
        return self.scores.why_not_probabilities

    def class_areas(self, confusion: ConfusionTable) -> ClassAreas:
        """Each class's areas against the rest. The classes that occur in `confusion` count."""
        cases = self.cases
        return ClassAreas(
            self.scores,
            cases.rows_of_each_class(),
            occurring_classes(confusion.counts.by_class),
            cases.design.weights,
            None if cases.classes.is_multilabel else cases.true,
            self.lower_is_positive,
            cases.unknown_rows_of_each_label(),
        )

    def with_answers(self, answers: Answers) -> Self:
        """The same scores beside other answers."""
        return replace(self, cases=answers.cases, predicted=answers)

    def select(self, rows: Array | slice, cases: Cases) -> Self:
        """The scores in some rows, as the predictions for `cases`."""
        return replace(
            self,
            cases=cases,
            scores=self.scores if isinstance(rows, slice) else self.scores.take(rows),
            predicted=None if self.predicted is None else self.predicted.select(rows, cases),
        )

    def as_binary(self, class_index: int, binary_cases: Cases) -> BinaryScore:
        """The column of one class or label, as the score of a binary problem."""
        predicted = self.predicted
        return BinaryScore(
            cases=binary_cases,
            lower_is_positive=self.lower_is_positive,
            score=self.scores.column(class_index),
            predicted=None if predicted is None else predicted.as_binary(class_index, binary_cases),
        )

    def against_rest(self, class_index: int) -> BinaryScore:
        """The binary problem of one class or label, without the rows where it is unknown."""
        return cast("BinaryScore", super().against_rest(class_index))

    def kind_of(self, statistic: Statistic, classes: Classes) -> StatisticKind:
        """A metric of scores is given for one class, and the areas also as averages."""
        metric = statistic.metric
        if not isinstance(metric, ScoreMetric):
            return super().kind_of(statistic, classes)
        if statistic.label is not None:
            classes.index_of(statistic.label)  # which refuses an unknown class
            return StatisticKind.of_score_metric(metric)
        if statistic.average == "worst_class":
            return StatisticKind.of_score_metric(metric)
        if metric.name in AREAS and statistic.average in ("macro", "weighted"):
            return StatisticKind.MEAN_AREA
        example = quoted(f"{metric.name}[{classes.labels[-1]}]")
        average = "macro" if metric.name in AREAS else "worst_class"
        alternative = f", or ask for {average}_{metric.name}" if metric.better else ""
        raise InputError(
            f"{statistic.name} is not offered for a score for each class. Name one class, as in "
            f"{example}{alternative}."
        )


@record(kw_only=True)
class ClassScores(ScoresByClass):
    """A score for each class. Unless the model gave classes too, the highest score predicts."""

    predicted: Answers

    @property
    def task(self) -> Task:
        """A score for each class."""
        return Task.CLASS_SCORES

    @property
    def has_column_of_no_class(self) -> bool:
        """Whether a column of scores is for what is no class, such as an ignored label."""
        return len(self.scores.column_of_class) > len(self.cases.classes.labels)

    @property
    def answers_by_highest_score(self) -> bool:
        """Whether the model's answer is always the class with the highest score."""
        return np.array_equal(self.predicted.pred, self.scores.top_classes())

    @property
    def multiclass_score_metrics(self) -> list[str]:
        """The names of the top-k accuracies that are not trivially 1, and of the mean losses."""
        class_count = len(self.cases.classes.labels)
        names = [f"top_{k}_accuracy" for k in _USUAL_TOP_K if k < class_count]
        names += ["log_loss", "brier"]
        if self.why_not_probabilities:
            names.append("ece")  # so that the report says why it is undefined
        return names

    def cheapest_actions(self, matrix: CostMatrix) -> Array:
        """For each row, the place of the action with the lowest expected cost."""
        return matrix.cheapest(self.scores.dense, self.scores.column_of_class)

    def answers_from_actions(self, actions: Array) -> Answers:
        """The actions of a cost matrix as predicted classes, each with its probability."""
        confidence = self.scores.scores_for(actions)
        return replace(self.predicted, pred=actions, confidence=confidence, counted=None)

    def judges_confidence_by(self, metric: ScoreMetric) -> bool:
        """The calibration error is that of the top class. Other fits need one named class."""
        return metric.name.startswith("ece")

    def kind_of(self, statistic: Statistic, classes: Classes) -> StatisticKind:
        """Scores of classes that exclude each other also give top-k accuracy and mean losses."""
        metric = statistic.metric
        if isinstance(metric, RowMetric) and not metric.of_case and statistic.average != "samples":
            is_top_k = bool(metric.k)  # and otherwise it is the one-vs-one ROC AUC
            return StatisticKind.MEAN if is_top_k else StatisticKind.MEAN_AREA
        if isinstance(metric, ScoreMetric) and not statistic.average and statistic.label is None:
            kind = StatisticKind.of_score_metric(metric)
            # Without probabilities, the calibration error is undefined rather than refused.
            is_undefined = self.judges_confidence_by(metric) and self.why_not_probabilities
            if kind is StatisticKind.MEAN or (kind is StatisticKind.CALIBRATION and is_undefined):
                return kind
        return super().kind_of(statistic, classes)

    def case_values(self, statistic: Statistic) -> tuple[Array, Cases]:
        """Each case's top-k hit, squared error or log loss."""
        metric = statistic.metric
        if isinstance(metric, RowMetric):
            return self._rank_of_true_class < metric.k, self.cases
        if metric.name == "brier":
            return self.scores.squared_errors(self.cases.true), self.cases
        return case_log_loss(self.scores.scores_for(self.cases.true)), self.cases

    @cached_property
    def _rank_of_true_class(self) -> Array:
        """For each row, how many classes are scored above the true one."""
        return self.scores.ranks(self.cases.true)


@record(kw_only=True)
class LabelScores(ScoresByClass):
    """A score for each label, of which a case may have any number."""

    cross_fitted: CrossFitted | None = None
    """The out-of-sample answers, if the labels' thresholds were chosen on these cases."""

    @property
    def task(self) -> Task:
        """A score for each label."""
        return Task.LABEL_SCORES

    def select(self, rows: Array | slice, cases: Cases) -> Self:
        """The scores in some rows, with any out-of-sample answers to those rows."""
        cross_fitted = None if self.cross_fitted is None else self.cross_fitted.take(rows)
        return replace(super().select(rows, cases), cross_fitted=cross_fitted)

    def answers_at(self, threshold: Threshold) -> PredictedLabels:
        """The labels whose score reaches their own threshold."""
        return self.answers_from_flags(self.flagged_rows(threshold))

    def flagged_rows(self, threshold: Threshold) -> list[Array]:
        """For each label, the positions of the rows whose score reaches its threshold."""
        thresholds = np.broadcast_to(threshold, len(self.cases.classes.labels)).tolist()
        return [
            np.flatnonzero(flagged_mask(score, cut, lower_is_positive=self.lower_is_positive))
            for score, cut in zip(self.scores.columns(len(thresholds)), thresholds, strict=True)
        ]

    def answers_from_flags(self, flagged_rows: Sequence[Array]) -> PredictedLabels:
        """The answers that give each label to some rows. Unknown labels stay unknown."""
        cases = self.cases
        assert cases.label_sets is not None
        flagged = indicators_by_label(flagged_rows, cases.row_count)
        unknown = entries_equal_to(cases.label_sets, -1)[cases.true]
        # The predicted sets may be new ones, so the true sets are coded again together with them.
        sets, (new_codes, pred) = encode_sets([cases.label_sets, with_unknown(flagged, unknown)])
        recoded = replace(cases, label_sets=sets, true=new_codes[cases.true])
        return PredictedLabels(cases=recoded, provenance=self.provenance, pred=pred)
