"""The bootstrap. It draws how often each cell or group occurs, so rows cost it nothing."""

import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Self, TypeVar

import numpy as np

from fourfold._columns.weights import Weights
from fourfold._data.design import SamplingDesign
from fourfold._data.predictions import BinaryScore
from fourfold._intervals.estimate import Estimate, Settings, bounded
from fourfold._intervals.proportions import on_logit_scale
from fourfold._kernels import Array
from fourfold._kernels.encoding import encode_numbers, inverse_of
from fourfold._metrics.confusion import SparseConfusion
from fourfold._metrics.entry import AreaMetric
from fourfold._metrics.label_sets import SetConfusion
from fourfold._metrics.scores import ScoreCounts
from fourfold._support.records import record
from fourfold._tables.scores import ScoreTable

if TYPE_CHECKING:
    from scipy.sparse import csr_array

Key = TypeVar("Key", bound=Hashable)

_USUAL_RESAMPLES, _FEWEST_RESAMPLES = 1000, 50
_BEYOND_AN_END = 2.5
_MOST_DRAWS = 4_000_000
_MOST_CASES = 2**62
"""NumPy can draw no more. Resamples of so many hardly vary anyway."""
_DRAWS_AT_ONCE = 400_000
_MOST_GROUPS = 500
_LARGEST_GRID = 1_000_000
_FEW_SCORES = 1000


