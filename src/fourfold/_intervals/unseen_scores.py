"""Heavy cases that a sample may lack, and the room for them in metrics of scores or of label sets.

The usual intervals allow for one more case like those of its class that were seen. Three kinds of
case are not like those, and a sample often has none of them:

- A case in a thinly sampled range of scores. If all flagged cases were labelled and one in 50 of
  the rest, every positive that was seen may weigh 1, though a missed one would weigh 50.
- A case of the heavier class that scores as the other class does, as one with a wrong label would.
  At a target prevalence of 1%, one high-scoring negative may outweigh 99 positives.
- A case that misses a label, where the wrong cases that were seen are lighter than the others.

A metric is worked out again with a few such cases added, and its interval is widened by the change.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property, wraps

import numpy as np

from fourfold._data.evaluation import Evaluation
from fourfold._data.predictions import ClassScores, StatisticKind
from fourfold._intervals.difference import Difference, range_of_change, widened_to
from fourfold._intervals.estimate import Estimates, Settings, Values
from fourfold._intervals.influence import influence_on
from fourfold._intervals.unseen import unseen_count, widened_by
from fourfold._kernels import Array
from fourfold._metrics.entry import ProbabilityMetric, ScoreMetric
from fourfold._metrics.prevalence import class_factors, scores_at_prevalence
from fourfold._metrics.scores import ScoreCounts
from fourfold._metrics.statistic import Statistic
from fourfold._support.records import record
from fourfold._tables.class_areas import AREAS, ClassAreas
from fourfold._tables.outcome import NOTABLY_HEAVIER, hits_and_misses
from fourfold._tables.scores import ScoreTable
from fourfold._tables.weights_by_score import ClassAgainstRival

Method = Callable[[Values, Evaluation, Settings], Estimates]

_SENSITIVE_TO_HEAVIER_CLASS = (
    "average_precision",
    "calibration_slope",
    "calibration_intercept",
    "observed_expected",
)
"""The metrics whose usual intervals cover too seldom if one class weighs far more."""


def with_room_for_heavy_cases(method: Method) -> Method:
    """A method for metrics of scores, with its intervals widened for unseen heavy cases."""

    @wraps(method)
    def widened(values: Values, evaluation: Evaluation, settings: Settings) -> Estimates:
        """The method's estimates. Those of a method that the user named are left as they are."""
        estimates = method(values, evaluation, settings)
        design = evaluation.design
        has_weights = design.weights.weighted or design.prevalence is not None
        if not has_weights or settings.method in ("bootstrap", "delong", "newcombe"):
            return estimates
        changes = _UnseenCases(evaluation, settings).changes(values)
        return {
            statistic: widened_by(estimate, changes[statistic], evaluation.range_of(statistic))
            for statistic, estimate in estimates.items()
        }

    return widened


def difference_with_room_for_heavy_cases(
    statistic: Statistic, difference: Difference, a: Evaluation, b: Evaluation, settings: Settings
) -> Difference:
    """A difference in a metric of scores, widened for unseen cases in thinly sampled scores.

    If the sample was drawn by one model's scores, it lacks the very cases that this model gets
    wrong. The other model may get those right, or wrong as well.
    """
    change = difference.change
    if not a.design.weights.weighted or settings.method == "bootstrap":
        return difference
    of_a, of_b = (
        _UnseenCases(model, settings, is_for_difference=True).changes({statistic: value})[statistic]
        for model, value in ((a, difference.a), (b, difference.b))
    )
    if_both_are_wrong = sum(of_b) - sum(of_a)  # with the unseen cases of every class together
    changes = [if_both_are_wrong]
    association_of_a, association_of_b = map(_association_with_weights, (a, b))
    # The model whose scores go with the weights is the one that the sample was drawn by.
    if association_of_a >= association_of_b:
        changes += [-if_only_a_is_wrong for if_only_a_is_wrong in of_a]
    if association_of_b >= association_of_a:
        changes += of_b
    widened = widened_by(change, changes, range_of_change(statistic))
    if (widened.low, widened.high) == (change.low, change.high):
        return difference
    return widened_to(difference, widened, settings)


def _association_with_weights(evaluation: Evaluation) -> float:
    """The rank association of weight with a model's score. It is 0 with a score for each class."""
    sides = evaluation.scores.sides if evaluation.scores else []
    return max((side.rank_association for side in sides if side.weights_depend_on_score), default=0)


