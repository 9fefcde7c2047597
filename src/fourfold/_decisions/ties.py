"""From the indexes of the best thresholds to their intervals, and one value to recommend."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from decimal import ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_UP, Context, Decimal, localcontext

import numpy as np

from fourfold._kernels import Array
from fourfold._tables.binning import is_on_grid
from fourfold._tables.scores import ScoreTable, shortest_equal_numbers

_HIGH_PRECISION = Context(prec=60)
"""Decimal arithmetic runs in this context, never in the one that the caller has set."""


@dataclass(frozen=True)
class Ties:
    """The thresholds that tie for the best, as runs of neighbours in ascending order."""

    first_indexes: Array
    last_indexes: Array
    """The first and the last threshold index of each run."""
    bounds: list[tuple[float, float]]
    """Each run's low and high threshold. An open end is infinite."""
    open_below: bool
    open_above: bool
    """Whether the outermost end is open, as opposed to being an infinite score."""

    def with_open_ends(self) -> list[list[float | None]]:
        """Each run's low and high threshold for JSON, with None for an open end."""
        bounds: list[list[float | None]] = [list(pair) for pair in self.bounds]
        if self.open_below:
            bounds[0][0] = None
        if self.open_above:
            bounds[-1][1] = None
        return bounds


def join_ties(table: ScoreTable, indexes: Array) -> Ties:
    """Join ascending threshold indexes into runs, and find the range of thresholds of each run."""
    scores = table.counts.scores
    breaks = np.flatnonzero(np.diff(indexes) > 1)
    first = indexes[np.append(0, breaks + 1)]
    last = indexes[np.append(breaks, -1)]
    flags_nothing = bool(first[0] == 0)
    flags_all = bool(last[-1] == len(scores))
    strict_ends = shortest_equal_numbers(scores.take(first - 1, mode="clip"))
    lenient_ends = shortest_equal_numbers(scores.take(last, mode="clip"))
    if flags_nothing:
        strict_ends[0] = table.infinite_threshold
    if flags_all:
        lenient_ends[-1] = -table.infinite_threshold
    if table.lower_is_positive:
        bounds = list(zip(strict_ends, lenient_ends, strict=True))
        return Ties(first, last, bounds, open_below=flags_nothing, open_above=flags_all)
    bounds = list(zip(lenient_ends, strict_ends, strict=True))[::-1]
    return Ties(first[::-1], last[::-1], bounds, open_below=flags_all, open_above=flags_nothing)


def recommended_threshold(table: ScoreTable, ties: Ties) -> float:
    """A short decimal near the middle of the widest bounded tie, else just inside an open one."""
    bounds = np.array(ties.bounds, np.float64)
    with np.errstate(invalid="ignore"):
        half_widths = bounds[:, 1] / 2 - bounds[:, 0] / 2
    is_bounded = np.isfinite(half_widths)
    # Among equal widths the lowest wins, and float noise must not make them unequal.
    widest = np.max(half_widths, where=is_bounded, initial=0)
    run = int(np.argmax(is_bounded & (half_widths >= widest * (1 - 1e-9))))
    low, high = ties.bounds[run]

    def is_in_tie(threshold: float) -> bool:
        """Whether a threshold, when typed back in, gives counts in the widest run."""
        if table.is_binned and not is_on_grid(threshold):
            return False
        return bool(ties.first_indexes[run] <= table.index_of(threshold) <= ties.last_indexes[run])

    with localcontext(_HIGH_PRECISION):
        decimal = _short_decimal_between(low, high, table.counts.scores, is_in_tie)
    if decimal is not None:
        return decimal
    # Neighbouring floats have no decimal between them; one of the ends then serves.
    return next(filter(is_in_tie, (low, high, table.infinite_threshold)))


def _short_decimal_between(
    low: float, high: float, scores: Array, is_in_tie: Callable[[float], bool]
) -> float | None:
    """A short decimal in the middle half of a tie or, if one end is open, near the other end.

    The sorted `scores` set the scale of "near". The result is None if no decimal is in the tie.
    """
    smallest, largest = _finite_range(scores)
    if math.isinf(low) and math.isinf(high):
        low, high = smallest, largest
    if math.isfinite(low) and math.isfinite(high):
        start, end = Decimal(repr(low)), Decimal(repr(high))
        middle = (start + end) / 2
        return _shortest_decimal_near(middle, (end - start) / 4, ROUND_HALF_UP, is_in_tie)
    is_open_above = math.isfinite(low)
    edge = low if is_open_above else high
    tolerance = Decimal(_tolerance_at_open_tie(edge, smallest, largest))
    target = Decimal(repr(edge))
    if not is_in_tie(edge):  # an end that the tie excludes must be stepped over, not rounded to
        step = tolerance / 1000
        target += step if is_open_above else -step
    rounding = ROUND_CEILING if is_open_above else ROUND_FLOOR
    return _shortest_decimal_near(target, tolerance, rounding, is_in_tie)


def _tolerance_at_open_tie(edge: float, smallest: float, largest: float) -> float:
    """How far a threshold may lie from the finite edge of an open tie: 2% of the scores' range.

    If all scores are equal it is 2% of the edge, and if that is 0 too, it is 1.
    """
    for tolerance in ((largest / 2 - smallest / 2) / 25, abs(edge) / 50):
        if tolerance:
            return tolerance
    return 1


def _finite_range(scores: Array) -> tuple[float, float]:
    """The smallest and the largest finite value of distinct sorted scores, or 0 and 0 if none."""
    ends = np.concatenate([scores[:2], scores[-2:]])  # at most one infinity at either end
    finite = shortest_equal_numbers(ends[np.isfinite(ends)])
    return min(finite, default=0.0), max(finite, default=0.0)


def _shortest_decimal_near(
    target: Decimal, tolerance: Decimal, rounding: str, is_in_tie: Callable[[float], bool]
) -> float | None:
    """The rounding of `target` with the fewest digits that is within `tolerance` and in the tie."""
    leading_exponent = max(abs(target), tolerance).adjusted() + 1
    for exponent in range(leading_exponent, leading_exponent - 19, -1):
        rounded = target.quantize(Decimal(1).scaleb(exponent), rounding)
        if abs(rounded - target) <= tolerance and is_in_tie(float(rounded)):
            return float(rounded) + 0.0  # adding 0.0 turns -0.0 into 0.0
    return None
