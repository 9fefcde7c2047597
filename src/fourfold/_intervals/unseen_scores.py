"""Heavy cases that a sample of scores may lack, and the room that its intervals leave for them.

The usual intervals allow for one more case like those of its class that were seen. Two kinds of
case are not like those, and a sample often has none of either:

- A case in a thinly sampled range of scores. If all flagged cases were labelled and one in 50 of
  the rest, every positive that was seen may weigh 1, though a missed one would weigh 50.
- A case of the heavier class that lies further among the other class than any that was seen. At a
  target prevalence of 1%, one more high-scoring negative may outweigh 99 positives.

A metric is worked out again with a few such cases added, and its interval is widened by the change.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property, wraps
from typing import Self

import numpy as np

from fourfold._data.evaluation import Evaluation
from fourfold._data.predictions import ClassScores, StatisticKind
from fourfold._intervals.difference import Difference, p_from_ends, range_of_change
from fourfold._intervals.estimate import Estimates, Settings, Values
from fourfold._intervals.unseen import unseen_count, widened_by
from fourfold._kernels import Array
from fourfold._kernels.sums import sum_by
from fourfold._metrics.entry import ProbabilityMetric, ScoreMetric
from fourfold._metrics.prevalence import class_factors, scores_at_prevalence
from fourfold._metrics.scores import ScoreCounts
from fourfold._metrics.statistic import Statistic
from fourfold._support.records import record
from fourfold._tables.class_areas import AREAS, ClassAreas
from fourfold._tables.scores import ScoreTable

Method = Callable[[Values, Evaluation, Settings], Estimates]

_ROUNDING_ERROR = 1e-9
_NOTABLY_HEAVIER = 1.25
"""An unseen case that is heavier by a smaller factor than this changes too little to work out."""
_SENSITIVE_TO_TAILS = (
    "average_precision",
    "calibration_slope",
    "calibration_intercept",
    "observed_expected",
)
"""The metrics whose usual intervals cover too seldom if the heavier class has an unseen tail."""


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
        changes = _UnseenCases(unseen_count(settings), design.prevalence).changes(
            values, evaluation
        )
        return {
            statistic: widened_by(estimate, changes[statistic], statistic.metric.range)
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
    unseen = _UnseenCases(unseen_count(settings), a.design.prevalence, is_for_difference=True)
    of_a = unseen.changes({statistic: difference.a}, a)[statistic]
    of_b = unseen.changes({statistic: difference.b}, b)[statistic]
    changes = [sum(of_b) - sum(of_a)]
    sorting_by_a, sorting_by_b = map(_sorting_of_weights, (a, b))
    if sorting_by_a >= sorting_by_b:
        changes += [-each for each in of_a]
    if sorting_by_b >= sorting_by_a:
        changes += of_b
    widened = widened_by(change, changes, range_of_change(statistic))
    towards_zero = change.value - widened.low if change.value > 0 else widened.high - change.value
    if (widened.low, widened.high) == (change.low, change.high) or not towards_zero:
        return difference
    p_value = p_from_ends(change.value - towards_zero, change.value + towards_zero, settings)
    if p_value > difference.p_value:
        return replace(difference, change=widened, p_value=p_value, is_p_bound=False)
    return replace(difference, change=widened)


def _sorting_of_weights(evaluation: Evaluation) -> float:
    """How well one score sorts the light cases from the heavy ones. It is 0 for many scores."""
    sides = _Side.of_each_class(evaluation.scores) if evaluation.scores else []
    return max((side.sorting_of_rivals for side in sides if side.has_sorted_rivals), default=0)


def relative_weight_of_positives(table: ScoreTable, prevalence: float | None) -> float:
    """How many times a positive outweighs a negative with the same score, at any prevalence."""
    positives, negatives = (half.weights for half in table.sorted_by_class)
    relative_weight = 1.0
    if positives.weighted or negatives.weighted:
        sides = _Side.of_each_class(table)
        if sides and sides[0].relative_weight:
            relative_weight = sides[0].relative_weight.estimate
    if prevalence is None:
        return relative_weight
    positive_factor, negative_factor = class_factors(positives.total, negatives.total, prevalence)
    return relative_weight * float(positive_factor / negative_factor)


def counts_with_thinly_sampled_cases(table: ScoreTable, count: float) -> Iterator[ScoreCounts]:
    """The table's counts with so many cases added, for each class that may lack heavy ones."""
    for side in _Side.of_each_class(table):
        if (shares := side.in_thinly_sampled_scores()) is not None:
            yield side.counts_with(count * shares)


