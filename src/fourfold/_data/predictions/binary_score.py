"""One score for each case, which speaks for the positive one of two classes."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from typing import ClassVar, Self, cast

import numpy as np

from fourfold._columns.classes import Classes
from fourfold._columns.weights import Weights
from fourfold._data.cases import Cases, binary_codes
from fourfold._data.design import SamplingDesign
from fourfold._data.predictions.answers import Answers, PredictedClasses
from fourfold._data.predictions.base import AllRows, Predictions, StatisticKind, Threshold
from fourfold._data.provenance import Provenance
from fourfold._kernels import Array
from fourfold._kernels.scores import dense_ranks, flagged_mask, rows_by_class
from fourfold._kernels.sums import sum_by
from fourfold._metrics.count_arrays import CountArrays
from fourfold._metrics.entry import ProbabilityMetric, ScoreMetric
from fourfold._metrics.scores import ScoreCounts, are_probabilities
from fourfold._metrics.statistic import Statistic
from fourfold._options import Task
from fourfold._rules.costs import CostMatrix, expected_saving, two_class_probabilities
from fourfold._support.records import record
from fourfold._support.wording import quoted
from fourfold._tables.confusion import ConfusionTable
from fourfold._tables.scores import ScoreTable
from fourfold.errors import InputError


@record(kw_only=True)
class BinaryScore(Predictions):
    """The positive class's score, perhaps beside the classes that the model itself predicted."""

    HEADLINE_AREAS: ClassVar = ("roc_auc", "average_precision")

    score: Array
    predicted: Answers | None = None
    saving: Array | None = None
    """What flagging each row is expected to save, if a threshold is on that, not on the score."""
    counted: ScoreTable | None = None
    """The table of these rows, if it is already at hand."""

    @classmethod
    def from_table(
        cls,
        table: ScoreTable,
        provenance: Provenance | None = None,
        prevalence: float | None = None,
    ) -> Self:
        """A table of scores as predictions, with a row for each of its stored scores."""
        is_positive = np.arange(table.size) < len(table.positives)
        weights = Weights.stacked([half.weights for half in table.sorted_by_class])
        cases = Cases(
            classes=table.classes,
            true=binary_codes(table.classes, is_positive),
            design=SamplingDesign(weights, prevalence=prevalence),
        )
        return cls(
            cases=cases,
            provenance=replace(provenance or Provenance(), missing=table.missing),
            lower_is_positive=table.lower_is_positive,
            score=np.concatenate([half.scores for half in table.sorted_by_class]),
            counted=table,
        )

    @classmethod
    def of_being_right(cls, answers: Answers, confidence: Array) -> Self:
        """The binary problem of whether an answer is right, with its confidence as the score."""
        cases = Cases(
            classes=Classes.against_rest("right"),
            true=answers.is_right.view(np.uint8),
            design=answers.cases.design.pooled(),
        )
        return cls(cases=cases, score=confidence)

    @property
    def task(self) -> Task:
        """One score."""
        return Task.SCORE

    @property
    def own_answers(self) -> Answers | None:
        """The classes that the model predicted beside its score, if it did."""
        return self.predicted

    @cached_property
    def score_table(self) -> ScoreTable:
        """The counts at every threshold of the score."""
        if self.counted is not None:
            return self.counted
        return ScoreTable.from_cases(
            self.cases.classes,
            self.score,
            self.cases.is_positive,
            self.cases.design.weights,
            lower_is_positive=self.lower_is_positive,
            is_binned=self.provenance.is_binned,
            missing=self.provenance.missing,
        )

    @property
    def stored_scores(self) -> Array:
        """The score of each row."""
        return self.score

    @property
    def has_binary_score(self) -> bool:
        """The model gave one score, for the positive class."""
        return True

    @property
    def are_between_0_and_1(self) -> bool:
        """Whether every score lies between 0 and 1, give or take rounding."""
        return are_probabilities(*self.score_table.score_range)

    @property
    def why_not_probabilities(self) -> str | None:
        """What keeps the score from being a probability, if anything does."""
        return cast("BinaryScore", self.of_all_rows).score_table.why_not_probabilities

    @cached_property
    def score_ranks(self) -> Array:
        """Each row's place among the distinct scores, in the order that they are flagged."""
        places = dense_ranks(self.score)
        return places if self.lower_is_positive else places.max(initial=0) - places

    @cached_property
    def design_in_table_order(self) -> SamplingDesign:
        """The design of unweighted rows in the order of the sorted scores, the positives first."""
        design = self.cases.design
        if design.group is None:
            return design
        in_order = design.group.take(rows_by_class(self.score, self.cases.is_positive))
        return replace(design.pooled(design.prevalence), group=in_order)

    def row_costs_by_threshold(self) -> CountArrays | None:
        """The sums of the rows' own costs in the four cells, at every threshold."""
        costs = self.cases.weighted_cost_if_wrong
        return None if costs is None else self.sums_by_threshold(costs)

    def sums_by_threshold(self, values: Array) -> CountArrays:
        """The sums of a value of each row in the four cells, at every threshold."""
        scores = self.score_table.counts.scores
        is_positive = self.cases.is_positive
        of_positives = sum_by(self.score_ranks[is_positive], values[is_positive], len(scores))
        of_negatives = sum_by(self.score_ranks[~is_positive], values[~is_positive], len(scores))
        return ScoreCounts(scores, of_positives, of_negatives).cumulative

    def with_saving(self, cost_fp: float, cost_fn: float) -> Self:
        """The predictions ranked by expected saving. The prices serve where rows have no costs."""
        costs = self.cases.costs
        assert not costs.are_summed
        false_alarm = cost_fp if costs.false_alarm is None else costs.false_alarm
        miss = cost_fn if costs.miss is None else costs.miss
        saving = expected_saving(self.score, false_alarm, miss)
        all_rows = self._changed_in_all_rows(lambda score: score.with_saving(cost_fp, cost_fn))
        return replace(self, saving=saving, counted=self.score_table, all_rows=all_rows)

    def without_saving(self) -> Self:
        """The predictions ranked by their score again."""
        all_rows = self._changed_in_all_rows(BinaryScore.without_saving)
        return replace(self, saving=None, counted=self.score_table, all_rows=all_rows)

    def _changed_in_all_rows(
        self, change: Callable[["BinaryScore"], Predictions]
    ) -> AllRows | None:
        """A labelled sample's `all_rows`, with the same change to their score as to its own."""
        if self.all_rows is None:
            return None
        score = cast("BinaryScore", self.all_rows.predictions)
        return replace(self.all_rows, predictions=change(score))

    @property
    def is_ranked_by_saving(self) -> bool:
        """Whether a threshold applies to each case's expected saving, and not to its score."""
        return self.saving is not None

    @property
    def with_ranking_score(self) -> Self:
        """The predictions with whatever a threshold applies to as their score."""
        return self._saving_as_score or self

    @cached_property
    def _saving_as_score(self) -> Self | None:
        """The predictions with the expected saving in the place of the score, if there is one."""
        if self.saving is None:
            return None
        all_rows = self._changed_in_all_rows(lambda score: score.with_ranking_score)
        return replace(
            self,
            score=self.saving,
            saving=None,
            provenance=replace(self.provenance, is_binned=False),
            counted=None,
            all_rows=None if all_rows is None else replace(all_rows, has_bands_of_score=False),
        )

    def table_at(self, threshold: Threshold) -> ConfusionTable:
        """The confusion table at a threshold, read off the sorted scores."""
        return self.with_ranking_score.score_table.confusion_at(_single(threshold))

    def answers_at(self, threshold: Threshold) -> PredictedClasses:
        """The classes that result from flagging the cases whose score reaches a threshold."""
        is_flagged = flagged_mask(
            self.with_ranking_score.score,
            _single(threshold),
            lower_is_positive=self.lower_is_positive,
        )
        table = self.table_at(threshold)
        return PredictedClasses.from_flags(is_flagged, self.cases, self.provenance, table)

    def cheapest_actions(self, matrix: CostMatrix) -> Array:
        """For each row, the place of the action with the lowest expected cost."""
        positive_index = matrix.classes.index(self.cases.classes.positive)
        return matrix.cheapest(*two_class_probabilities(self.score, positive_index))

    def answers_from_actions(self, actions: Array) -> PredictedClasses:
        """The actions of a cost matrix of the two classes, as predicted classes."""
        is_flagged = actions == self.cases.classes.with_negative().positive_index
        return PredictedClasses.from_flags(is_flagged, self.cases, self.provenance)

    def with_answers(self, answers: Answers) -> Self:
        """The same score beside other predicted classes."""
        return replace(self, cases=answers.cases, predicted=answers)

    def select(self, rows: Array | slice, cases: Cases) -> Self:
        """The scores in some rows, as the predictions for `cases`."""
        return replace(
            self,
            cases=cases,
            score=self.score[rows],
            predicted=None if self.predicted is None else self.predicted.select(rows, cases),
            saving=None if self.saving is None else self.saving[rows],
            counted=None,
        )

    def as_binary(self, class_index: int, binary_cases: Cases) -> "BinaryScore":
        """The score for either class. For the negative class, it runs the other way."""
        is_reversed = class_index != self.cases.classes.positive_index
        predicted = self.predicted
        return BinaryScore(
            cases=binary_cases,
            lower_is_positive=self.lower_is_positive != is_reversed,
            score=self.score,
            predicted=None if predicted is None else predicted.as_binary(class_index, binary_cases),
        )

    def score_to_list(self, answers: Answers) -> Array:
        """The number to print beside each listed case is its score."""
        return self.score

    def is_more_confident_when_higher(self, predicted_index: int) -> bool:
        """A higher score speaks for the positive class, unless the score runs the other way."""
        is_flag = predicted_index == self.cases.classes.with_negative().positive_index
        return is_flag != self.lower_is_positive

    def confidence_in(self, answers: Answers, rows: Array) -> Array:
        """The share of all cases whose score speaks less for the answer than each row's does."""
        cases_below = np.zeros(len(rows))
        for half in self.score_table.sorted_by_class:
            places = half.scores.searchsorted(self.score[rows])
            counts = half.weights.cases
            cases_below += places if counts is None else np.append(0, counts.cumsum())[places]
        share_below = cases_below / self.cases.design.weights.total_cases
        is_flagged = answers.pred[rows] == answers.cases.classes.positive_index
        return np.where(is_flagged != self.lower_is_positive, share_below, 1 - share_below)

    def judges_confidence_by(self, metric: ScoreMetric) -> bool:
        """Calibration is always that of the score itself."""
        return False

    def kind_of(self, statistic: Statistic, classes: Classes) -> StatisticKind:
        """One score gives any metric of the positive class, and the areas of either class."""
        metric = statistic.metric
        if not isinstance(metric, ScoreMetric):
            return super().kind_of(statistic, classes)
        kind = StatisticKind.of_score_metric(metric)
        class_index = None if statistic.label is None else classes.index_of(statistic.label)
        is_of_positive_class = not statistic.average and class_index in (
            None,
            classes.positive_index,
        )
        is_of_one_class = class_index is not None or statistic.average == "worst_class"
        if is_of_positive_class or (kind is StatisticKind.AREA and is_of_one_class):
            return kind
        raise InputError(
            f"{statistic.name} needs a score for each class, and there is one score, for "
            f"{quoted(classes.positive)}. Use {metric.name}."
        )

    def case_values(self, statistic: Statistic) -> tuple[Array, Cases]:
        """Each case's loss, for a metric such as the Brier score or the log loss."""
        metric = statistic.metric
        if not isinstance(metric, ProbabilityMetric) or metric.loss is None:
            return super().case_values(statistic)
        return metric.loss(self.score, self.cases.is_positive), self.cases


def _single(threshold: Threshold) -> float:
    """The threshold of one score, which cannot be one for each label."""
    if isinstance(threshold, tuple):
        raise TypeError("One score takes one threshold.")
    return threshold
