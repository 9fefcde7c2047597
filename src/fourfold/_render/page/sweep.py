"""A sweep as a page carries it: an axis of scores, and the counts at the thresholds that matter."""

import math
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Self

import numpy as np

from fourfold._decisions.hull import cheapest_indexes
from fourfold._kernels import Array
from fourfold._metrics.count_arrays import CountArrays
from fourfold._support.json_values import JsonObject
from fourfold._support.number_format import printable
from fourfold._tables.scores import ScoreTable, shortest_equal_numbers

SPREAD = 700
"""The most thresholds that are kept for each reason besides the hull and the slider."""
_UNITS_PER_BIN = 20
_MAX_AXIS_END = 1e300
"""Beyond this, the margins around the scores would overflow."""


@dataclass(frozen=True)
class Axis:
    """The score axis of a page's slider and histogram, from `first` to `last` times `unit`."""

    unit: Fraction
    first: int
    last: int
    is_cut: bool
    """Whether some scores lie beyond the axis."""
    stride: int = 1
    """How many units the slider moves at a time."""

    @property
    def low(self) -> float:
        """The score at the lower end of the axis."""
        return float(self.first * self.unit)

    @property
    def high(self) -> float:
        """The score at the upper end of the axis."""
        return float(self.last * self.unit)

    @property
    def step(self) -> float:
        """The slider's step."""
        return float(self.unit * self.stride)

    def positions(self) -> list[float]:
        """Every threshold that the slider can take."""
        return self._ticks(self.stride)

    def bin_edges(self) -> list[float]:
        """The edges of the histogram's bins."""
        return self._ticks(_UNITS_PER_BIN)

    def coarsened(self, max_steps: int) -> "Axis":
        """This axis with a slider of at most `max_steps` steps, but at least one for each bin."""
        fitting = (
            stride for stride in (1, 2, 5, 10) if self.last - self.first <= max_steps * stride
        )
        return replace(self, stride=next(fitting, _UNITS_PER_BIN))

    def _ticks(self, units: int) -> list[float]:
        """The scores along the axis, from its lower end, that are this many units apart."""
        numerator, denominator = self.unit.as_integer_ratio()
        return [tick * numerator / denominator for tick in range(self.first, self.last + 1, units)]


def holds_scores(table: ScoreTable) -> bool:
    """Whether JavaScript's numbers, which are doubles, hold every score of a table exactly."""
    scores = table.counts.scores
    if scores.dtype.kind == "f":
        with np.errstate(over="ignore"):
            return scores.itemsize <= 8 or bool((scores.astype(np.float64) == scores).all())
    return max(abs(int(scores[0])), abs(int(scores[-1]))) <= 2**53


