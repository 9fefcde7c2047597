"""The bootstrap. It draws how often each cell or group occurs, so more rows cost it nothing.

Efron and Tibshirani (1993), An Introduction to the Bootstrap.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping
from dataclasses import replace
from typing import Self, TypeVar

import numpy as np

from fourfold._data.resampling import ResamplingUnits
from fourfold._intervals.estimate import Estimate, Settings, bounded
from fourfold._kernels import Array
from fourfold._support.records import record

Key = TypeVar("Key", bound=Hashable)

_USUAL_RESAMPLES = 1000
_FEWEST_RESAMPLES = 50
_RESAMPLES_BEYOND_EACH_END = 2.5
_MOST_NUMBERS = 4_000_000
"""The budget for all the resamples together, unless the user set their number."""
_NUMBERS_AT_ONCE = 400_000
MOST_CASES = 2**62
"""NumPy can draw no more. Resamples of so many hardly vary anyway."""


def most_resamples(numbers_each: int) -> int:
    """How many resamples are cheap enough, if the work on one takes so many numbers."""
    return max(_MOST_NUMBERS // numbers_each, _FEWEST_RESAMPLES)


def in_batches(
    statistics: Callable[[range], Mapping[Key, Array]], count: int, numbers_each: int
) -> dict[Key, Array]:
    """Each statistic's values in `count` resamples, from a function of a range of those.

    `numbers_each` is how many numbers the work on one resample takes, which limits a batch.
    """
    batches = defaultdict(list)
    batch_size = max(_NUMBERS_AT_ONCE // numbers_each, 1)
    for start in range(0, count, batch_size):
        for key, values in statistics(range(start, min(start + batch_size, count))).items():
            batches[key].append(values)
    return {key: np.concatenate(parts, axis=-1) for key, parts in batches.items()}


@record()
class Bootstrap:
    """A seeded set of resamples of some units, and the intervals that follow from them."""

    units: ResamplingUnits
    settings: Settings
    width: int = 0
    """How many numbers the work on one resample takes, if that is more than the units."""

    @property
    def count(self) -> int:
        """How many resamples are drawn: as the user set, or as many as are needed and cheap."""
        if self.settings.resamples:
            return self.settings.resamples
        return min(most_resamples(self._numbers_per_resample), self._count_for_percentiles)

    @property
    def is_normal(self) -> bool:
        """Whether the interval is normal, as a large table left too few resamples for tails."""
        return self.settings.resamples is None and self.count < self._count_for_percentiles

    @property
    def method(self) -> str:
        """The name of the method in a report."""
        prefix = "group-" if self.units.group_count else ""
        suffix = "-normal" if self.is_normal else ""
        return f"{prefix}bootstrap{suffix}"

    @property
    def degrees_of_freedom(self) -> float:
        """One less than the effective number of groups, and infinite for independent cases."""
        return (self.units.group_count or math.inf) - 1

    def with_group_count(self, group_count: float) -> Self:
        """The same resamples, for a statistic on which only so many of the groups bear."""
        return replace(self, units=replace(self.units, group_count=group_count))

    def run(self, statistics: Callable[[Array], Mapping[Key, Array]]) -> dict[Key, Array]:
        """Draw the resamples, and return each statistic's values in them along its last axis.

        `statistics` is given the factor by which each unit's weight is multiplied, with a row for
        each unit and a column for each resample.
        """
        random = np.random.default_rng(self.settings.seed)
        sizes = self.units.sizes
        cases = min(max(round(sizes.sum()), 1), MOST_CASES)
        shares = sizes / sizes.sum()

        def draw_batch(resamples: int) -> Mapping[Key, Array]:
            """The statistics of so many new resamples."""
            drawn = random.multinomial(cases, shares, resamples)
            return statistics(np.ascontiguousarray(drawn.T) / (cases * shares)[:, None])

        return self.in_batches(draw_batch)

    def in_batches(self, draw_batch: Callable[[int], Mapping[Key, Array]]) -> dict[Key, Array]:
        """The statistics of all the resamples, from a function that draws so many at a time."""
        return in_batches(
            lambda batch: draw_batch(len(batch)), self.count, self._numbers_per_resample
        )

    def ends(self, value: float, draws: Array, *, is_biased: bool = False) -> tuple[float, float]:
        """The percentile interval from a statistic's resampled values, or NaN if they do not vary.

        Resamples of groups have tails that are too light. Unless the user asked for the bootstrap,
        only their spread is used, which makes the interval that of a t-test of the groups.
        With `is_biased`, the interval is shifted against the bias that the resamples show.
        """
        defined = draws[np.isfinite(draws)]
        if not self._varies(value, defined):
            return math.nan, math.nan
        mean = float(defined.mean())
        if self.is_normal or (self.units.group_count and self.settings.method != "bootstrap"):
            offsets = np.array([-1, 1]) * self._normal_half_width(defined)
        else:
            offsets = np.quantile(defined, [self.settings.tail, 1 - self.settings.tail]) - mean
        # Resamples are as far off the value as the value is off the truth.
        centre = 2 * value - mean if is_biased else mean
        low, high = centre + self._widening_for_few_groups * offsets
        return float(low), float(high)

    def estimate(
        self, value: float, draws: Array, within: tuple[float, float], *, is_biased: bool = False
    ) -> Estimate | None:
        """A value with the interval of its resampled values, or None if those do not vary."""
        if is_biased and within == (0, math.inf) and value > 0:  # a ratio is biased by a factor
            with np.errstate(divide="ignore"):
                low, high = np.exp(self.ends(math.log(value), np.log(draws), is_biased=True))
        else:
            low, high = self.ends(value, draws, is_biased=is_biased)
        if math.isnan(low) and not math.isnan(value):
            return None
        return bounded(value, (low, high), within, self.method, int(np.isnan(draws).sum()))

    @property
    def _numbers_per_resample(self) -> int:
        """How many numbers one resample takes to draw and to work on."""
        return max(self.width, len(self.units.sizes), 1)

    @property
    def _count_for_percentiles(self) -> int:
        """How many resamples percentiles need. A strict level needs more, to fill its tails."""
        return max(_USUAL_RESAMPLES, round(_RESAMPLES_BEYOND_EACH_END / self.settings.tail))

    def _varies(self, value: float, draws: Array) -> bool:
        """Whether a statistic's finite resampled values differ by more than rounding error."""
        if len(draws) < 2 or self.degrees_of_freedom < 1:
            return False
        return bool(np.ptp(draws) > 1e-12 * abs(value))

    def _normal_half_width(self, draws: Array) -> float:
        """The standard deviation of finite resampled values, times Student's t for their number."""
        unit = np.abs(draws).max()  # squares of a weighted count could overflow
        return self.settings.student(len(draws) - 1) * float((draws / unit).std(ddof=1) * unit)

    @property
    def _widening_for_few_groups(self) -> float:
        """The factor that gives an interval Student's t and Bessel's correction for its groups.

        Few groups estimate their own variance badly, and the bootstrap also understates it.
        Hesterberg (2015), "What teachers should know about the bootstrap".
        """
        groups = self.units.group_count
        if not groups:
            return 1
        return self.settings.student(groups - 1) / self.settings.z / math.sqrt(1 - 1 / groups)
