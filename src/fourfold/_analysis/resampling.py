"""The bootstrap. It draws how often each cell or group occurs, so rows cost it nothing."""

import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field
from typing import Any, Self, TypeVar

import numpy as np

from fourfold._analysis.binomial import on_logit_scale
from fourfold._analysis.estimate import Estimate, Settings, bounded
from fourfold._columns.mass import Mass
from fourfold._kernels import Array
from fourfold._kernels.encoding import encode_numbers
from fourfold._metrics.measure import Measure

Key = TypeVar("Key", bound=Hashable)

_USUAL_RESAMPLES, _FEWEST_RESAMPLES = 1000, 50
_MOST_DRAWS = 4_000_000
_DRAWS_AT_ONCE = 400_000
_MOST_GROUPS = 500


@dataclass(frozen=True)
class Units:
    """What is drawn with replacement: the cases in each cell, or whole groups."""

    sizes: Array
    """How many equal cases each unit is worth; 1 for a group."""
    of_row: Array | None = None
    """Each row's unit. None when the units are a table's own cells."""
    groups: int | None = None
    """How many groups there are, if the units are groups."""

    @classmethod
    def of_cells(cls, mass: Mass, of_row: Array | None = None) -> Self:
        """A weighted cell varies like its effective number of equal cases."""
        return cls(mass.effective_counts.astype(np.float64), of_row)

    @classmethod
    def of_groups(cls, group: Array, seed: int) -> Self:
        """Very many groups are dealt at random into fewer, which vary just as much in sum."""
        codes, distinct = encode_numbers(group)
        if len(distinct) > _MOST_GROUPS:
            codes = (np.random.default_rng(seed).permutation(len(distinct)) % _MOST_GROUPS)[codes]
        return cls(np.ones(min(len(distinct), _MOST_GROUPS)), codes, len(distinct))

    def table(self, cell: Array, amounts: Array, size: int) -> Callable[[Array], Array]:
        """A function from how often each unit is drawn to the cells' amounts, for rows in cells."""
        from scipy.sparse import csr_array

        assert self.of_row is not None
        entries = amounts.astype(np.float64), (cell, self.of_row)
        loadings: Any = csr_array(entries, shape=(size, len(self.sizes)))
        return lambda times: loadings @ times


@dataclass
class Bootstrap:
    """A set of resamples."""

    units: Units
    settings: Settings
    width: int = 0
    """How many numbers one resample takes, if that is more than the units."""
    count: int = field(init=False)

    def __post_init__(self) -> None:
        self.width = max(self.width, len(self.units.sizes), 1)
        affordable = min(max(_MOST_DRAWS // self.width, _FEWEST_RESAMPLES), _USUAL_RESAMPLES)
        self.count = self.settings.resamples or affordable

    @property
    def is_normal(self) -> bool:
        """Whether a large table left too few resamples to tell their tails, only their spread."""
        return self.settings.resamples is None and self.count < _USUAL_RESAMPLES

    @property
    def method(self) -> str:
        """Its name in a report."""
        grouped = "group-" if self.units.groups else ""
        return f"{grouped}bootstrap{'-normal' if self.is_normal else ''}"

    def run(self, statistics: Callable[[Array], Mapping[Key, Array]]) -> dict[Key, Array]:
        """Statistics of each resample, along their last axis.

        They are given how many times each unit is drawn, with a column for each resample.
        """
        random, sizes = np.random.default_rng(self.settings.seed), self.units.sizes
        cases, shares = max(round(sizes.sum()), 1), sizes / sizes.sum()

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
        ends = self.ends(value, draws, is_biased=is_biased)
        if math.isnan(ends[0]) and not math.isnan(value):
            return None
        return bounded(value, ends, within, self.method, int(np.isnan(draws).sum()))

    def estimate_of_share(self, value: float, draws: Array) -> Estimate | None:
        """The same in log odds, for a share whose percentiles would keep too close to 0 or 1."""
        if self.settings.method == "bootstrap":
            return self.estimate(value, draws, (0, 1))
        defined = draws[np.isfinite(draws)]
        if not (0 < value < 1 and self._varies(value, defined)):
            return None
        ends = on_logit_scale(value, self._stretch * self._reach(defined))
        method = f"{self.method.removesuffix('-normal')}-logit"
        return bounded(value, ends, (0, 1), method, len(draws) - len(defined))

    def _varies(self, value: float, defined: Array) -> bool:
        is_alone = len(defined) < 2 or self.units.groups == 1
        return not is_alone and bool(np.ptp(defined) > 1e-12 * abs(value))

    def _reach(self, defined: Array) -> float:
        """Half of a normal interval."""
        unit = np.abs(defined).max()  # squares of a weighted count could overflow
        return student(len(defined) - 1, self.settings) * float((defined / unit).std(ddof=1) * unit)

    @property
    def _stretch(self) -> float:
        """Few groups tell their own spread badly, and the bootstrap also understates it."""
        if not (groups := self.units.groups):
            return 1
        return student(groups - 1, self.settings) / self.settings.z / math.sqrt(1 - 1 / groups)


def is_biased(measure: Measure, classes: int) -> bool:
    """Whether a measure averages over so many classes that their small biases add up."""
    return measure.average in ("macro", "weighted") and classes > 2


def student(freedom: int, settings: Settings) -> float:
    """What takes the place of `settings.z` when a spread is known from only a few values."""
    from scipy.special import stdtrit

    return float(stdtrit(freedom, 1 - settings.tail))