def relative_weight_of_positives(table: ScoreTable, prevalence: float | None) -> float:
    """How many times a positive outweighs a negative with the same score, at any prevalence."""
    positives, negatives = (half.weights for half in table.sorted_by_class)
    relative_weight = 1.0
    if positives.weighted or negatives.weighted:
        sides = table.sides
        if sides and sides[0].relative_weight:
            relative_weight = sides[0].relative_weight.estimate
    if prevalence is None:
        return relative_weight
    positive_factor, negative_factor = class_factors(positives.total, negatives.total, prevalence)
    return relative_weight * float(positive_factor / negative_factor)


def counts_with_thinly_sampled_cases(
    evaluation: Evaluation, settings: Settings
) -> Iterator[ScoreCounts]:
    """The counts of one score with unseen cases added, for each class that may lack heavy ones."""
    unseen = _UnseenCases(evaluation, settings)
    for side in evaluation.binary_score.score_table.sides:
        if (shares := side.in_thinly_sampled_scores()) is not None:
            yield side.counts_with(unseen.count * shares)


def _design_effect_on_errors(evaluation: Evaluation) -> float:
    """How many unseen cases come as one: the groups' design effect on an area or the Hamming loss.

    With one score, it is at most the cases per group of the class that has fewer. In runs both
    classes have as many, and a group's many negatives say nothing of its positives.
    """
    design = evaluation.design
    if not design.is_grouped:
        return 1
    if_alike = design.cases_per_group
    if evaluation.scores is not None:
        cases = [half.weights.effective_size for half in evaluation.scores.sorted_by_class]
        cases_per_group = np.divide(cases, evaluation.cases.groups_by_class)
        if_alike = max(cases_per_group.min(), 1)
        proxy = Statistic.named("roc_auc")
    elif evaluation.classes.is_multilabel:
        proxy = Statistic.named("hamming_loss")
    else:
        proxy = Statistic.named("macro_roc_auc")
    value = evaluation.value(proxy)
    if math.isnan(value):
        return if_alike
    return influence_on(proxy, value, evaluation).design_effect(if_alike)


def _without_certainty(counts: ScoreCounts) -> ScoreCounts:
    """Counts with probabilities of 0 and 1 moved to the most extreme of the others.

    Those are mostly rounded, and a case that is only imagined there would have an infinite loss.
    """
    uncertain = counts.scores[(counts.scores > 0) & (counts.scores < 1)]
    if not len(uncertain):
        return counts
    scores = counts.scores.clip(uncertain.min(), uncertain.max())
    return ScoreCounts(scores, counts.positives, counts.negatives)


