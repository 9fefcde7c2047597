"""The stretch of scores that the page shows, and the round steps of its slider."""

import math
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np

from fourfold._tables.sweep import Sweep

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
        """The same with a slider of at most so many steps, but at least one for each bin."""
        fitting = (stride for stride in (1, 2, 5, 10) if self.last - self.first <= most * stride)
        return replace(self, stride=next(fitting, _STEPS_A_BIN))

    def _every(self, units: int) -> list[float]:
        top, bottom = self.unit.as_integer_ratio()
        return [step * top / bottom for step in range(self.first, self.last + 1, units)]


def score_axis(sweep: Sweep, marked: list[float]) -> Axis:
    """An axis over the scores and marked thresholds near them, which outliers cannot squeeze."""
    lowest, highest = sweep._score_range
    if lowest >= 0 and highest <= 1 and highest - lowest > 0.1:
        low, high = 0.0, 1.0
    else:
        low, high = (min(max(end, -_FARTHEST), _FARTHEST) for end in _bulk(sweep))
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


def _bulk(sweep: Sweep) -> tuple[float, float]:
    """The finite scores' range, without the outermost 2% of each class if those lie far out."""
    finite = [scores for t in sweep._tallies if len(scores := t.scores[np.isfinite(t.scores)])]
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
