"""The bootstrap. It draws how often each cell or group occurs, so rows cost it nothing."""

import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field
from typing import TypeVar

import numpy as np

from fourfold._data.resampling import ResamplingUnits
from fourfold._intervals.estimate import Estimate, Settings, bounded
from fourfold._intervals.proportions import on_logit_scale
from fourfold._kernels import Array

Key = TypeVar("Key", bound=Hashable)

_USUAL_RESAMPLES, _FEWEST_RESAMPLES = 1000, 50
_BEYOND_AN_END = 2.5
_MOST_DRAWS = 4_000_000
_MOST_CASES = 2**62
"""NumPy can draw no more. Resamples of so many hardly vary anyway."""
_DRAWS_AT_ONCE = 400_000


@dataclass
class Bootstrap:
    """A set of resamples."""

    units: ResamplingUnits
    settings: Settings
    width: int = 0
    """How many numbers one resample takes, if that is more than the units."""
    count: int = field(init=False)

    def __post_init__(self) -> None:
        self.width = max(self.width, len(self.units.sizes), 1)
        affordable = min(max(_MOST_DRAWS // self.width, _FEWEST_RESAMPLES), self._enough)
        self.count = self.settings.resamples or affordable

    @property
    def is_normal(self) -> bool:
        """Whether a large table left too few resamples to tell their tails, only their spread."""
        return self.settings.resamples is None and self.count < self._enough

    @property
    def method(self) -> str:
        """Its name in a report."""
        grouped = "group-" if self.units.group_count else ""
        return f"{grouped}bootstrap{'-normal' if self.is_normal else ''}"

    def run(self, statistics: Callable[[Array], Mapping[Key, Array]]) -> dict[Key, Array]:
        """Statistics of each resample, along their last axis.

        They are given how many times each unit is drawn, with a column for each resample.
        """
        random, sizes = np.random.default_rng(self.settings.seed), self.units.sizes
        cases, shares = min(max(round(sizes.sum()), 1), _MOST_CASES), sizes / sizes.sum()

        def of_draws(resamples: int) -> Mapping[Key, Array]:
            drawn = random.multinomial(cases, shares, resamples)
            return statistics(np.ascontiguousarray(drawn.T) / (cases * shares)[:, None])

        return self.in_batches(of_draws)

    def in_batches(self, statistics: Callable[[int], Mapping[Key, Array]]) -> dict[Key, Array]:
        """Statistics of all the resamples, from a function that draws only so many at a time."""
        results = defaultdict(list)
        at_once = max(_DRAWS_AT_ONCE // self.width, 1)
        for done in range(0, self.count, at_once):
            for key, values in statistics(min(at_once, self.count - done)).items():
                results[key].append(values)
        return {key: np.concatenate(parts, axis=-1) for key, parts in results.items()}

    def ends(self, value: float, draws: Array, *, is_biased: bool = False) -> tuple[float, float]:
        """The percentile interval, moved against the bias of a statistic that has one."""
        defined = draws[np.isfinite(draws)]
        if not self._varies(value, defined):
            return math.nan, math.nan
        middle = float(defined.mean())
        if self.is_normal:
            sides = np.array([-1, 1]) * self._reach(defined)
        else:
            sides = np.quantile(defined, [self.settings.tail, 1 - self.settings.tail]) - middle
        # Resamples are as far off the value as the value is off the truth.
        low, high = (2 * value - middle if is_biased else middle) + self._stretch * sides
        return float(low), float(high)

    def estimate(
        self, value: float, draws: Array, within: tuple[float, float], *, is_biased: bool = False
    ) -> Estimate | None:
        """The estimate, or None if the resamples do not vary and so tell nothing."""
        if is_biased and within == (0, math.inf) and value > 0:  # a ratio is biased by a factor
            with np.errstate(divide="ignore"):
                low, high = np.exp(self.ends(math.log(value), np.log(draws), is_biased=True))
            ends = float(low), float(high)
        else:
            ends = self.ends(value, draws, is_biased=is_biased)
        if math.isnan(ends[0]) and not math.isnan(value):
            return None
        return bounded(value, ends, within, self.method, int(np.isnan(draws).sum()))

    def estimate_of_share(self, value: float, draws: Array) -> Estimate | None:
        """The estimate of a share, in log odds, as percentiles keep too close to 0 or 1."""
        if self.settings.method == "bootstrap":
            return self.estimate(value, draws, (0, 1))
        defined = draws[np.isfinite(draws)]
        if not (0 < value < 1 and self._varies(value, defined)):
            return None
        ends = on_logit_scale(value, self._stretch * self._reach(defined))
        method = f"{self.method.removesuffix('-normal')}-logit"
        return bounded(value, ends, (0, 1), method, len(draws) - len(defined))

    @property
    def _enough(self) -> int:
        """A strict level needs more resamples, for some of them to lie beyond each end."""
        return max(_USUAL_RESAMPLES, round(_BEYOND_AN_END / self.settings.tail))

    def _varies(self, value: float, defined: Array) -> bool:
        is_alone = len(defined) < 2 or self.units.group_count == 1
        return not is_alone and bool(np.ptp(defined) > 1e-12 * abs(value))

    def _reach(self, defined: Array) -> float:
        """Half of a normal interval."""
        unit = np.abs(defined).max()  # squares of a weighted count could overflow
        return self.settings.student(len(defined) - 1) * float((defined / unit).std(ddof=1) * unit)

    @property
    def _stretch(self) -> float:
        """Few groups tell their own spread badly, and the bootstrap also understates it."""
        if not (groups := self.units.group_count):
            return 1
        return self.settings.student(groups - 1) / self.settings.z / math.sqrt(1 - 1 / groups)