@record()
class _UnseenCases:
    """The cases to imagine, and the changes that they would make to metrics."""

    evaluation: Evaluation
    settings: Settings
    is_for_difference: bool = False
    """Whether to imagine only the cases that could favour one model over another."""

    @cached_property
    def count(self) -> float:
        """How many cases of a kind are imagined."""
        return unseen_count(self.settings) * _design_effect_on_errors(self.evaluation)

    @property
    def prevalence(self) -> float | None:
        """The target prevalence, if there is one."""
        return self.evaluation.design.prevalence

    def changes(self, values: Values) -> dict[Statistic, list[float]]:
        """How far each statistic would move with each kind of case."""
        evaluation = self.evaluation
        if evaluation.scores is not None:
            return self._changes_for_one_score(values, evaluation.scores)
        changes: dict[Statistic, list[float]] = {statistic: [] for statistic in values}
        for statistic, value in values.items():
            if evaluation.kind_of(statistic) is StatisticKind.MEAN_AREA:
                changes[statistic] += self._changes_in_mean_area(statistic, evaluation.class_areas)
            elif isinstance(statistic.metric, ProbabilityMetric):
                changes[statistic] += self._changes_in_mean_loss(statistic, value)
            elif evaluation.classes.is_multilabel and not self.is_for_difference:
                changes[statistic] += self._changes_in_multilabel_mean(statistic, value)
        return changes

    def _thinly_sampled(self, side: ClassAgainstRival) -> Array | None:
        """One unseen case in a side's thinly sampled scores, if such cases are to be imagined."""
        if self.is_for_difference and not side.weights_depend_on_score:
            return None
        return side.in_thinly_sampled_scores()

    def _changes_for_one_score(
        self, values: Values, table: ScoreTable
    ) -> dict[Statistic, list[float]]:
        """The changes in metrics of one score."""
        changes: dict[Statistic, list[float]] = {statistic: [] for statistic in values}
        sensitive = [each for each in values if each.metric.name in _SENSITIVE_TO_HEAVIER_CLASS]
        for side in table.sides:
            kinds = [(self._thinly_sampled(side), list(values))]
            if sensitive and not self.is_for_difference:
                kinds.append((side.among_rivals(self.prevalence), sensitive))
            for shares, statistics in kinds:
                if shares is None:
                    continue
                counts = scores_at_prevalence(
                    side.counts_with(self.count * shares), self.prevalence
                )
                for statistic in statistics:
                    if isinstance(statistic.metric, ScoreMetric):
                        changed = float(statistic.metric.compute(counts))
                        if math.isinf(changed) and statistic.metric.name == "log_loss":
                            changed = float(statistic.metric.compute(_without_certainty(counts)))
                        changes[statistic].append(changed - values[statistic])
        return changes

    def _changes_in_mean_area(self, statistic: Statistic, areas: ClassAreas) -> Iterator[float]:
        """The change in a mean of the classes' areas, for each class that may lack heavy cases.

        The AUC of one against one is taken to change as the macro average of ROC AUC does.
        """
        tables = [table for table in areas.tables if table is not None]
        total_support = sum(table.positives.weights.total for table in tables)
        metric = AREAS.get(statistic.metric.name, AREAS["roc_auc"])
        of_class = Statistic(metric)
        for table in tables:
            share = 1 / int(np.count_nonzero(areas.occurs))
            if statistic.average == "weighted":
                share = table.positives.weights.total / total_support
            changes = self._changes_for_one_score({of_class: table.value(metric)}, table)
            yield from (share * change for change in changes[of_class])

    def _changes_in_multilabel_mean(self, statistic: Statistic, value: float) -> Iterator[float]:
        """The change in the Hamming loss or a per-sample average, from cases that miss a label.

        Those have the typical weight of all cases. Only its excess over the seen errors' is added.
        """
        table = self.evaluation.confusion
        _, errors = hits_and_misses(table.true == table.pred, table.weights)
        seen_weight = np.nan_to_num(errors.typical_weight)
        if not table.weights.are_unequal or errors.expected_weight < NOTABLY_HEAVIER * seen_weight:
            return
        excess_of_one = float(errors.expected_weight - seen_weight) * table.weights.safe_scale
        excess_weight = self.count * excess_of_one
        if statistic.name == "hamming_loss":
            by_label = table.counts.by_class
            known_labels = by_label.tp + by_label.fp + by_label.fn + by_label.tn
            yield excess_weight / float(known_labels.sum())
        elif statistic.average == "samples" and statistic.metric.range == (0, 1):
            _, labelled = self.evaluation.case_values(statistic)
            share = excess_weight / (labelled.design.weights.total + excess_weight)
            yield share * (statistic.metric.worst - value)

    def _changes_in_mean_loss(self, statistic: Statistic, value: float) -> Iterator[float]:
        """The change in a mean loss of many classes, from the class that may lack most weight."""
        evaluation = self.evaluation
        predictions = evaluation.predictions
        if not isinstance(predictions, ClassScores):
            return
        lacking = np.zeros(len(evaluation.class_areas.tables))  # as shares of the total weight
        for class_index, table in enumerate(evaluation.class_areas.tables):
            sides = table.sides if table else []
            if sides and (shares := self._thinly_sampled(sides[0])) is not None:
                lacking[class_index] = self.count * shares.sum()
        if not lacking.any():
            return
        cases = evaluation.cases
        class_index = int(lacking.argmax())
        relabelled = replace(cases, true=np.full_like(cases.true, class_index))
        losses, _ = replace(predictions, cases=relabelled).case_values(statistic)
        weights = cases.design.weights
        squares = np.square(weights.amounts / weights.total) / weights.effective_counts
        is_rival = cases.true != class_index
        losses = np.minimum(losses, losses[np.isfinite(losses)].max(initial=0))  # as for one score
        unseen_loss = np.average(losses[is_rival], weights=squares[is_rival])
        yield (unseen_loss - value) * lacking.max() / (1 + lacking.max())