@record()
class _UnseenCases:
    """The cases to imagine, and the changes that they would make to metrics."""

    count: float
    """How many cases of a kind are imagined."""
    prevalence: float | None
    is_for_difference: bool = False
    """Whether to imagine only the cases that could favour one model over another."""

    def changes(self, values: Values, evaluation: Evaluation) -> dict[Statistic, list[float]]:
        """How far each statistic would move with each kind of case."""
        if evaluation.scores is not None:
            return self._changes_for_one_score(values, evaluation.scores)
        changes: dict[Statistic, list[float]] = {statistic: [] for statistic in values}
        for statistic, value in values.items():
            if evaluation.kind_of(statistic) is StatisticKind.MEAN_AREA:
                changes[statistic] += self._changes_in_mean_area(statistic, evaluation.class_areas)
            elif isinstance(statistic.metric, ProbabilityMetric):
                changes[statistic] += self._changes_in_mean_loss(statistic, value, evaluation)
        return changes

    def _thinly_sampled(self, side: "_Side") -> Array | None:
        """One unseen case in a side's thinly sampled scores, if such cases are to be imagined."""
        if self.is_for_difference and not side.has_sorted_rivals:
            return None
        return side.in_thinly_sampled_scores()

    def _changes_for_one_score(
        self, values: Values, table: ScoreTable
    ) -> dict[Statistic, list[float]]:
        """The changes in metrics of one score."""
        changes: dict[Statistic, list[float]] = {statistic: [] for statistic in values}
        sensitive_to_tails = [each for each in values if each.metric.name in _SENSITIVE_TO_TAILS]
        for side in _Side.of_each_class(table):
            kinds = [(self._thinly_sampled(side), list(values))]
            if sensitive_to_tails and not self.is_for_difference:
                kinds.append((side.in_tail(self.prevalence), sensitive_to_tails))
            for shares, statistics in kinds:
                if shares is None:
                    continue
                counts = scores_at_prevalence(
                    side.counts_with(self.count * shares), self.prevalence
                )
                for statistic in statistics:
                    if isinstance(statistic.metric, ScoreMetric):
                        changed = float(statistic.metric.compute(counts))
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

    def _changes_in_mean_loss(
        self, statistic: Statistic, value: float, evaluation: Evaluation
    ) -> Iterator[float]:
        """The change in a mean loss of many classes, from the class that may lack most weight."""
        predictions = evaluation.predictions
        if not isinstance(predictions, ClassScores):
            return
        lacking = np.zeros(len(evaluation.class_areas.tables))  # as shares of the total weight
        for class_index, table in enumerate(evaluation.class_areas.tables):
            sides = _Side.of_each_class(table) if table else []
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
        unseen_loss = np.average(losses[is_rival], weights=squares[is_rival])
        yield (unseen_loss - value) * lacking.max() / (1 + lacking.max())


@record()
class _Ratio:
    """A ratio of two weights, as the sample shows it."""

    estimate: float
    at_least: float
    """Two standard errors below the estimate, so that chance does not pass for a design."""


@record()
class _ByScore:
    """One class's cases at each distinct score."""

    cases: Array
    shares: Array
    """Their shares of the weight of both classes."""
    squares: Array
    """The sums of the squares of the cases' shares."""

    @classmethod
    def of_class(cls, table: ScoreTable, class_index: int) -> Self:
        """The positives, at index 0, or the negatives, in the order that they are flagged."""
        weights = table.sorted_by_class[class_index].weights
        places = table.distinct_score_indexes[class_index]
        shares = weights.amounts / table.total
        columns = weights.counts, shares, np.square(shares) / weights.effective_counts
        return cls(*(sum_by(places, column, len(table.counts.scores)) for column in columns))

    def reversed(self) -> Self:
        """The same cases, from the other end of the scores."""
        return type(self)(self.cases[::-1], self.shares[::-1], self.squares[::-1])

    def mean_weight(self, places: Array) -> Array:
        """The mean share of a case at each of some scores that have cases."""
        return np.asarray(self.shares[places] / self.cases[places])

    @property
    def typical_weight(self) -> float:
        """Σw² / Σw, as a share: what a case weighs in the class's effective sample size."""
        return float(self.squares.sum() / self.shares.sum())


