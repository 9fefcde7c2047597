"""One model on some cases: its tables at a threshold, and the value of any statistic.

A report, a slice, one class against the rest and a model in a comparison are each an Evaluation,
which is why the same cases give the same answer by every route.
"""

import math
from dataclasses import field, replace
from functools import cached_property

import numpy as np

from fourfold._columns.classes import Classes
from fourfold._data.cases import Cases
from fourfold._data.design import SamplingDesign
from fourfold._data.predictions import (
    Answers,
    BinaryScore,
    PredictedClasses,
    PredictedLabels,
    Predictions,
    ScoresByClass,
    StatisticKind,
    Threshold,
)
from fourfold._data.sheet_answers import estimated_answers
from fourfold._data.strata import Strata, unlabelled_strata_error
from fourfold._data.stratified_table import AnswersByStratum, StratifiedTable
from fourfold._kernels import Array
from fourfold._metrics.averages import averaged
from fourfold._metrics.confusion import SparseConfusion
from fourfold._metrics.entry import CountMetric, Metric, ProbabilityMetric, ScoreMetric
from fourfold._metrics.prevalence import check_both_classes, confusion_at_prevalence
from fourfold._metrics.statistic import Statistic
from fourfold._rules.costs import CostMatrix
from fourfold._support.records import record
from fourfold._tables.class_areas import ClassAreas
from fourfold._tables.confusion import ConfusionTable
from fourfold._tables.scores import ScoreTable


