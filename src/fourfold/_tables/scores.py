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
from fourfold._kernels.threads import side_by_side, threads_for
from fourfold._metrics.count_arrays import CountArrays
from fourfold._metrics.entry import ProbabilityMetric, ScoreMetric
from fourfold._metrics.prevalence import class_factors
from fourfold._metrics.scores import OUT_OF_RANGE, ScoreCounts, are_probabilities
from fourfold._metrics.statistic import count_metric
from fourfold._support.records import record
from fourfold._tables import binning, many_scores
from fourfold._tables.confusion import NONE_MISSING, ConfusionTable


@record()
class SortedScores:
    """One class's scores in ascending order, with their weights. A score may repeat."""

    scores: Array
    weights: Weights

    def __len__(self) -> int:
        return len(self.scores)

    @classmethod
    def of(cls, scores: Array, weights: Weights) -> Self:
        """Sort scores that are in any order."""
        if weights.plain:
            return cls(kernels.sort_scores(scores), weights)
        order = kernels.sorting_order(scores)
        return cls(scores.take(order), weights.take(order))

    @classmethod
    def merged(cls, parts: Sequence[Self]) -> Self:
        """Several sorted runs as one."""
        if len(parts) == 1:
            return parts[0]
        scores = np.concatenate([part.scores for part in parts])
        return cls.of(scores, Weights.stacked([part.weights for part in parts])).shrunk()

    def shrunk(self) -> Self:
        """These scores, compacted if that saves memory."""
        repeats = np.count_nonzero(self.scores[1:] == self.scores[:-1])
        return self.compacted() if 2 * repeats > len(self) else self

    def compacted(self) -> Self:
        """These scores with each value stored once."""
        starts = run_starts(self.scores)

        def add(summands: Summands) -> tuple[Array, list[Array]]:
            return self.scores[starts], sum_runs(starts, len(self), summands)

        return type(self)(*self.weights.aggregate(add)) if len(self) else self

    def equals(self, other: Self) -> bool:
        """Whether the two hold the same scores with the same weights, however they are stored."""
        ours, theirs = self.compacted(), other.compacted()
        return np.array_equal(ours.scores, theirs.scores) and ours.weights.tell_as_much_as(
            theirs.weights
        )


