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
from fourfold._support.number_format import visible
from fourfold._tables.scores import ScoreTable, as_typed_in

SPREAD = 700
"""The most thresholds that are kept for each reason besides the hull and the slider."""
_STEPS_A_BIN = 20
_FARTHEST = 1e300
"""Beyond this, the margins around the scores would overflow."""


@dataclass(frozen=True)
class Axis:
    """From `first` to `last` whole steps."""

    unit: Fraction
    first: int
    last: int
    is_cut: bool
    """Whether some scores lie beyond it."""
    stride: int = 1
    """How many units the slider moves at a time."""

    @property
    def low(self) -> float:
        """Its lower end."""
        return float(self.first * self.unit)

    @property
    def high(self) -> float:
        """Its upper end."""
        return float(self.last * self.unit)

    @property
    def step(self) -> float:
        """The slider's step."""
        return float(self.unit * self.stride)

    def positions(self) -> list[float]:
        """Every threshold that the slider can take."""
        return self._every(self.stride)

    def bin_edges(self) -> list[float]:
        """The edges of the histogram's bins."""
        return self._every(_STEPS_A_BIN)

    def coarsened(self, most: int) -> "Axis":
        """This axis with a slider of at most so many steps, but at least one for each bin."""
        fitting = (stride for stride in (1, 2, 5, 10) if self.last - self.first <= most * stride)
        return replace(self, stride=next(fitting, _STEPS_A_BIN))

    def _every(self, units: int) -> list[float]:
        top, bottom = self.unit.as_integer_ratio()
        return [step * top / bottom for step in range(self.first, self.last + 1, units)]


def holds_scores(table: ScoreTable) -> bool:
    """Whether doubles hold every score exactly."""
    scores = table.counts.scores
    if scores.dtype.kind == "f":
        with np.errstate(over="ignore"):
            return scores.itemsize <= 8 or bool((scores.astype(np.float64) == scores).all())
    return max(abs(int(scores[0])), abs(int(scores[-1]))) <= 2**53


