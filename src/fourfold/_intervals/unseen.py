"""Cases that a sample may lack by chance: what they would weigh, and the room that they need.

A variance comes from the cases that were seen. Where a rare kind of case is costly or heavy, a
sample with none of that kind shows neither its effect nor the doubt about it.
"""

import math

import numpy as np

from fourfold._columns.weights import Weights
from fourfold._intervals.estimate import Estimate, Settings, bounded
from fourfold._kernels import Array
from fourfold._metrics.confusion import ratio


def unseen_count(settings: Settings) -> float:
    """How many cases of a kind can be expected although none was seen: 3 at the 95% level.

    It is the upper mid-P limit of a Poisson count of 0, and is known as the rule of three. Hanley
    and Lippman-Hand (1983), "If nothing goes wrong, is everything all right?", JAMA.
    """
    return -math.log(2 * settings.tail)


def widened_by(estimate: Estimate, changes: list[float], within: tuple[float, float]) -> Estimate:
    """An estimate with room for the changes that unseen cases of several kinds would make to it.

    The largest change each way is added to that side of the interval, in quadrature.
    """
    known = [change for change in changes if not math.isnan(change)]
    if not any(known) or not math.isfinite(estimate.value):
        return estimate
    low = estimate.value - math.hypot(estimate.value - estimate.low, min(0, *known))
    high = estimate.value + math.hypot(estimate.high - estimate.value, max(0, *known))
    method = estimate.method.removesuffix("-unseen") + "-unseen"
    return bounded(estimate.value, (low, high), within, method, estimate.undefined_resamples)


def expected_cell_weights(
    true: Array, column: Array, shape: tuple[int, int], weights: Weights
) -> Array:
    """What one more case would weigh in each cell of a table of true classes by columns.

    A weight is taken to be a factor for the class times a factor for the column. That fits a
    sample drawn by truth and one drawn by prediction. A class that shares no column with another
    does not show which it is, and takes the larger of its own typical weight and the column's.

    Costs need this for any table of actions. `LabelCounts` has the like for a class's four cells.
    """
    if not weights.weighted:
        return np.ones(shape)
    cells, by_cell = weights.by_code(true.astype(np.intp) * shape[1] + column)
    shares = by_cell.amounts / by_cell.total
    sums = np.zeros((3, math.prod(shape)))
    sums[:, cells] = by_cell.counts, shares, np.square(shares) / by_cell.effective_counts
    own = sums.reshape(3, *shape)
    others = _sums_of_other_classes(own)
    own_counts, own_shares, own_squares = own
    other_counts, other_shares, other_squares = others
    of_cell = ratio(own_squares, own_shares)
    of_class = ratio(own_squares.sum(1), own_shares.sum(1))[:, None]
    of_others = ratio(other_squares, other_shares)
    # Each column counts by how well it shows the ratio, as in Mantel and Haenszel's estimate.
    overlap = np.nan_to_num(ratio(own_counts * other_counts, own_counts + other_counts))
    log_ratios = np.log(ratio(ratio(own_shares, own_counts), ratio(other_shares, other_counts)))
    class_factors = np.exp(ratio(np.nansum(overlap * log_ratios, 1), overlap.sum(1)))[:, None]
    larger = np.where(other_counts > 0, np.fmax(of_class, of_others), math.nan)
    with np.errstate(over="ignore"):  # no case is taken to outweigh the whole sample
        by_factors = np.minimum(class_factors * of_others, 1)
    expected = np.where(np.isnan(class_factors), larger, by_factors)
    in_order_of_trust = (np.fmax(expected, of_cell), of_class, own_squares.sum())
    estimate = np.full(shape, math.nan)
    for candidate in in_order_of_trust:
        estimate = np.where(np.isnan(estimate), candidate, estimate)
    return np.asarray(estimate * by_cell.total)


def _sums_of_other_classes(sums: Array) -> Array:
    """For each class (axis 1), the total of the others. A difference would lose digits."""
    others = np.zeros_like(sums)
    others[:, 1:] += sums[:, :-1].cumsum(1)
    others[:, :-1] += sums[:, :0:-1].cumsum(1)[:, ::-1]
    return others