@dataclass(frozen=True)
class EmbeddedSweep:
    """The thresholds that a page holds: all or, if there is no room, those that matter."""

    table: ScoreTable
    row_costs: CountArrays | None
    """The sums of the costs by row at every threshold, if rows have their own costs."""
    axis: Axis
    indexes: Array
    """The ascending indexes of the thresholds that the page holds."""
    all_ties: bool
    """Whether they include every tie for the cheapest threshold, at any costs."""

    @classmethod
    def from_table(
        cls,
        table: ScoreTable,
        marked: list[float],
        kept_indexes: list[Array],
        row_costs: CountArrays | None,
        max_thresholds: int,
    ) -> Self:
        """Select about `max_thresholds` at most, always with `marked` and `kept_indexes`."""
        axis = score_axis(table, marked)
        distinct_scores = len(table.counts.scores)
        if table.counts.positives.dtype.kind == "f":
            max_thresholds //= 3  # fractional counts take that many more digits
        if distinct_scores < max_thresholds:
            indexes = np.arange(table.lowest_index, distinct_scores + 1)
            return cls(table, row_costs, axis, indexes, all_ties=True)
        axis = axis.coarsened(max_thresholds // 2)  # every step of the slider must be embedded
        required = [*axis.positions(), *marked]
        indexes, all_ties = _select_indexes(
            table, required, kept_indexes, row_costs, max_thresholds
        )
        return cls(table, row_costs, axis, indexes, all_ties)


def sweep_payload(embedded: EmbeddedSweep) -> JsonObject:
    """A sweep as JSON: the counts at the embedded thresholds, the axis and the histogram."""
    table = embedded.table
    row_costs = embedded.row_costs
    axis = embedded.axis
    indexes = embedded.indexes
    counts = table.counts
    # Index i holds from its own score up to, but not including, the next one.
    reached = shortest_equal_numbers(counts.scores.take(indexes - 1, mode="clip"))
    if indexes[0] == 0:
        reached[0] = table.infinite_threshold
    before_gap = np.flatnonzero(np.diff(indexes) != 1)
    first_skipped_scores = shortest_equal_numbers(counts.scores[indexes[before_gap]])
    negative = next((label for label in table.classes.labels if label != table.positive), "other")
    return {
        "positive": printable(table.positive),
        "negative": printable(negative),
        "lowerIsPositive": table.lower_is_positive,
        "scoreBits": min(counts.scores.itemsize * 8, 64) if counts.scores.dtype.kind == "f" else 64,
        "reached": reached,
        "gaps": [list(gap) for gap in zip(before_gap.tolist(), first_skipped_scores, strict=True)],
        "counts": as_lists(counts.cumulative[indexes]),
        "priced": _row_costs_payload(row_costs, indexes) if row_costs else None,
        "distinct": len(counts.scores),
        "allTies": embedded.all_ties,
        "isPositiveLast": table.classes.with_negative().positive_index == 1,
        "axis": {"low": axis.low, "high": axis.high, "step": axis.step, "cut": axis.is_cut},
        "histogram": _histogram(table, axis),
    }


def _row_costs_payload(row_costs: CountArrays, indexes: Array) -> JsonObject:
    """The summed costs by row of each error at `indexes`, and the total of each class.

    The page gets the sums of the right answers by subtraction.
    """
    return {
        "fp": row_costs.fp[indexes].tolist(),
        "fn": row_costs.fn[indexes].tolist(),
        "positives": row_costs.fn[0].item(),
        "negatives": row_costs.fp[-1].item(),
    }


def _select_indexes(
    table: ScoreTable,
    thresholds: list[float],
    kept_indexes: list[Array],
    row_costs: CountArrays | None,
    max_thresholds: int,
) -> tuple[Array, bool]:
    """The threshold indexes to embed, and whether they hold every tie for the cheapest.

    They are those of `thresholds`, `kept_indexes`, the ROC convex hull, and enough to draw curves.
    """
    counts = table.counts.cumulative
    max_on_edges = max_thresholds // 4
    on_hull, all_ties = _hull_indexes(counts, table.lowest_index, max_on_edges)
    if row_costs is not None:
        on_cost_hull, all_cost_ties = _hull_indexes(row_costs, table.lowest_index, max_on_edges)
        on_hull = np.append(on_hull, on_cost_hull)
        # Rows that cost nothing make neighbouring thresholds tie, and the hull has only one.
        has_free_rows = ((np.diff(row_costs.fp) == 0) & (np.diff(row_costs.fn) == 0)).any()
        all_ties = all_ties and all_cost_ties and not has_free_rows
    required = [table.index_of(threshold) for threshold in thresholds]
    curve_points = min(max(max_thresholds // 8, 2), SPREAD)
    shares = np.linspace(0, 1, curve_points)
    quantiles = [flags.searchsorted(shares * flags[-1]) for flags in (counts.tp, counts.fp)]
    # Precision moves fastest at the strictest thresholds.
    strictest = np.geomspace(1, len(counts.tp) - 1, curve_points).astype(np.intp)
    indexes = np.unique(np.concatenate([on_hull, required, *quantiles, strictest, *kept_indexes]))
    return indexes[indexes >= table.lowest_index], all_ties


def _hull_indexes(counts: CountArrays, first_index: int, max_on_edges: int) -> tuple[Array, bool]:
    """The threshold indexes on the ROC convex hull, and whether all those on its edges fit."""
    corners, on_edges = cheapest_indexes(counts.fp[first_index:], counts.fn[first_index:])
    indexes = np.concatenate([corners, on_edges[:max_on_edges]]) + first_index
    return indexes, len(on_edges) <= max_on_edges


def _histogram(table: ScoreTable, axis: Axis) -> JsonObject:
    """Each class's weights in equal bins. The outer bins hold whatever lies beyond the axis."""
    counts = table.counts.cumulative
    edges = axis.bin_edges()
    step = 1 if table.lower_is_positive else -1
    inner_indexes = [table.index_of(edge) for edge in edges[1:-1]]
    indexes = [0, *inner_indexes[::step], len(counts.tp) - 1]
    return {
        "edges": edges,
        "positives": np.diff(counts.tp[indexes])[::step].tolist(),
        "negatives": np.diff(counts.fp[indexes])[::step].tolist(),
    }


def as_lists(counts: CountArrays) -> JsonObject:
    """Arrays of the four counts, as JSON can hold them."""
    return dict(vars(counts.map(lambda cell: cell.tolist())))


def score_axis(table: ScoreTable, marked: list[float]) -> Axis:
    """An axis over the scores and marked thresholds near them, which outliers cannot squeeze."""
    low, high = _axis_range(table, marked)
    unit = _round_unit(max(high - low, abs(high) * 1e-9) / 1000)
    bin_width = unit * _UNITS_PER_BIN
    first_edge = math.floor(Fraction(repr(low)) / bin_width)
    last_edge = math.ceil(Fraction(repr(high)) / bin_width)
    if (low, high) != (0, 1):  # leave room to drag past the outermost scores
        last_edge += 1
        if first_edge != 0:
            first_edge -= 1
    lowest, highest = table.score_range
    is_cut = lowest < float(first_edge * bin_width) or highest > float(last_edge * bin_width)
    return Axis(unit, first_edge * _UNITS_PER_BIN, last_edge * _UNITS_PER_BIN, bool(is_cut))


def _axis_range(table: ScoreTable, marked: list[float]) -> tuple[float, float]:
    """The range of an axis: 0 to 1, or else most scores and the marked thresholds near them."""
    lowest, highest = table.score_range
    if lowest >= 0 and highest <= 1 and highest - lowest > 0.1:
        return 0.0, 1.0
    ends = _range_without_outliers(table)
    low, high = (min(max(end, -_MAX_AXIS_END), _MAX_AXIS_END) for end in ends)
    if low == high:
        padding = abs(low) / 2 or 1
        low, high = low - padding, high + padding
    margin = 2 * (high - low)
    nearby = [
        float(threshold)
        for threshold in marked
        if math.isfinite(threshold) and low - margin <= threshold <= high + margin
    ]
    return min([low, *nearby]), max([high, *nearby])


def _round_unit(minimum: float) -> Fraction:
    """The smallest of 1, 2 or 5 times a power of ten that reaches `minimum`, within rounding."""
    power = Fraction(10) ** math.floor(math.log10(max(minimum, 1e-300)))
    return next(digit * power for digit in (1, 2, 5, 10) if float(digit * power) >= minimum * 0.999)


def _range_without_outliers(table: ScoreTable) -> tuple[float, float]:
    """The finite scores' range, without the outermost 2% of each class if those lie far out."""
    lows = []
    highs = []
    inner_lows = []
    inner_highs = []
    for half in table.sorted_by_class:
        scores = half.scores[np.isfinite(half.scores)]
        if not len(scores):
            continue
        trimmed = math.ceil(len(scores) / 50) % len(scores)  # a lone score is not trimmed
        lows.append(scores[0])
        highs.append(scores[-1])
        inner_lows.append(scores[trimmed])
        inner_highs.append(scores[-1 - trimmed])
    if not lows:
        return 0.0, 1.0
    low, high = float(min(lows)), float(max(highs))
    inner_low, inner_high = float(min(inner_lows)), float(max(inner_highs))
    inner_width = inner_high - inner_low
    if inner_width <= 0:
        return low, high
    if inner_low - low > 2 * inner_width:
        low = inner_low
    if high - inner_high > 2 * inner_width:
        high = inner_high
    return low, high