@record()
class Units:
    """What is drawn with replacement: the cases in each cell, or whole groups."""

    sizes: Array
    """How many equal cases each unit is worth; 1 for a group."""
    of_row: Array | None = None
    """Each row's unit. None when the units are a table's own cells."""
    groups: int | None = None
    """How many groups there are, if the units are groups."""

    @classmethod
    def of_cells(cls, weights: Weights, of_row: Array | None = None) -> Self:
        """A weighted cell varies like its effective number of equal cases."""
        # The last digits depend on the order of the rows, and could turn a draw at even odds.
        sizes = weights.effective_counts.astype(np.float64)
        return cls(np.where(sizes < 1, sizes, sizes.round(6)), of_row)

    @classmethod
    def of_groups(cls, group: Array, seed: int) -> Self:
        """Very many groups are dealt at random into fewer, which vary just as much in sum."""
        occurs = np.bincount(group) > 0
        groups, units = int(np.count_nonzero(occurs)), np.zeros(len(occurs), np.uint16)
        turns = np.random.default_rng(seed).permutation(groups) if groups > _MOST_GROUPS else None
        units[occurs] = np.arange(groups) if turns is None else turns % _MOST_GROUPS
        return cls(np.ones(min(groups, _MOST_GROUPS)), units[group], groups)

    @classmethod
    def of_rows(
        cls, design: SamplingDesign, seed: int, *keys: Array, most: float = math.inf
    ) -> Self:
        """The groups if there are any, else the rows that agree in every key, in their order.

        Past `most` such units, single rows are dealt into a few hundred, as many groups are.
        """
        if design.group is not None:
            return cls.of_groups(design.group, seed)
        weights = design.weights
        codes = np.zeros(weights.size, np.int64)
        for key in keys:
            places, distinct = encode_numbers(key)
            codes = encode_numbers(codes.astype(np.int64) * len(distinct) + places)[0]
        if codes.max(initial=0) < most or weights.cases is not None:
            return cls.of_cells(weights.by_code(codes)[1], codes)
        in_order = inverse_of(np.argsort(codes, kind="stable"))  # whatever the rows' own order
        return replace(cls.of_groups(in_order, seed), groups=None)

    def table(self, cell: Array, amounts: Array, size: int) -> Callable[[Array], Array]:
        """A function from how often each unit is drawn to the cells' amounts, for rows in cells."""
        loadings = self._loadings(cell, amounts, size)
        return lambda times: loadings @ times

    def matrix(
        self, counts: SparseConfusion, cell: Array, amounts: Array
    ) -> Callable[[Array], SparseConfusion]:
        """A function from how often each unit is drawn to a matrix, for rows in its cells."""
        loadings = self._loadings(cell, amounts, len(counts.true))
        if isinstance(counts, SetConfusion):
            return counts.summed_by(loadings).with_amounts
        return lambda times: counts.with_amounts(loadings @ times)

    def _loadings(self, cell: Array, amounts: Array, size: int) -> "Array | csr_array[np.float64]":
        """How much each unit has of each cell."""
        assert self.of_row is not None
        shape = size, len(self.sizes)
        if math.prod(shape) < min(len(cell), _LARGEST_GRID):  # which spares sorting the rows
            places = np.multiply(cell, shape[1], dtype=np.intp)
            places += self.of_row
            return np.bincount(places, amounts, math.prod(shape)).reshape(shape)
        from scipy.sparse import csr_array

        return csr_array((amounts.astype(np.float64), (cell, self.of_row)), shape=shape)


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
        affordable = min(max(_MOST_DRAWS // self.width, _FEWEST_RESAMPLES), self._enough)
        self.count = self.settings.resamples or affordable

    @property
    def is_normal(self) -> bool:
        """Whether a large table left too few resamples to tell their tails, only their spread."""
        return self.settings.resamples is None and self.count < self._enough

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
        is_alone = len(defined) < 2 or self.units.groups == 1
        return not is_alone and bool(np.ptp(defined) > 1e-12 * abs(value))

    def _reach(self, defined: Array) -> float:
        """Half of a normal interval."""
        unit = np.abs(defined).max()  # squares of a weighted count could overflow
        return self.settings.student(len(defined) - 1) * float((defined / unit).std(ddof=1) * unit)

    @property
    def _stretch(self) -> float:
        """Few groups tell their own spread badly, and the bootstrap also understates it."""
        if not (groups := self.units.groups):
            return 1
        return self.settings.student(groups - 1) / self.settings.z / math.sqrt(1 - 1 / groups)


@record()
class ScoreBins:
    """Neighbouring scores in bins, so that resampling them costs the same at any size.

    Bin i holds the scores that are flagged between the i-th threshold index and the next.
    """

    table: ScoreTable
    indexes: Array

    @classmethod
    def of(cls, table: ScoreTable, *, around: int = 0, detail: int = 128) -> Self:
        """Every score if they are few; else both classes' quantiles, and more near one index."""
        c = table.counts.cumulative
        last = len(c.tp) - 1
        if last <= _FEW_SCORES:
            return cls(table, np.arange(last + 1))
        shares = np.linspace(0, 1, detail + 1)
        # Both sides of a positive are kept, so that few positives lose nothing by the binning.
        at_positives = c.tp.searchsorted(shares * c.tp[-1])
        near = np.geomspace(1, last, detail).astype(np.intp)
        indexes = [at_positives, at_positives - 1, c.fp.searchsorted(shares * c.fp[-1])]
        indexes += [around - near, around + near, np.array([0, around, last])]
        return cls(table, np.unique(np.concatenate(indexes).clip(0, last)))

    @classmethod
    def for_metric(cls, table: ScoreTable, metric: AreaMetric, detail: int = 128) -> Self:
        """Bins that are finest near the false positive rate up to which a metric looks."""
        alarms = table.counts.cumulative.fp
        cut = int(alarms.searchsorted(metric.fpr * alarms[-1], "right")) - 1
        return cls.of(table, around=cut if metric.fpr < 1 else 0, detail=detail)

    @property
    def size(self) -> int:
        """How many bins there are."""
        return len(self.indexes) - 1

    def cells_of(self, score: BinaryScore) -> Array:
        """The cell of each row. The positives' bins come first, then the negatives'."""
        return self._cells(score.score_places, score.cases.is_positive)

    def counts(self, amounts: Array) -> ScoreCounts:
        """The cells' amounts as counts at each score, a bin standing at its most lenient one."""
        scores = self.table.counts.scores[self.indexes[1:] - 1]
        return ScoreCounts(scores, amounts[: self.size], amounts[self.size :])

    def resampler(self, score: BinaryScore, seed: int) -> tuple[Units, Callable[[Array], Array]]:
        """What to draw, and a function from how often each is drawn to the cells' amounts."""
        design = score.cases.design
        if design.is_grouped:
            units = Units.of_rows(design, seed)
            return units, units.table(self.cells_of(score), design.weights.amounts, 2 * self.size)
        cells = np.concatenate(list(map(self._cells, self.table.places, (True, False))))
        stored = Weights.stacked([half.weights for half in self.table.halves])
        filled, weights = stored.by_code(cells)

        def amounts(times: Array) -> Array:
            drawn = np.zeros((2 * self.size, times.shape[1]))
            drawn[filled] = weights.amounts[:, None] * times
            return drawn

        return Units.of_cells(weights), amounts

    def _cells(self, places: Array, is_positive: Array | bool) -> Array:
        bin_of_place = np.repeat(np.arange(self.size), np.diff(self.indexes))
        return np.asarray(bin_of_place[places] + self.size * np.logical_not(is_positive))