@dataclass(frozen=True)
class EmbeddedSweep:
    """The thresholds that a page holds: all or, if there is no room, those that matter."""

    table: ScoreTable
    priced: CountArrays | None
    axis: Axis
    indexes: Array
    all_ties: bool

    @classmethod
    def of(
        cls,
        table: ScoreTable,
        marked: list[float],
        kept: list[Array],
        priced: CountArrays | None,
        room: int,
    ) -> Self:
        """`marked` thresholds and `kept` indexes are among them in any case."""
        axis, distinct = score_axis(table, marked), len(table.counts.scores)
        if table.counts.positives.dtype.kind == "f":
            room = room // 3  # fractions take that many more digits
        if distinct < room:
            return cls(
                table, priced, axis, np.arange(table.first_index, distinct + 1), all_ties=True
            )
        axis = axis.coarsened(room // 2)  # every step of the slider must be embedded
        return cls(
            table, priced, axis, *_indexes(table, [*axis.positions(), *marked], kept, priced, room)
        )


def sweep_payload(embedded: EmbeddedSweep) -> JsonObject:
    """The counts at the embedded thresholds, with the axis and the histogram."""
    table, priced, axis, indexes = embedded.table, embedded.priced, embedded.axis, embedded.indexes
    counts = table.counts
    # Index i holds from its own score up to, but not including, the next one.
    reached = as_typed_in(counts.scores.take(indexes - 1, mode="clip"))
    if indexes[0] == 0:
        reached[0] = table.unreachable
    follows = np.append(np.diff(indexes) == 1, True)
    until = as_typed_in(counts.scores[indexes[~follows]])
    negative = next((label for label in table.classes.labels if label != table.positive), "other")
    return {
        "positive": visible(table.positive),
        "negative": visible(negative),
        "lowerIsPositive": table.lower_is_positive,
        "scoreBits": min(counts.scores.itemsize * 8, 64) if counts.scores.dtype.kind == "f" else 64,
        "reached": reached,
        "gaps": [list(gap) for gap in zip(np.flatnonzero(~follows).tolist(), until, strict=True)],
        "counts": as_lists(counts.cumulative[indexes]),
        "priced": _priced(priced, indexes) if priced else None,
        "distinct": len(counts.scores),
        "allTies": embedded.all_ties,
        "isPositiveLast": table.classes.with_negative().positive_row == 1,
        "axis": {"low": axis.low, "high": axis.high, "step": axis.step, "cut": axis.is_cut},
        "histogram": _histogram(table, axis),
    }


def _priced(priced: CountArrays, indexes: Array) -> JsonObject:
    """The rows' own costs of the errors. Those of the right answers are the rest of the totals."""
    return {
        "fp": priced.fp[indexes].tolist(),
        "fn": priced.fn[indexes].tolist(),
        "positives": priced.fn[0].item(),
        "negatives": priced.fp[-1].item(),
    }


def _indexes(
    table: ScoreTable, marked: list[float], kept: list[Array], priced: CountArrays | None, room: int
) -> tuple[Array, bool]:
    """The thresholds to embed, and whether they hold every tie for the cheapest at any costs."""
    c = table.counts.cumulative
    on_hull, all_ties = _hull(c, table.first_index, room // 4)
    if priced is not None:
        on_priced_hull, all_priced_ties = _hull(priced, table.first_index, room // 4)
        on_hull = np.append(on_hull, on_priced_hull)
        # Rows that cost nothing make neighbouring thresholds tie, and the hull has only one.
        has_free_rows = ((np.diff(priced.fp) == 0) & (np.diff(priced.fn) == 0)).any()
        all_ties = all_ties and all_priced_ties and not has_free_rows
    on_slider = [table.index_of(threshold) for threshold in marked]
    between = min(max(room // 8, 2), SPREAD)
    shares = np.linspace(0, 1, between)
    spread = [count.searchsorted(shares * count[-1]) for count in (c.tp, c.fp)]
    strictest = np.geomspace(1, len(c.tp) - 1, between).astype(np.intp)  # where precision moves
    indexes = np.unique(np.concatenate([on_hull, on_slider, *spread, strictest, *kept]))
    return indexes[indexes >= table.first_index], all_ties


def _hull(c: CountArrays, first: int, room: int) -> tuple[Array, bool]:
    """The thresholds that can be the cheapest, and whether there is room for all that tie."""
    corners, on_edges = cheapest_indexes(c.fp[first:], c.fn[first:])
    return np.concatenate([corners, on_edges[:room]]) + first, len(on_edges) <= room


def _histogram(table: ScoreTable, axis: Axis) -> JsonObject:
    """Each class's weights in equal bins. The outer bins hold whatever lies beyond the axis."""
    c, edges = table.counts.cumulative, axis.bin_edges()
    order = 1 if table.lower_is_positive else -1
    indexes = [0, *[table.index_of(edge) for edge in edges[1:-1]][::order], len(c.tp) - 1]
    return {
        "edges": edges,
        "positives": np.diff(c.tp[indexes])[::order].tolist(),
        "negatives": np.diff(c.fp[indexes])[::order].tolist(),
    }


def as_lists(counts: CountArrays) -> JsonObject:
    """Arrays of the four counts, as JSON can hold them."""
    return dict(vars(counts.map(lambda cell: cell.tolist())))


def score_axis(table: ScoreTable, marked: list[float]) -> Axis:
    """An axis over the scores and marked thresholds near them, which outliers cannot squeeze."""
    lowest, highest = table.score_range
    if lowest >= 0 and highest <= 1 and highest - lowest > 0.1:
        low, high = 0.0, 1.0
    else:
        low, high = (min(max(end, -_FARTHEST), _FARTHEST) for end in _bulk(table))
        if low == high:
            low, high = low - (abs(low) / 2 or 1), high + (abs(high) / 2 or 1)
        reach = 2 * (high - low)
        near = [float(t) for t in marked if math.isfinite(t) and low - reach <= t <= high + reach]
        low, high = min([low, *near]), max([high, *near])
    span = max(high - low, abs(high) * 1e-9) / 1000
    exponent = math.floor(math.log10(max(span, 1e-300)))
    unit = next(
        unit
        for unit in (digit * Fraction(10) ** exponent for digit in (1, 2, 5, 10))
        if float(unit) >= span * 0.999
    )
    width = unit * _STEPS_A_BIN
    first, last = math.floor(Fraction(repr(low)) / width), math.ceil(Fraction(repr(high)) / width)
    if (low, high) != (0, 1):  # room to drag past the outermost scores
        first, last = first - (first != 0), last + 1
    is_cut = lowest < float(first * width) or highest > float(last * width)
    return Axis(unit, first * _STEPS_A_BIN, last * _STEPS_A_BIN, bool(is_cut))


def _bulk(table: ScoreTable) -> tuple[float, float]:
    """The finite scores' range, without the outermost 2% of each class if those lie far out."""
    finite = [scores for h in table.halves if len(scores := h.scores[np.isfinite(h.scores)])]
    if not finite:
        return 0.0, 1.0
    low, high = (float(pick(s[end] for s in finite)) for pick, end in ((min, 0), (max, -1)))
    inner_low = float(min(scores[math.ceil(len(scores) / 50) % len(scores)] for scores in finite))
    inner_high = float(
        max(scores[-1 - math.ceil(len(scores) / 50) % len(scores)] for scores in finite)
    )
    reach = inner_high - inner_low
    if reach <= 0:
        return low, high
    return (
        inner_low if inner_low - low > 2 * reach else low,
        inner_high if high - inner_high > 2 * reach else high,
    )
