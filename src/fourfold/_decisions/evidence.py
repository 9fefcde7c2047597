"""What the cases on either side of each threshold show of a proportion, in one-sided tests.

The test is that of Fay (1999), "Approximate confidence intervals for rate ratios from directly
standardized rates with sparse data", Communications in Statistics. The weights of the successes
and of the failures are each taken as gamma distributed, and the failures get one more case, as
heavy as any could be. With equal weights that is the exact binomial test. With others it is an
approximation, whose risk the benchmarks measure.

If the two gamma distributions have the scales s and f, and B is beta distributed with their shapes,
the proportion is distributed as s B / (s B + f (1 - B)).
"""

from typing import Self

import numpy as np

from fourfold._data.predictions import BinaryScore
from fourfold._data.strata import score_ranges
from fourfold._intervals.tails import binomial_tail
from fourfold._kernels import Array
from fourfold._metrics.count_arrays import CountArrays
from fourfold._support.records import record


@record()
class WeightedCount:
    """The total weight of some cases, with the sum of their squared weights."""

    total: float
    sum_of_squares: float

    @property
    def scale(self) -> float:
        """The scale of the gamma distribution with the total's mean and Poisson variance."""
        return self.sum_of_squares / self.total

    @property
    def shape(self) -> float:
        """Kish's effective number of cases, and the shape of the total's gamma distribution."""
        return self.total / self.scale


@record()
class Trials:
    """The successes and the failures behind a proportion."""

    successes: WeightedCount
    failures: WeightedCount
    unseen_weight: float
    """The greatest weight that a failure outside the sample could have."""

    @property
    def proportion(self) -> float:
        """The successes' share of the weight."""
        return self.successes.total / (self.successes.total + self.failures.total)

    @property
    def _failures_and_unseen(self) -> WeightedCount:
        """The failures, with one more of the greatest weight."""
        return WeightedCount(
            self.failures.total + self.unseen_weight,
            self.failures.sum_of_squares + self.unseen_weight**2,
        )

    def are_significantly_above(self, proportion: float, alpha: float) -> bool:
        """Whether the one-sided test at level `alpha` shows a true proportion of at least this."""
        successes = self.successes
        failures = self._failures_and_unseen
        if successes.total <= 0:
            return False
        scaled = proportion * failures.scale
        beta_value = scaled / (scaled + (1 - proportion) * successes.scale)
        # The binomial tail is that of a beta distribution with 1 more than the failures given.
        return binomial_tail(successes.shape, failures.shape - 1, beta_value) <= alpha

    def lower_bound(self, alpha: float) -> float:
        """The highest proportion that the test at level `alpha` shows."""
        from scipy.special import betaincinv

        successes = self.successes
        failures = self._failures_and_unseen
        if successes.total <= 0:
            return 0
        beta_quantile = float(betaincinv(successes.shape, failures.shape, alpha))
        scaled = beta_quantile * successes.scale
        return scaled / (scaled + (1 - beta_quantile) * failures.scale)