@record()
class Evaluation:
    """A model's predictions, with the threshold or the cost matrix that turns them into answers."""

    predictions: Predictions
    threshold: Threshold | None = None
    """Without one, and without a cost matrix, the model's own answers are evaluated."""
    inherited_risk: float | None = None
    """For a subset of another evaluation, that one's risk: its threshold as a probability."""
    has_default_threshold: bool = False
    """Whether the threshold was neither given nor chosen."""
    cost_matrix: CostMatrix | None = None
    """The costs by which each case gets the cheapest action for its probabilities, if it does."""
    inherited_answers: AnswersByStratum | None = None
    """For a subset of a labelled sample, the answers of all the cases in its strata."""
    _binary_problems: dict[tuple[int, bool], "Evaluation"] = field(default_factory=dict, init=False)

    def __post_init__(self) -> None:
        if self.design.prevalence is None:
            return
        counts = self.scores.counts_at(0) if self.scores else self.confusion.positive_counts
        if counts is None:
            raise TypeError("A target prevalence needs a positive class.")
        check_both_classes(counts)

    @property
    def cases(self) -> Cases:
        """The cases that the predictions are for."""
        return self.predictions.cases

    @property
    def design(self) -> SamplingDesign:
        """How the cases were drawn."""
        return self.predictions.cases.design

    @property
    def binary_score(self) -> BinaryScore:
        """The predictions, for a method that is only ever applied to one score."""
        if not isinstance(self.predictions, BinaryScore):
            raise TypeError(f"This needs one score, not {type(self.predictions).__name__}.")
        return self.predictions

    @property
    def strata(self) -> Strata:
        """The strata, for a method that is only ever applied to a labelled sample."""
        if self.design.strata is None:
            raise TypeError("These cases are no labelled sample.")
        return self.design.strata

    @cached_property
    def on_all_rows(self) -> "Evaluation | None":
        """For a labelled sample, the evaluation of all the rows that were read, labelled or not."""
        all_rows = self.predictions.all_rows
        if all_rows is None:
            return None
        if isinstance(all_rows.predictions, Answers):
            return Evaluation(all_rows.predictions)
        return Evaluation(all_rows.predictions, self.threshold, cost_matrix=self.cost_matrix)

    @property
    def case_count(self) -> int:
        """How many cases there are, labelled or not. For a slice of a sheet it is an estimate."""
        if self.design.strata is None:
            return self.confusion.weights.total_cases
        if self.stratified_table.is_subset:
            return round(self.design.weights.total)
        return int(self.stratified_table.strata.sizes.sum())

    @cached_property
    def stratified_table(self) -> StratifiedTable:
        """The confusion table of a labelled sample, stratum by stratum."""
        answers = self.answers
        return StratifiedTable.from_rows(
            answers.cases.classes,
            self.strata,
            answers.cases.true,
            answers.pred,
            self.design.weights.counts,
            self._answers_by_stratum,
        )

    @cached_property
    def _answers_by_stratum(self) -> AnswersByStratum:
        """How all the cases of each stratum divide among the answers, as counted or estimated."""
        if self.inherited_answers is not None:
            return self.inherited_answers
        all_rows = self.predictions.all_rows
        read = self.on_all_rows or self
        if all_rows is not None and all_rows.strata.has_every_row:
            stratum = all_rows.strata.of_row
            return AnswersByStratum.from_rows(stratum, read.answers.pred, read.design.weights)
        if not isinstance(read.threshold, float):
            return estimated_answers(read.answers, read.strata, None, None)
        score = read.binary_score.with_ranking_score
        return estimated_answers(read.answers, read.strata, score, read.threshold)

    @property
    def why_incomplete(self) -> str | None:
        """What keeps a labelled sample from telling the whole confusion matrix, if anything."""
        if self.design.strata is None or not self._has_answers:
            return None
        return self.stratified_table.why_incomplete

    @property
    def _has_answers(self) -> bool:
        """Whether there are answers, unlike in a problem that was derived to judge a score."""
        return (
            self.threshold is not None or self.predicts_by_cost or self.predictions.has_own_answers
        )

    def check_is_complete(self, refusal: str) -> None:
        """Refuse a labelled sample that cannot tell its confusion matrix. `refusal` says what."""
        if reason := self.why_incomplete:
            raise unlabelled_strata_error(refusal, reason)

    def why_labels_cannot_tell(self, statistic: Statistic) -> str | None:
        """What keeps a labelled sample from telling a statistic, if anything does."""
        if self.design.strata is None or self.all_rows_for(statistic):
            return None
        metric = statistic.metric
        if not isinstance(metric, CountMetric):
            return self.why_incomplete
        class_index = statistic.class_index_in(self.classes)
        if class_index is None or self.design.prevalence is not None:
            return self.why_incomplete
        return self.stratified_table.why_unknown_for_class(class_index, metric)

    def all_rows_for(self, statistic: Statistic) -> "Evaluation | None":
        """The evaluation of a labelled sample's `all_rows`, if a statistic needs no truth."""
        if statistic.needs_truth or self.design.prevalence is not None:
            return None
        return self.on_all_rows

    @cached_property
    def answers(self) -> Answers:
        """The classes or labels that are evaluated: by threshold, by cost, or the model's own."""
        if self.threshold is not None:
            return self.predictions.answers_at(self.threshold)
        if self.predicts_by_cost:
            return self.predictions.answers_from_actions(self.actions)
        if self.predictions.own_answers is None:
            raise TypeError("Scores give answers only at a threshold.")
        return self.predictions.own_answers

    @cached_property
    def confusion(self) -> ConfusionTable:
        """The confusion table of the answers, as counted."""
        if self.threshold is None:
            return self.answers.table
        return self.predictions.table_at(self.threshold) or self.answers.table

    @property
    def classes(self) -> Classes:
        """The classes of the confusion matrix."""
        if self.threshold is None and not self.predicts_by_cost:
            return self.cases.classes
        return self.confusion.classes

    @property
    def scores(self) -> ScoreTable | None:
        """The counts by the positive class's score, if any, before any target prevalence."""
        return self.predictions.score_table

    @property
    def with_ranking_score(self) -> "Evaluation":
        """The evaluation with whatever its threshold applies to as the score."""
        return self._ranked_by_saving if self.predictions.is_ranked_by_saving else self

    @cached_property
    def _ranked_by_saving(self) -> "Evaluation":
        """The evaluation with the expected saving in the place of the score."""
        return Evaluation(self.predictions.with_ranking_score, self.threshold)

    @property
    def predicts_by_cost(self) -> bool:
        """Whether the answers are a cost matrix's actions, which must then all be classes."""
        return self.cost_matrix is not None and not self.cost_matrix.other_actions

    @property
    def has_other_actions(self) -> bool:
        """Whether a cost matrix picks actions such as "refer", beside the model's own answers."""
        return self.cost_matrix is not None and not self.predicts_by_cost

    @cached_property
    def actions(self) -> Array:
        """For each row, the place of the cost matrix's action with the lowest expected cost."""
        if self.cost_matrix is None:
            raise TypeError("Actions need a cost matrix.")
        return self.predictions.cheapest_actions(self.cost_matrix)

    @cached_property
    def risk(self) -> float | None:
        """The threshold probability, whose odds weigh a false alarm in the net benefit.

        It is None if the threshold is no probability strictly between 0 and 1. Without a threshold
        on the score itself, as in a slice, it is that of the evaluation which this is a part of.
        """
        if not isinstance(self.threshold, float) or self.predictions.is_ranked_by_saving:
            return self.inherited_risk
        is_probability = 0 < self.threshold < 1 and not self.predictions.why_not_probabilities
        return self.threshold if is_probability else None

    @cached_property
    def adjusted_counts(self) -> SparseConfusion:
        """The confusion matrix, adjusted to the target prevalence if there is one."""
        return self.adjust_to_prevalence(self.confusion.counts)

    @cached_property
    def adjusted_scores(self) -> ScoreTable | None:
        """The table of the score, adjusted to the target prevalence if there is one."""
        if self.scores is None:
            return None
        return self.scores.at_prevalence(self.design.prevalence)

    def adjust_to_prevalence(self, counts: SparseConfusion) -> SparseConfusion:
        """A confusion matrix of these classes, or resamples of it, at the target prevalence."""
        return confusion_at_prevalence(counts, self.classes.positive_index, self.design.prevalence)

    @cached_property
    def class_areas(self) -> ClassAreas:
        """The areas under the curves of every class, from a score for each."""
        return self.predictions.class_areas(self.confusion)

    @cached_property
    def confidence_as_score(self) -> "Evaluation | None":
        """Being right as a binary problem, scored by the model's confidence in its own answers."""
        answers = self.predictions.own_answers
        if answers is None or answers.confidence is None or self.threshold is not None:
            return None
        return Evaluation(BinaryScore.of_being_right(answers, answers.confidence))

    @property
    def ignores_confidence(self) -> bool:
        """Whether a confidence was given for answers that are not the ones evaluated."""
        return self.predictions.provenance.had_confidence and self.confidence_as_score is None

    def take(self, rows: Array, prevalence: float | None = None) -> "Evaluation":
        """A subset of the rows with the same answers, at its own prevalence unless one is given."""
        predictions = self.predictions
        if self.threshold is not None:
            predictions = predictions.with_answers(self.answers)
        return Evaluation(
            predictions.take(rows, prevalence),
            inherited_risk=self.risk,
            has_default_threshold=self.has_default_threshold,
            cost_matrix=self.cost_matrix,
            inherited_answers=None if self.design.strata is None else self._answers_by_stratum,
        )

    @cached_property
    def as_counted(self) -> "Evaluation":
        """What the confusion table alone says: the same counts, as if of independent cases."""
        return self.as_independent(self.confusion)

    def as_independent(self, table: ConfusionTable) -> "Evaluation":
        """A confusion table as independent cases, at this evaluation's target prevalence."""
        design = SamplingDesign(table.weights, prevalence=self.design.prevalence)
        return _in_merged_rows(table, table.true, table.pred, design)

    @cached_property
    def as_counted_by_group(self) -> "Evaluation":
        """The answers with a row for each cell of each group's table, if that saves many rows."""
        table = self.confusion
        width = int(table.pred.max(initial=0)) + 1
        cell_count = (int(table.true.max(initial=0)) + 1) * width
        if not self.design.gains_by_merging(cell_count):
            return self
        code_type = np.min_scalar_type(cell_count)
        cell_of_row = self.answers.cases.true.astype(code_type) * width
        cell_of_row += self.answers.pred.astype(code_type)
        cells, design = self.design.merged_within_groups(cell_of_row)
        true, pred = np.divmod(cells.astype(np.intp), width)
        return _in_merged_rows(table, true, pred, design)

    def with_perfect_answers(self) -> "Evaluation":
        """The same cases and scores, with every answer right."""
        perfect = self.predictions.with_answers(self.answers.all_right())
        inherited = None if self.design.strata is None else self._answers_by_stratum
        return Evaluation(perfect, inherited_risk=self.risk, inherited_answers=inherited)

    def at_risk_of(self, statistic: Statistic) -> "Evaluation":
        """The evaluation at the threshold probability that a statistic names: net_benefit_0.1.

        A threshold that was given or chosen is kept.
        """
        risk = statistic.metric.risk if isinstance(statistic.metric, CountMetric) else None
        if risk is None or self.risk in (None, risk) or not self.has_default_threshold:
            return self
        return Evaluation(self.predictions, risk)

    def against_rest(self, class_index: int, *, with_score: bool = False) -> "Evaluation":
        """The binary problem of the class or label at one index."""
        if known := self._binary_problems.get((class_index, with_score)):
            return known
        binary: Predictions
        if with_score:
            binary = self.predictions.with_answers(self.answers).against_rest(class_index)
        elif self.design.is_grouped:
            binary = self.as_counted_by_group.answers.against_rest(class_index)
        else:
            share = self.design.target_share(self.classes, class_index)
            binary = PredictedClasses.from_table(
                self.confusion.against_rest(class_index), prevalence=share
            )
        evaluation = Evaluation(binary)
        holds_a_column = with_score and isinstance(self.predictions, ScoresByClass)
        if not holds_a_column:  # keeping one for every class would copy all the scores
            self._binary_problems[class_index, with_score] = evaluation
        return evaluation

    def simplest_problem_for(self, statistic: Statistic) -> tuple["Evaluation", Statistic]:
        """The simplest problem that has a statistic, and what the statistic is called there.

        Whatever is about one class becomes the binary problem of that class, with its cells in
        one order, so that its interval does not depend on how it was reached.
        """
        at_risk = self.at_risk_of(statistic)
        if at_risk is not self:
            return at_risk.simplest_problem_for(statistic)
        statistic = statistic.at_risk(self.risk)
        kind = self.kind_of(statistic)
        without_label = replace(statistic, label=None)
        if on_all_rows := self.all_rows_for(statistic):
            return on_all_rows.simplest_problem_for(statistic)
        if kind is StatisticKind.COUNTS and self.design.strata is not None:
            return self, statistic  # its `stratified_table` gives each class against the rest
        if kind is StatisticKind.COUNTS:
            class_index = statistic.class_index_in(self.classes)
            if class_index is None and not self.confusion.counts.invalid:
                class_index = self.classes.positive_index
            if class_index is None:
                return self, statistic
            return self.against_rest(class_index), without_label
        if statistic.label is not None:
            class_index = self.classes.index_of(statistic.label)
            if self.scores is not None and class_index == self.classes.positive_index:
                return self, without_label
            return self.against_rest(class_index, with_score=True), without_label
        if self._is_about_confidence(statistic) and self.confidence_as_score is not None:
            return self.confidence_as_score, statistic
        return self, statistic

    def kind_of(self, statistic: Statistic) -> StatisticKind:
        """How a statistic is worked out here. One that these predictions cannot give is refused."""
        statistic = statistic.at_risk(self.risk)
        if self._is_about_confidence(statistic):
            return StatisticKind.CALIBRATION
        return self.predictions.kind_of(statistic, self.classes)

    def _is_about_confidence(self, statistic: Statistic) -> bool:
        """Whether a statistic judges the calibration of the confidence in the answers."""
        metric = statistic.metric
        if not isinstance(metric, ScoreMetric) or statistic.average or statistic.label is not None:
            return False
        return (
            StatisticKind.of_score_metric(metric) is StatisticKind.CALIBRATION
            and self.predictions.judges_confidence_by(metric)
            and self.confidence_as_score is not None
        )

    def value(self, statistic: Statistic) -> float:
        """A statistic's value at the target prevalence, or NaN if it is undefined."""
        statistic = statistic.at_risk(self.risk)
        kind = self.kind_of(statistic)
        metric = statistic.metric
        if on_all_rows := self.all_rows_for(statistic):
            return on_all_rows.value(statistic)
        if self.why_labels_cannot_tell(statistic):
            return math.nan
        if kind is StatisticKind.COUNTS:
            counts = self.at_risk_of(statistic).adjusted_counts
            return float(statistic.value_for(counts, self.classes))
        if kind is StatisticKind.MEAN_AREA:
            return self.class_areas.means[statistic.name].value
        if statistic.average == "worst_class":
            by_class = self.confusion.counts.by_class
            return float(
                averaged(metric, self.value_of_each_class(metric), by_class, "worst_class")
            )
        narrowed, narrowed_statistic = self.simplest_problem_for(statistic)
        if narrowed is not self:
            return narrowed.value(narrowed_statistic)
        if self.scores and self.adjusted_scores and isinstance(metric, ScoreMetric):
            depends_on_prevalence = metric.name != "roc_auc"
            table = self.adjusted_scores if depends_on_prevalence else self.scores
            return table.value(metric)
        return self._mean_over_cases(statistic)

    def _mean_over_cases(self, statistic: Statistic) -> float:
        """The weighted mean of a statistic's value for each case."""
        if self.why_not_probabilities(statistic):
            return math.nan
        values, cases = self.case_values(statistic)
        if not len(values):
            return math.nan
        weights = cases.design.weights
        return float(weights.amounts @ values / weights.total)

    def value_of_each_class(self, metric: Metric) -> Array:
        """A metric of every class against the rest."""
        if isinstance(metric, CountMetric):
            return metric.values(self.adjusted_counts.by_class)
        statistics = (Statistic(metric, label=label) for label in self.classes.labels)
        return np.array([self.value(statistic) for statistic in statistics])

    def case_values(self, statistic: Statistic) -> tuple[Array, Cases]:
        """The values that a statistic of the kind `MEAN` is the mean of, and their cases."""
        if self.classes.is_multilabel:  # whose means are all of the answers, not of the scores
            return self.answers.case_values(statistic)
        return self.predictions.case_values(statistic)

    def range_of(self, statistic: Statistic) -> tuple[float, float]:
        """The values that a statistic can take here. A binary Brier score is at most 1."""
        scores = self.predictions
        is_binary = not isinstance(scores, ScoresByClass) or scores.scores.table.shape[1] == 2
        if statistic.name == "brier" and is_binary:
            return 0, 1
        return statistic.metric.range

    def why_undefined(self, statistic: Statistic) -> str:
        """The reason that a statistic's value is NaN."""
        statistic = statistic.at_risk(self.risk)
        if reason := self.why_labels_cannot_tell(statistic):
            return reason
        if self.kind_of(statistic) is StatisticKind.COUNTS:
            return statistic.why_undefined_for(self.adjusted_counts, self.classes)
        narrowed, _ = self.simplest_problem_for(statistic)
        if reason := narrowed.why_not_probabilities(statistic):
            return reason
        if narrowed.scores is not None:
            return _why_undefined_for_score(statistic, narrowed.scores)
        if self.classes.is_multilabel:
            return "no case has a label"
        return "the truth has only one class"

    def why_not_probabilities(self, statistic: Statistic) -> str | None:
        """What keeps the scores from being probabilities, if a statistic needs them to be."""
        if isinstance(statistic.metric, ProbabilityMetric) and self.predictions.has_scores:
            return self.predictions.why_not_probabilities
        return None


def _in_merged_rows(
    table: ConfusionTable, true: Array, pred: Array, design: SamplingDesign
) -> Evaluation:
    """The evaluation of some rows of answers, which add up to a confusion table."""
    cases = Cases(classes=table.classes, true=true, design=design, label_sets=table.label_sets)
    kind = PredictedLabels if table.classes.is_multilabel else PredictedClasses
    return Evaluation(kind(cases=cases, pred=pred, counted=table))


def _why_undefined_for_score(statistic: Statistic, table: ScoreTable) -> str:
    """The reason that a metric of one score has no value."""
    metric = statistic.metric
    is_for_class = statistic.label is not None
    if reason := metric.why_undefined(table.counts_at(0), for_class=is_for_class):
        return reason
    if isinstance(metric, ProbabilityMetric):
        for reason, applies in metric.undefined:
            if applies(table.counts):
                return reason
    return "there are no cases"
