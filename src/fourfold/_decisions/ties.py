"""From the indexes of the best thresholds to their intervals, and one value to recommend."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from decimal import ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_UP, Context, Decimal, localcontext

import numpy as np

from fourfold._kernels import Array
from fourfold._tables.binning import is_on_grid
from fourfold._tables.scores import ScoreTable, as_typed_in

_WIDE = Context(prec=60)
"""Decimal arithmetic runs in this, never in the context that the caller has set."""


@dataclass(frozen=True)
class Ties:
    """Runs of neighbouring threshold indexes, in ascending order of threshold."""

    first_indexes: Array
    last_indexes: Array
    bounds: list[tuple[float, float]]
    """Each run's low and high threshold. An open end is infinite."""
    open_below: bool
    open_above: bool
    """Whether the outermost end is open, as opposed to being an infinite score."""

    def with_open_ends(self) -> list[list[float | None]]:
        """The bounds with None for an open end."""
        bounds: list[list[float | None]] = [list(pair) for pair in self.bounds]
        if self.open_below:
            bounds[0][0] = None
        if self.open_above:
            bounds[-1][1] = None
        return bounds


def join_ties(table: ScoreTable, indexes: Array) -> Ties:
    """Join ascending indexes into runs, and find the thresholds that give each."""
    scores = table.counts.scores
    breaks = np.flatnonzero(np.diff(indexes) > 1)
    first, last = indexes[np.append(0, breaks + 1)], indexes[np.append(breaks, -1)]
    flags_nothing, flags_all = bool(first[0] == 0), bool(last[-1] == len(scores))
    strict = as_typed_in(scores.take(first - 1, mode="clip"))
    lenient = as_typed_in(scores.take(last, mode="clip"))
    if flags_nothing:
        strict[0] = table.unreachable
    if flags_all:
        lenient[-1] = -table.unreachable
    if table.lower_is_positive:
        return Ties(first, last, list(zip(strict, lenient, strict=True)), flags_nothing, flags_all)
    bounds = list(zip(lenient, strict, strict=True))[::-1]
    return Ties(first[::-1], last[::-1], bounds, flags_all, flags_nothing)


def recommend(table: ScoreTable, ties: Ties) -> float:
    """A short decimal near the middle of the widest bounded tie, else just inside an open one."""
    bounds = np.array(ties.bounds, np.float64)
    with np.errstate(invalid="ignore"):
        widths = bounds[:, 1] / 2 - bounds[:, 0] / 2
    bounded = np.isfinite(widths)
    # Among equal widths the lowest wins, and float noise must not make them unequal.
    widest = np.max(widths, where=bounded, initial=0)
    run = int(np.argmax(bounded & (widths >= widest * (1 - 1e-9))))
    low, high = ties.bounds[run]

    def gives_the_tie(threshold: float) -> bool:
        if table.is_binned and not is_on_grid(threshold):
            return False
        return bool(ties.first_indexes[run] <= table.index_of(threshold) <= ties.last_indexes[run])

    with localcontext(_WIDE):
        found = _short_decimal(low, high, table.counts.scores, gives_the_tie)
    # Neighbouring floats have no decimal between them; one of the ends then serves.
    candidates = (found, *ties.bounds[run], table.unreachable)
    return next(t for t in candidates if t is not None and gives_the_tie(t))


def _short_decimal(
    low: float, high: float, scores: Array, fits: Callable[[float], bool]
) -> float | None:
    smallest, largest = _finite_range(scores)
    if math.isinf(low) and math.isinf(high):
        low, high = smallest, largest
    if math.isfinite(low) and math.isfinite(high):
        start, end = Decimal(repr(low)), Decimal(repr(high))
        return _shortest_near((start + end) / 2, (end - start) / 4, ROUND_HALF_UP, fits)
    edge, rounding = (low, ROUND_CEILING) if math.isfinite(low) else (high, ROUND_FLOOR)
    reach = Decimal((largest / 2 - smallest / 2) / 25 or abs(edge) / 50 or 1)
    # An end that the tie excludes must be stepped over, not just rounded to.
    nudge = 0 if fits(edge) else reach / 1000 * (1 if edge == low else -1)
    return _shortest_near(Decimal(repr(edge)) + nudge, reach, rounding, fits)


def _finite_range(scores: Array) -> tuple[float, float]:
    ends = np.concatenate([scores[:2], scores[-2:]])  # at most one infinity at either end
    finite = as_typed_in(ends[np.isfinite(ends)]) or [0.0]
    return min(finite), max(finite)


def _shortest_near(
    aim: Decimal, reach: Decimal, rounding: str, fits: Callable[[float], bool]
) -> float | None:
    """The number with the fewest digits that fits, within reach of the aim."""
    leading = max(abs(aim), reach).adjusted() + 1
    for exponent in range(leading, leading - 19, -1):
        rounded = aim.quantize(Decimal(1).scaleb(exponent), rounding)
        if abs(rounded - aim) <= reach and fits(float(rounded)):
            return float(rounded) + 0.0
    return None