@record(kw_only=True)
class Evidence:
    """The cases in the four cells at every threshold, from flagging nothing to flagging all."""

    counts: CountArrays
    """The sums of their weights."""
    sums_of_squares: CountArrays
    unseen_weights: CountArrays
    """The most that one more case could weigh in each cell."""
    is_of_labelled_sample: bool

    @classmethod
    def of_equal_cases(cls, counts: CountArrays) -> Self:
        """The evidence of cases that each weigh 1."""
        ones = counts.map(lambda cell: np.broadcast_to(1.0, cell.shape))
        return cls(
            counts=counts, sums_of_squares=counts, unseen_weights=ones, is_of_labelled_sample=False
        )

    @classmethod
    def of_labelled_sample(cls, score: BinaryScore) -> Self:
        """The evidence of labelled cases, each of which weighs as many cases as it stands for."""
        design = score.cases.design
        assert design.strata is not None
        flagged, unflagged = _heaviest_on_each_side(score)
        return cls(
            counts=score.score_table.counts.cumulative,
            sums_of_squares=score.sums_by_threshold(
                design.strata.poisson_variances(design.weights.counts)
            ),
            unseen_weights=CountArrays(tp=flagged, fp=flagged, fn=unflagged, tn=unflagged),
            is_of_labelled_sample=True,
        )

    def with_classes_swapped(self) -> Self:
        """The evidence with the negative class as the one that is flagged."""
        return type(self)(
            counts=self.counts.with_classes_swapped()[::-1],
            sums_of_squares=self.sums_of_squares.with_classes_swapped()[::-1],
            unseen_weights=self.unseen_weights.with_classes_swapped()[::-1],
            is_of_labelled_sample=self.is_of_labelled_sample,
        )

    def scaled(self, multiple: float) -> Self:
        """The evidence of so many times as many cases, of the same weights."""
        if multiple == 1:
            return self
        return type(self)(
            counts=self.counts.map(lambda cell: cell * multiple),
            sums_of_squares=self.sums_of_squares.map(lambda cell: cell * multiple),
            unseen_weights=self.unseen_weights,
            is_of_labelled_sample=self.is_of_labelled_sample,
        )

    def trials(
        self,
        success_cells: tuple[str, ...],
        failure_cells: tuple[str, ...],
        index: int,
        failures_index: int | None = None,
    ) -> Trials:
        """The cases of some cells as trials at a threshold index.

        The cells are named, as in `("tp", "fp")`. A `failures_index` counts the failures at another
        threshold.
        """
        if failures_index is None:
            failures_index = index
        return Trials(
            self._count(success_cells, index),
            self._count(failure_cells, failures_index),
            float(getattr(self.unseen_weights, failure_cells[0])[failures_index]),
        )

    def _count(self, cells: tuple[str, ...], index: int) -> WeightedCount:
        """The cases in some cells at a threshold index."""
        total = sum(getattr(self.counts, cell)[index] for cell in cells)
        sum_of_squares = sum(getattr(self.sums_of_squares, cell)[index] for cell in cells)
        return WeightedCount(float(total), float(sum_of_squares))


def _heaviest_on_each_side(score: BinaryScore) -> tuple[Array, Array]:
    """By threshold index, the greatest weight of a flagged case and that of an unflagged one.

    An index is all the thresholds between two labelled scores. So a stratum counts for a side if
    any of its cases, labelled or not, may lie on that side or between those two scores.
    """
    strata = score.cases.design.strata
    assert strata is not None
    sign = -1.0 if score.lower_is_positive else 1.0
    labelled = sign * score.score_table.counts.scores.astype(np.float64)
    lowest, highest = _range_of_each_stratum(score, sign)
    first_unflagged = np.append(labelled, -np.inf)
    last_flagged = np.append(np.inf, labelled)
    return (
        _heaviest_above(first_unflagged, highest, strata.case_weights),
        _heaviest_above(-last_flagged, -lowest, strata.case_weights),
    )


def _range_of_each_stratum(score: BinaryScore, sign: float) -> tuple[Array, Array]:
    """The lowest and the highest that each stratum's scores can be, after multiplying by `sign`.

    Without all the rows, a stratum may have any score unless it is known to be a band of it. That
    its labelled scores lie apart from the others' is no proof: a heavy stratum may hide a tail.
    """
    all_rows = score.all_rows
    assert all_rows is not None
    assert isinstance(all_rows.predictions, BinaryScore)
    strata = all_rows.strata
    if not all_rows.shows_ranges_of_strata:
        infinities = np.full(len(strata.keys), np.inf)
        return -infinities, infinities
    scores = sign * all_rows.predictions.score.astype(np.float64)
    lowest, highest = score_ranges(scores, strata.of_row, len(strata.keys))
    if strata.has_every_row:
        return lowest, highest
    # One more float at each end makes a band count in the gap next to it too.
    return np.nextafter(lowest, -np.inf), np.nextafter(highest, np.inf)


def _heaviest_above(cuts: Array, highest_scores: Array, weights: Array) -> Array:
    """For each cut, the greatest weight of the strata whose highest score is above it, or 1."""
    ascending = np.argsort(highest_scores)
    from_the_top = np.append(weights[ascending], 1)[::-1]
    heaviest_from = np.maximum.accumulate(from_the_top)[::-1]
    return np.asarray(heaviest_from[highest_scores[ascending].searchsorted(cuts, "right")])