@record()
class _Side:
    """One class and its rival, with the scores in order from the best for the class."""

    table: ScoreTable
    is_positive: bool
    own: _ByScore
    rival: _ByScore

    @classmethod
    def of_each_class(cls, table: ScoreTable) -> list[Self]:
        """The positives' side and the negatives'. There is neither if a class has no weight."""
        if not all(table.sorted_by_class):
            return []
        positives, negatives = (_ByScore.of_class(table, index) for index in (0, 1))
        if not (positives.squares.any() and negatives.squares.any()):
            return []
        return [
            cls(table, True, positives, negatives),
            cls(table, False, negatives.reversed(), positives.reversed()),
        ]

    @cached_property
    def relative_weight(self) -> "_Ratio | None":
        """How many times a case of the class outweighs a rival with the same score.

        Each score of the class is matched with the nearest rival's that is at least as good. It is
        None if there is none, since separate classes do not show how they were sampled.
        """
        own_places = np.flatnonzero(self.own.shares)
        rival_places = np.flatnonzero(self.rival.shares)
        matches = rival_places.searchsorted(own_places, "right") - 1
        own_places = own_places[matches >= 0]
        matches = matches[matches >= 0]
        if not len(matches):
            return None
        ratios = self.own.mean_weight(own_places) / self.rival.mean_weight(rival_places[matches])
        once_for_each_rival = 1 / np.bincount(matches)[matches]
        log_ratio = np.average(np.log(ratios), weights=once_for_each_rival)
        variance = np.average(np.square(np.log(ratios) - log_ratio), weights=once_for_each_rival)
        standard_error = math.sqrt(variance / once_for_each_rival.sum())
        return _Ratio(math.exp(log_ratio), math.exp(log_ratio - 2 * standard_error))

    @cached_property
    def sorting_of_rivals(self) -> float:
        """The chance that a rival outranks one drawn by squared weight, less one half.

        It is 0 if weights have nothing to do with scores, and above 0 if the heavy rivals are those
        that are least like the class.
        """
        case_shares = self.rival.cases / self.rival.cases.sum()
        mid_ranks = case_shares.cumsum() - case_shares / 2
        return float(mid_ranks @ self.rival.squares / self.rival.squares.sum()) - 0.5

    @property
    def has_sorted_rivals(self) -> bool:
        """Whether `sorting_of_rivals` is over two standard errors. A rank's variance is 1 / 12."""
        has_rivals = self.rival.cases > 0
        shares = self.rival.squares[has_rivals] / self.rival.squares.sum()
        cases = self.rival.cases[has_rivals]
        # Equal weights would leave the mean rank at one half, so only their differences count.
        variance = float(np.sum(np.square(shares - cases / cases.sum()) / cases)) / 12
        return self.sorting_of_rivals > 2 * math.sqrt(variance) + _ROUNDING_ERROR

    def in_thinly_sampled_scores(self) -> Array | None:
        """One unseen case that scores as the heavy rivals do, as a share at each score.

        Only the weight beyond that of the class's own cases counts. It is None if there is little.
        """
        relative = self.relative_weight or _Ratio(1, 1)
        if (
            relative.at_least * self.rival.typical_weight
            < _NOTABLY_HEAVIER * self.own.typical_weight
        ):
            return None
        excess = relative.estimate * self.rival.typical_weight - self.own.typical_weight
        return np.asarray(excess * self.rival.squares / self.rival.squares.sum())

    def in_tail(self, prevalence: float | None) -> Array | None:
        """One unseen case that is worse than all of its class, as a share at each score.

        Only the weight beyond that of the rivals there counts. It is None if there is little. The
        odds that such a case is worse than a rival fall as `roc_curve` takes them to.
        """
        worst = int(np.flatnonzero(self.own.shares)[-1])
        rivals = self.rival.shares[worst + 1 :]
        if not rivals.any():
            return None
        own_total = self.own.shares.sum()
        rival_total = self.rival.shares.sum()
        adjustment = 1.0  # by how much a target prevalence raises the class against its rival
        if prevalence is not None:
            own_target = prevalence if self.is_positive else 1 - prevalence
            rival_target = 1 - prevalence if self.is_positive else prevalence
            adjustment = own_target / own_total / (rival_target / rival_total)
        of_all_cases = own_total / self.own.cases.sum() / (rival_total / self.rival.cases.sum())
        relative = self.relative_weight or _Ratio(of_all_cases, of_all_cases)
        if relative.at_least * adjustment < _NOTABLY_HEAVIER:
            return None
        rival_weight = rivals.sum() / self.rival.cases[worst + 1 :].sum()
        further_out = np.append(rivals[::-1].cumsum()[::-1], 0)
        odds_further_out = further_out / (np.maximum(rival_total - further_out, 0) + rival_weight)
        shares = np.zeros(len(self.own.shares))
        shares[worst + 1 :] = -np.diff(odds_further_out) / odds_further_out[0]
        return np.asarray(shares * rival_weight * (relative.estimate - 1 / adjustment))

    def counts_with(self, shares: Array) -> ScoreCounts:
        """The table's counts, with more cases of the class."""
        counts = self.table.counts
        amounts = shares * self.table.total
        if self.is_positive:
            return ScoreCounts(counts.scores, counts.positives + amounts, counts.negatives)
        return ScoreCounts(counts.scores, counts.positives, counts.negatives + amounts[::-1])
