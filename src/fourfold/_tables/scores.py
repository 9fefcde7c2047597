"""The storage of a sweep: the sorted scores of the positives, and those of the negatives."""

import math
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Self

import numpy as np

from fourfold._columns.classes import Classes
from fourfold._columns.labels import Label
from fourfold._columns.rows import MissingCounts
from fourfold._columns.weights import Weights
from fourfold._kernels import Array
from fourfold._kernels import scores as kernels
from fourfold._kernels.sums import Summands, run_starts, sum_by, sum_runs
from fourfold._kernels.threads import parallel_map, threads_for
from fourfold._metrics.calibration import BINS, Reliability
from fourfold._metrics.count_arrays import CountArrays
from fourfold._metrics.entry import ProbabilityMetric, ScoreMetric
from fourfold._metrics.prevalence import class_factors
from fourfold._metrics.scores import OUT_OF_RANGE, ScoreCounts, are_probabilities
from fourfold._metrics.statistic import count_metric
from fourfold._support.records import record
from fourfold._tables import binning, many_scores
from fourfold._tables.confusion import NONE_MISSING, ConfusionTable
from fourfold._tables.weights_by_score import ClassAgainstRival, WeightsByScore


@record()
class SortedScores:
    """One class's scores in ascending order, with their weights. A score may repeat."""

    scores: Array
    weights: Weights

    def __len__(self) -> int:
        return len(self.scores)

    @classmethod
    def unweighted(cls, ascending: Array) -> Self:
        """Scores that are sorted already, each of which is one case of weight 1."""
        return cls(ascending, Weights(len(ascending)))

    @classmethod
    def from_unsorted(cls, scores: Array, weights: Weights) -> Self:
        """Sort scores that are in any order, together with their weights."""
        if weights.are_all_ones:
            return cls(kernels.sort_scores(scores), weights)
        order = kernels.sorting_order(scores)
        return cls(scores.take(order), weights.take(order))

    @classmethod
    def merged(cls, parts: Sequence[Self]) -> Self:
        """Several sets of sorted scores merged into one."""
        if len(parts) == 1:
            return parts[0]
        scores = np.concatenate([part.scores for part in parts])
        merged = cls.from_unsorted(scores, Weights.stacked([part.weights for part in parts]))
        return merged.compacted_if_smaller()

    def compacted_if_smaller(self) -> Self:
        """These scores with each value stored once if over half are repeats, or else unchanged."""
        repeats = np.count_nonzero(self.scores[1:] == self.scores[:-1])
        return self.compacted() if 2 * repeats > len(self) else self

    def compacted(self) -> Self:
        """These scores with each distinct value stored once, and the weights of repeats summed."""
        if not len(self):
            return self
        starts = run_starts(self.scores)

        def sum_within_ties(summands: Summands) -> tuple[Array, list[Array]]:
            """The distinct scores, and each column of weights summed within equal scores."""
            return self.scores[starts], sum_runs(starts, len(self), summands)

        distinct, weights = self.weights.aggregate(sum_within_ties)
        return type(self)(distinct, weights)

    def equals(self, other: Self) -> bool:
        """Whether two sets hold the same scores with the same weights, compacted or not."""
        first, second = self.compacted(), other.compacted()
        if not np.array_equal(first.scores, second.scores):
            return False
        return first.weights.is_equivalent_to(second.weights)