@record()
class ScoreTable:
    """A binary problem at every threshold.

    A threshold is known by its index: the number of distinct scores that it flags.
    """

    classes: Classes
    positives: SortedScores
    negatives: SortedScores
    lower_is_positive: bool = False
    is_binned: bool = False
    missing: MissingCounts = NONE_MISSING

    @classmethod
    def of(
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
        """Sort rows of scores by their class."""

        def sorted_side(wanted: bool) -> SortedScores:
            own = kernels.select(scores, is_positive, wanted)
            chosen = weights.changed(
                lambda each: kernels.select(each, is_positive, wanted), len(own)
            )
            return SortedScores.of(own, chosen)

        if weights.plain:
            halves = kernels.sort_by_class(scores, is_positive)
            positives, negatives = (SortedScores(half, Weights(len(half))) for half in halves)
        else:
            positives, negatives = side_by_side(
                sorted_side, (True, False), threads_for(len(scores))
            )
        return cls(classes, positives, negatives, bool(lower_is_positive), is_binned, missing)

    @classmethod
    def merged(cls, tables: Sequence[Self], classes: Classes) -> Self:
        """Several tables as one. Beside binned scores, the others are binned too."""
        missing = sum((table.missing for table in tables), NONE_MISSING)
        tables = [table for table in tables if table.size] or tables[:1]  # none widens float32
        if is_binned := any(table.is_binned for table in tables):
            tables = [table.binned() for table in tables]
        positives = SortedScores.merged([table.positives for table in tables])
        negatives = SortedScores.merged([table.negatives for table in tables])
        return cls(classes, positives, negatives, tables[0].lower_is_positive, is_binned, missing)

    @property
    def halves(self) -> tuple[SortedScores, SortedScores]:
        """The positives' scores, then the negatives'."""
        return self.positives, self.negatives

    @property
    def size(self) -> int:
        """How many scores are stored."""
        return len(self.positives) + len(self.negatives)

    @property
    def total(self) -> float:
        """The sum of all cases' weights."""
        return self.positives.weights.total + self.negatives.weights.total

    @property
    def positive(self) -> Label:
        """The class that the scores speak for."""
        assert self.classes.positive is not None
        return self.classes.positive

    @cached_property
    def counts(self) -> ScoreCounts:
        """Each class's amount at each distinct score, in the order that they are flagged."""
        scores, *places = kernels.merge_distinct(self.positives.scores, self.negatives.scores)
        positives, negatives = (
            sum_by(place, half.weights.amounts, len(scores))
            for place, half in zip(places, self.halves, strict=True)
        )
        order = slice(None, None, 1 if self.lower_is_positive else -1)
        return ScoreCounts(scores[order], positives[order], negatives[order])

    @cached_property
    def many(self) -> many_scores.ManyScores | None:
        """The quicker way to a plain report's figures, if these scores can take it."""
        up, down = self.halves
        is_weighted, lower = not (up.weights.plain and down.weights.plain), self.lower_is_positive
        if min(len(up), len(down)) > 1 and many_scores.can_take(
            up.scores, down.scores, is_weighted=is_weighted, lower_is_positive=lower
        ):
            return many_scores.ManyScores(up.scores, down.scores, self._roc_auc)
        return None

    @cached_property
    def places(self) -> tuple[Array, Array]:
        """For each stored score of the two halves, its place among the distinct scores."""
        order = 1 if self.lower_is_positive else -1

        def places(half: SortedScores, amounts: Array) -> Array:
            repeats = np.diff(run_starts(half.scores), append=len(half))
            return np.repeat(np.flatnonzero(amounts)[::order], repeats)

        counts = self.counts
        return places(self.positives, counts.positives), places(self.negatives, counts.negatives)

    @property
    def unreachable(self) -> float:
        """The threshold that only an infinite score reaches."""
        return -math.inf if self.lower_is_positive else math.inf

    @property
    def first_index(self) -> int:
        """0, the index that flags nothing, unless a score reaches every threshold."""
        return int(np.count_nonzero(self.counts.scores[:1] == self.unreachable))

    @property
    def thresholds(self) -> Array:
        """The strictest threshold that has each index."""
        scores = self.counts.scores
        if scores.dtype.kind != "f" and max(map(abs, self.score_range)) > 2**53:
            scores = scores.astype(object)  # floats would round these integers
        return np.append(self.unreachable, scores)

    @property
    def score_range(self) -> tuple[float, float]:
        """The lowest and the highest score."""
        ends = [half.scores[end].item() for half in self.halves if half for end in (0, -1)]
        return min(ends), max(ends)

    @property
    def why_not_probabilities(self) -> str | None:
        """What keeps the scores from being the positive class's probabilities, if anything."""
        if not are_probabilities(*self.score_range):
            return OUT_OF_RANGE
        if self.lower_is_positive:
            return "a lower score means positive, so the scores are not its probabilities"
        return None

    def value(self, metric: ScoreMetric) -> float:
        """A metric of all thresholds, or NaN if it is undefined."""
        if not self.size or (isinstance(metric, ProbabilityMetric) and self.why_not_probabilities):
            return math.nan
        if metric.name == "roc_auc":
            return self._roc_auc
        found = self.many.value(metric) if self.many else None
        return float(metric.compute(self.counts)) if found is None else found

    def curve(self, name: str) -> Array:
        """A metric, or the "threshold" itself, from flagging nothing to flagging everything."""
        if name == "threshold":
            return self.thresholds[self.first_index :]
        return count_metric(name, "in a curve").values(self.counts.cumulative[self.first_index :])

    def index_of(self, threshold: float) -> int:
        """How many distinct scores a threshold flags."""
        scores = self.counts.scores
        if self.lower_is_positive:
            return self._cut(scores, threshold)
        return len(scores) - self._cut(scores[::-1], threshold)

    def weights_at(self, threshold: float) -> CountArrays:
        """The Weights of the cases in each of the four cells."""

        def flagged_and_not(half: SortedScores) -> list[Weights]:
            cut = self._cut(half.scores, threshold)
            sides = [half.weights.take(slice(None, cut)), half.weights.take(slice(cut, None))]
            return sides if self.lower_is_positive else sides[::-1]

        (tp, fn), (fp, tn) = map(flagged_and_not, self.halves)
        return CountArrays(tp=tp, fp=fp, fn=fn, tn=tn)

    def counts_at(self, threshold: float) -> CountArrays:
        """The four counts at a threshold."""
        return self.weights_at(threshold).map(lambda weights: weights.total)

    def confusion_at(self, threshold: float) -> ConfusionTable:
        """The confusion matrix at a threshold."""
        classes, c = self.classes.with_negative(), self.weights_at(threshold)
        yes = classes.position[self.positive]
        no = 1 - yes
        cells = (c.tp, yes, yes), (c.fp, no, yes), (c.fn, yes, no), (c.tn, no, no)
        weights, true, pred = zip(*(cell for cell in cells if cell[0].size), strict=True)
        return ConfusionTable.aggregate(
            classes,
            np.array(true),
            np.array(pred),
            Weights.stacked([cell.summed() for cell in weights]),
            MissingCounts(dropped=self.missing.dropped),  # a missing prediction has a score
        )

    def at_prevalence(self, prevalence: float | None) -> Self:
        """These scores with the classes reweighted, so that every curve is at a prevalence."""
        if prevalence is None:
            return self
        factors = class_factors(
            self.positives.weights.total, self.negatives.weights.total, prevalence
        )
        positives, negatives = (
            SortedScores(half.scores, half.weights.scaled(factor))
            for half, factor in zip(self.halves, factors, strict=True)
        )
        return replace(self, positives=positives, negatives=negatives)

    def binned(self) -> Self:
        """These scores moved onto the grid of `binning`, which keeps their order."""
        if self.is_binned:
            return self
        lower = self.lower_is_positive
        positives, negatives = (
            SortedScores(binning.binned(h.scores, lower_is_positive=lower), h.weights).shrunk()
            for h in self.halves
        )
        return replace(self, positives=positives, negatives=negatives, is_binned=True)

    def equals(self, other: Self) -> bool:
        """Whether the two give the same counts and intervals at every threshold."""

        def traits(table: Self) -> tuple[object, ...]:
            dtype = table.positives.scores.dtype  # a threshold is rounded to a narrow float
            precision = dtype.itemsize if dtype.kind == "f" else 8
            classes = set(table.classes.labels), table.classes.positive
            return *classes, table.lower_is_positive, table.is_binned, precision

        return traits(self) == traits(other) and all(
            map(SortedScores.equals, self.halves, other.halves)
        )

    def _cut(self, ascending: Array, threshold: float) -> int:
        """Where a threshold divides sorted scores. `searchsorted` would widen float32 0.7."""
        lower = self.lower_is_positive

        def is_above(place: int) -> bool:
            score = ascending[place : place + 1]
            return bool(kernels.flags(score, threshold, lower_is_positive=lower)[0]) != lower

        return bisect_left(range(len(ascending)), True, key=is_above)

    @cached_property
    def _roc_auc(self) -> float:
        """From the two sorted halves, with no table of thresholds."""
        higher, lower = self.halves[:: -1 if self.lower_is_positive else 1]
        if not (higher and lower):
            return math.nan
        if higher.weights.plain and lower.weights.plain:
            pairs = len(higher) * len(lower)
            return kernels.count_wins_twice(higher.scores, lower.scores) / (2 * pairs)
        return kernels.share_of_wins(
            higher.scores, higher.weights.amounts, lower.scores, lower.weights.amounts
        )


def as_typed_in(scores: Array) -> list[float]:
    """Scores as the shortest numbers that NumPy compares equal to them: 0.7 for float32 0.7."""
    if scores.dtype.kind != "f":
        whole: list[float] = scores.tolist()
        return whole
    wide = scores.astype(np.float64) if scores.itemsize >= 8 else scores.astype(str).astype(float)
    numbers: list[float] = (wide + 0.0).tolist()  # adding 0.0 turns -0.0 into 0.0
    return numbers
