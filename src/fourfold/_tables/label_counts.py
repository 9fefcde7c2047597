"""Each class's four counts against the rest, with what intervals need to know of their weights."""

from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np

from fourfold._kernels import Array
from fourfold._metrics.confusion import ratio
from fourfold._metrics.count_arrays import CELLS, CountArrays
from fourfold._metrics.entry import CountMetric
from fourfold._support.records import record
from fourfold._tables.outcome import NOTABLY_HEAVIER, Outcome, effective_trials

_NEIGHBOURS = {
    "tp": ("fn", "fp", "tn"),
    "fp": ("tn", "tp", "fn"),
    "fn": ("tp", "tn", "fp"),
    "tn": ("fp", "fn", "tp"),
}
"""Each cell's neighbours: of the same true class, of the same prediction, and diagonal."""


@record()
class LabelCounts:
    """Each class's or label's four counts: as weights, as squared weights and as cases."""

    amounts: CountArrays
    """The sums of the weights."""
    squares: CountArrays
    """The sums of the squares of `weight / unit`."""
    cases: CountArrays
    unit: float
    """A power of two near the largest weight, which keeps the squares from overflowing."""
    is_weighted: bool

    @property
    def summed(self) -> "LabelCounts":
        """The counts of all the classes or labels added up, as a micro average has them."""
        amounts, squares, cases = (
            counts.map(np.sum) for counts in (self.amounts, self.squares, self.cases)
        )
        return LabelCounts(amounts, squares, cases, self.unit, self.is_weighted)

    def outcome(self, cells: Sequence[str]) -> Outcome:
        """The cases in some of the four cells, with their weights in units of `unit`."""
        expected = np.fmax.reduce([self._expected_weights[cell] for cell in cells])
        return self._pooled(cells, expected)

    def hits_and_misses(self, proportion: CountMetric) -> tuple[Outcome, Outcome]:
        """The two outcomes of a metric that is a binomial proportion.

        In a proportion of all the cases, an unseen one is expected to weigh as any other does.
        """
        hit_cells, miss_cells = proportion.hit_and_miss_cells
        if len(hit_cells) + len(miss_cells) < len(CELLS):
            return self.outcome(hit_cells), self.outcome(miss_cells)
        expected = self._typical_weight(CELLS)
        return self._pooled(hit_cells, expected), self._pooled(miss_cells, expected)

    def effective_trials(self, proportion: CountMetric) -> Array:
        """For each class, how many equal cases a binomial proportion rests on. NaN for none."""
        if self.is_weighted:
            return effective_trials(*self.hits_and_misses(proportion))
        hit_cells, miss_cells = proportion.hit_and_miss_cells
        trials = _sum_of(self.amounts, hit_cells + miss_cells)
        return np.where(trials > 0, trials, np.nan)

    def effective_counts(self, class_index: int) -> CountArrays:
        """One class's four counts, rescaled to the effective numbers of positives and negatives.

        Kish (1965), Survey Sampling.
        """
        amounts = self.amounts[class_index].map(lambda cell: cell / self.unit)
        positive_squares = self.squares.tp[class_index] + self.squares.fn[class_index]
        negative_squares = self.squares.fp[class_index] + self.squares.tn[class_index]
        positive_factor = (amounts.tp + amounts.fn) / positive_squares if positive_squares else 0
        negative_factor = (amounts.fp + amounts.tn) / negative_squares if negative_squares else 0
        return amounts.reweighted_by_class(positive_factor, negative_factor)

    @cached_property
    def has_weights_by_class_only(self) -> bool:
        """Whether a true class's cases, seen or not, weigh about alike: a case-control sample."""
        if not self.is_weighted:
            return True
        of_class = self._typical_weight(["tp", "fn"])
        factors = np.array(
            [ratio(self.outcome([cell]).unseen_weight, of_class) for cell in ("tp", "fn")]
        )
        return not ((factors > NOTABLY_HEAVIER) | (factors < 1 / NOTABLY_HEAVIER)).any()

    @cached_property
    def _expected_weights(self) -> dict[str, Array]:
        """For each of the four cells, what a case of it should weigh."""
        typical = {cell: self._typical_weight([cell]) for cell in CELLS}
        return {cell: _expected_weight(cell, typical) for cell in CELLS}

    def _typical_weight(self, cells: Sequence[str]) -> Array:
        """Σw² / Σw over the cases in some cells, or NaN if they are empty."""
        return ratio(_sum_of(self.squares, cells), _sum_of(self.amounts, cells) / self.unit)

    def _pooled(self, cells: Sequence[str], expected_weight: Array) -> Outcome:
        """The cases in some cells as one outcome."""
        return Outcome(
            cases=_sum_of(self.cases, cells),
            amount=_sum_of(self.amounts, cells) / self.unit,
            squares=_sum_of(self.squares, cells),
            expected_weight=expected_weight,
        )


def _expected_weight(cell: str, typical: Mapping[str, Array]) -> Array:
    """What a case of one cell should weigh, to judge by the `typical` weights of the other three.

    If the sample was drawn by truth, it weighs as its neighbour with the same truth. If it was
    drawn by prediction, it weighs as the other neighbour. The opposite cell tells which, since
    either way a weight is a row's factor times a column's. If one of the three is empty, the cell's
    own cases decide. Without those, or without the other class, the heaviest cases at hand do.
    """
    same_truth, same_prediction, opposite = (typical[other] for other in _NEIGHBOURS[cell])
    lighter = np.fmin(same_truth, same_prediction)
    heavier = np.fmax(same_truth, same_prediction)
    expected = (same_truth * ratio(same_prediction, opposite)).clip(lighter, heavier)
    own = typical[cell]
    has_one_true_class = np.isnan(same_prediction) & np.isnan(opposite)
    fallback = np.where(np.isnan(own) | has_one_true_class, np.fmax(own, heavier), own)
    return np.where(np.isnan(expected), fallback, expected)


def _sum_of(counts: CountArrays, cells: Sequence[str]) -> Array:
    """The sum of some of the four counts, by their names."""
    return np.asarray(sum(getattr(counts, cell) for cell in cells), np.float64)