@record()
class ScoreTable:
    """The sorted scores of the positives and the negatives, which give every threshold's counts.

    A threshold's index is the number of distinct scores that it flags.
    """

    classes: Classes
    positives: SortedScores
    negatives: SortedScores
    lower_is_positive: bool = False
    is_binned: bool = False
    missing: MissingCounts = NONE_MISSING

    @classmethod
    def from_cases(
        cls,
        classes: Classes,
        scores: Array,
        is_positive: Array,
        weights: Weights,
        *,
        lower_is_positive: bool = False,
        is_binned: bool = False,
        missing: MissingCounts = NONE_MISSING,
    ) -> Self:
        """The table of cases in any order, from each one's score, true class and weight."""

        def sort_one_class(wanted: bool) -> SortedScores:
            """The sorted scores and weights of the cases whose `is_positive` equals `wanted`."""
            class_scores = kernels.select(scores, is_positive, wanted)
            class_weights = weights.map_arrays(
                lambda column: kernels.select(column, is_positive, wanted), len(class_scores)
            )
            return SortedScores.from_unsorted(class_scores, class_weights)

        if weights.are_all_ones:
            positive_scores, negative_scores = kernels.sort_by_class(scores, is_positive)
            positives = SortedScores.unweighted(positive_scores)
            negatives = SortedScores.unweighted(negative_scores)
        else:
            positives, negatives = parallel_map(
                sort_one_class, (True, False), threads_for(len(scores))
            )
        return cls(classes, positives, negatives, bool(lower_is_positive), is_binned, missing)

    @classmethod
    def merged(cls, tables: Sequence[Self], classes: Classes) -> Self:
        """The sum of several tables. If any of them is binned, the others are binned too."""
        missing = sum((table.missing for table in tables), NONE_MISSING)
        # Empty tables are left out, because their float64 arrays would widen float32 scores.
        non_empty = [table for table in tables if table.size]
        tables = non_empty if non_empty else tables[:1]
        is_binned = any(table.is_binned for table in tables)
        if is_binned:
            tables = [table.binned() for table in tables]
        positives = SortedScores.merged([table.positives for table in tables])
        negatives = SortedScores.merged([table.negatives for table in tables])
        return cls(classes, positives, negatives, tables[0].lower_is_positive, is_binned, missing)

    @property
    def sorted_by_class(self) -> tuple[SortedScores, SortedScores]:
        """The sorted scores of the positives, and those of the negatives."""
        return self.positives, self.negatives

    @property
    def size(self) -> int:
        """The number of stored scores, which is less than that of cases if ties are compacted."""
        return len(self.positives) + len(self.negatives)

    @property
    def total(self) -> float:
        """The sum of all cases' weights."""
        return self.positives.weights.total + self.negatives.weights.total

    @property
    def positive(self) -> Label:
        """The label of the positive class."""
        return positive_class(self.classes)

    @cached_property
    def counts(self) -> ScoreCounts:
        """Each class's weight at each distinct score, in the order that the scores are flagged."""
        scores, positive_indexes, negative_indexes = kernels.merge_distinct(
            self.positives.scores, self.negatives.scores
        )
        positives = sum_by(positive_indexes, self.positives.weights.amounts, len(scores))
        negatives = sum_by(negative_indexes, self.negatives.weights.amounts, len(scores))
        if self.lower_is_positive:
            return ScoreCounts(scores, positives, negatives)
        return ScoreCounts(scores[::-1], positives[::-1], negatives[::-1])

    @cached_property
    def fast_path(self) -> many_scores.ManyScores | None:
        """The fast path for many unweighted scores, or None if it does not apply to these."""
        positives, negatives = self.sorted_by_class
        if min(len(positives), len(negatives)) < 2:
            return None
        if not many_scores.is_applicable(
            positives.scores,
            negatives.scores,
            is_weighted=not (positives.weights.are_all_ones and negatives.weights.are_all_ones),
            lower_is_positive=self.lower_is_positive,
        ):
            return None
        return many_scores.ManyScores(positives.scores, negatives.scores, self._roc_auc)

    @property
    def reliability(self) -> Reliability:
        """The reliability diagram: each bin's weight, mean probability and observed proportion."""
        return (
            self.fast_path.reliability(BINS)
            if self.fast_path
            else Reliability.from_counts(self.counts)
        )

    @cached_property
    def distinct_score_indexes(self) -> tuple[Array, Array]:
        """The index in `counts` of each stored score of the positives, and of the negatives."""

        def indexes_in_counts(sorted_scores: SortedScores, amounts: Array) -> Array:
            """The indexes of one class's scores, given that class's weight at every index."""
            indexes = np.flatnonzero(amounts)
            if not self.lower_is_positive:
                indexes = indexes[::-1]
            repeats = np.diff(run_starts(sorted_scores.scores), append=len(sorted_scores))
            return np.repeat(indexes, repeats)

        return (
            indexes_in_counts(self.positives, self.counts.positives),
            indexes_in_counts(self.negatives, self.counts.negatives),
        )

    @cached_property
    def sides(self) -> list[ClassAgainstRival]:
        """The weights of the positives against the negatives', and then the reverse.

        There is neither if a class has no weight.
        """
        if not all(self.sorted_by_class):
            return []
        positives, negatives = (
            WeightsByScore.from_weights(half.weights, places, len(self.counts.scores), self.total)
            for half, places in zip(self.sorted_by_class, self.distinct_score_indexes, strict=True)
        )
        if not (positives.squares.any() and negatives.squares.any()):
            return []
        return [
            ClassAgainstRival(self.counts, self.total, True, positives, negatives),
            ClassAgainstRival(
                self.counts, self.total, False, negatives.reversed(), positives.reversed()
            ),
        ]

    @property
    def infinite_threshold(self) -> float:
        """The infinite threshold, which flags nothing unless a score is that same infinity."""
        return -math.inf if self.lower_is_positive else math.inf

    @property
    def lowest_index(self) -> int:
        """The lowest possible threshold index: 0, or 1 if an infinite score is always flagged."""
        return int(np.count_nonzero(self.counts.scores[:1] == self.infinite_threshold))

    @property
    def thresholds(self) -> Array:
        """The strictest threshold at each threshold index: infinity, then the distinct scores."""
        scores = self.counts.scores
        if scores.dtype.kind != "f" and max(map(abs, self.score_range)) > 2**53:
            scores = scores.astype(object)  # floats would round these integers
        return np.append(self.infinite_threshold, scores)

    @property
    def score_range(self) -> tuple[float, float]:
        """The lowest and the highest score. Without any, both are 0."""
        non_empty = [half.scores for half in self.sorted_by_class if len(half)]
        lowest = min((scores[0].item() for scores in non_empty), default=0)
        highest = max((scores[-1].item() for scores in non_empty), default=0)
        return lowest, highest

    @property
    def why_not_probabilities(self) -> str | None:
        """The reason that the scores are not the positive class's probabilities, or else None."""
        if not are_probabilities(*self.score_range):
            return OUT_OF_RANGE
        if self.lower_is_positive:
            return "a lower score means positive, so the scores are not its probabilities"
        return None

    def value(self, metric: ScoreMetric) -> float:
        """The value of a threshold-free metric such as ROC AUC, or NaN if it is undefined."""
        if not self.size:
            return math.nan
        if isinstance(metric, ProbabilityMetric) and self.why_not_probabilities:
            return math.nan
        if metric.name == "roc_auc":
            return self._roc_auc
        if self.fast_path is not None:
            value = self.fast_path.value(metric)
            if value is not None:
                return value
        return float(metric.compute(self.counts))

    def curve(self, name: str) -> Array:
        """A metric at every threshold, from flagging nothing to flagging everything.

        The name "threshold" gives the thresholds themselves.
        """
        if name == "threshold":
            return self.thresholds[self.lowest_index :]
        return count_metric(name, "in a curve").values(self.counts.cumulative[self.lowest_index :])

    def index_of(self, threshold: float) -> int:
        """A threshold's index: the number of distinct scores that it flags."""
        scores = self.counts.scores
        if self.lower_is_positive:
            return self._split_point(scores, threshold)
        return len(scores) - self._split_point(scores[::-1], threshold)

    def weights_at(self, threshold: float) -> CountArrays:
        """The `Weights` of the cases in each of tp, fp, fn and tn at a threshold."""

        def flagged_and_unflagged(sorted_scores: SortedScores) -> tuple[Weights, Weights]:
            """The weights of one class's cases that the threshold flags, and of its other cases."""
            split = self._split_point(sorted_scores.scores, threshold)
            lower = sorted_scores.weights.take(slice(None, split))
            higher = sorted_scores.weights.take(slice(split, None))
            return (lower, higher) if self.lower_is_positive else (higher, lower)

        tp, fn = flagged_and_unflagged(self.positives)
        fp, tn = flagged_and_unflagged(self.negatives)
        return CountArrays(tp=tp, fp=fp, fn=fn, tn=tn)

    def counts_at(self, threshold: float) -> CountArrays:
        """The four counts at a threshold."""
        return self.weights_at(threshold).map(lambda weights: weights.total)

    def confusion_at(self, threshold: float) -> ConfusionTable:
        """The confusion matrix at a threshold."""
        classes = self.classes.with_negative()
        positive = classes.index_by_label[self.positive]
        negative = 1 - positive
        weights = self.weights_at(threshold)
        cells = [
            (positive, positive, weights.tp),
            (negative, positive, weights.fp),
            (positive, negative, weights.fn),
            (negative, negative, weights.tn),
        ]
        filled = [(true, pred, cases.summed()) for true, pred, cases in cells if cases.size]
        # A case with a missing prediction still has a score, so only dropped rows carry over.
        missing = MissingCounts(dropped=self.missing.dropped)
        if not filled:
            no_rows = np.zeros(0, np.intp)
            return ConfusionTable.aggregate(classes, no_rows, no_rows, weights.tp, missing)
        true, pred, cell_weights = zip(*filled, strict=True)
        return ConfusionTable.aggregate(
            classes, np.array(true), np.array(pred), Weights.stacked(cell_weights), missing
        )

    def at_prevalence(self, prevalence: float | None) -> Self:
        """This table with its classes reweighted to a target prevalence, unless that is None."""
        if prevalence is None:
            return self
        positives, negatives = self.sorted_by_class
        positive_factor, negative_factor = class_factors(
            positives.weights.total, negatives.weights.total, prevalence
        )
        return replace(
            self,
            positives=SortedScores(positives.scores, positives.weights.scaled(positive_factor)),
            negatives=SortedScores(negatives.scores, negatives.weights.scaled(negative_factor)),
        )

    def binned(self) -> Self:
        """This table with its scores rounded to the grid of `binning`, which keeps them sorted."""
        if self.is_binned:
            return self

        def rounded(sorted_scores: SortedScores) -> SortedScores:
            """One class's scores rounded to the grid."""
            scores = binning.binned(sorted_scores.scores, lower_is_positive=self.lower_is_positive)
            return SortedScores(scores, sorted_scores.weights).compacted_if_smaller()

        return replace(
            self,
            positives=rounded(self.positives),
            negatives=rounded(self.negatives),
            is_binned=True,
        )

    def equals(self, other: Self) -> bool:
        """Whether two tables give the same counts and intervals at every threshold."""
        return (
            set(self.classes.labels) == set(other.classes.labels)
            and self.classes.positive == other.classes.positive
            and self.lower_is_positive == other.lower_is_positive
            and self.is_binned == other.is_binned
            and _threshold_precision(self) == _threshold_precision(other)
            and self.positives.equals(other.positives)
            and self.negatives.equals(other.negatives)
        )

    def _split_point(self, ascending: Array, threshold: float) -> int:
        """The index at which a threshold splits ascending scores into flagged and unflagged.

        `searchsorted` will not do: it widens the scores, so float32 0.7 would not reach 0.7.
        """

        def is_in_upper_part(index: int) -> bool:
            """Whether the score at an index is on the higher side of the threshold."""
            score = ascending[index : index + 1]
            (is_flagged,) = kernels.flagged_mask(
                score, threshold, lower_is_positive=self.lower_is_positive
            )
            return not is_flagged if self.lower_is_positive else bool(is_flagged)

        return bisect_left(range(len(ascending)), True, key=is_in_upper_part)

    @cached_property
    def _roc_auc(self) -> float:
        """ROC AUC from the two sorted arrays, without a table of thresholds. NaN if one is empty.

        It is the Mann-Whitney U statistic over the number of pairs. Hanley and McNeil (1982),
        Radiology.
        """
        if self.lower_is_positive:
            lower, higher = self.sorted_by_class
        else:
            higher, lower = self.sorted_by_class
        if not (len(higher) and len(lower)):
            return math.nan
        if higher.weights.are_all_ones and lower.weights.are_all_ones:
            pairs = len(higher) * len(lower)
            return kernels.twice_mann_whitney_u(higher.scores, lower.scores) / (2 * pairs)
        return kernels.weighted_roc_auc(
            higher.scores, higher.weights.amounts, lower.scores, lower.weights.amounts
        )


def positive_class(classes: Classes) -> Label:
    """The label of the positive class, which scores always have unless there are no cases."""
    if classes.positive is None:
        raise ValueError("scores without cases have no positive class")
    return classes.positive


def _threshold_precision(table: ScoreTable) -> int:
    """The size in bytes of the float to which a threshold is rounded, to compare it with scores."""
    dtype = table.positives.scores.dtype
    return dtype.itemsize if dtype.kind == "f" else 8


def shortest_equal_numbers(scores: Array) -> list[float]:
    """Scores as the shortest Python numbers that NumPy finds equal to them: 0.7 for float32 0.7."""
    if scores.dtype.kind != "f":
        integers: list[float] = scores.tolist()
        return integers
    if scores.itemsize < 8:
        scores = scores.astype(str)  # the shortest decimal that identifies each narrow float
    numbers: list[float] = (scores.astype(np.float64) + 0.0).tolist()  # + 0.0 turns -0.0 into 0.0
    return numbers
