"""Intervals for the metrics of a confusion matrix: which method suits which metric."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from fourfold._analysis import binomial
from fourfold._analysis.cases import Cases
from fourfold._analysis.estimate import Estimate, Settings, bounded
from fourfold._analysis.prevalence import depends_on_prevalence, restated_grid
from fourfold._analysis.resampling import Bootstrap, Units, is_biased
from fourfold._columns.mass import effective_size, power_of_two_near
from fourfold._kernels import Array
from fourfold._metrics.entry import CountMetric
from fourfold._metrics.measure import Measure
from fourfold._metrics.multiclass import Grid, ratio
from fourfold._metrics.outcomes import Outcomes, in_floats
from fourfold._tables.matrix import ConfusionMatrix

_SPARSE_CELL = 5
"""With fewer cases than this in one of four cells, resamples show too little of what could be."""
_FEW_CLASSES = 10
"""With more, no single class decides a mean, and the bootstrap covers better."""
_MEAN_RECALL = ("balanced_accuracy", "macro_recall")
_LIKE_ACCURACY = ("micro_precision", "micro_recall", "micro_f1", "weighted_recall")
_FLAGGED_SIDE = {"lr_positive": True, "lr_negative": False, "precision": True, "npv": False}


@dataclass(frozen=True)
class MatrixIntervals:
    """The intervals of one matrix."""

    matrix: ConfusionMatrix
    settings: Settings
    cases: Cases | None = None
    """Its rows, which are needed only if they come in groups."""

    @cached_property
    def grid(self) -> Grid:
        """The matrix at the prevalence."""
        return self._restated(self.matrix._grid)

    def of(self, measures: Sequence[Measure]) -> dict[Measure, Estimate]:
        """Each measure with its interval. Those that are resampled share their resamples."""
        values = {measure: float(measure.of(self.grid)) for measure in measures}
        methods = {measure: self.method_for(measure) for measure in measures}
        is_empty = not self.matrix._mass.size
        found = {
            measure: bounded(value, (math.nan, math.nan), _range(measure), methods[measure])
            for measure, value in values.items()
            if is_empty or math.isnan(value)
        }
        for measure, method in methods.items():
            if measure not in found and method not in ("bootstrap", "jeffreys"):
                found[measure] = self._by_formula(measure, values[measure], method)
        if resampled := [m for m in measures if m not in found and methods[m] == "bootstrap"]:
            bootstrap, draws = self.resampled(resampled)
            for measure in resampled:
                if estimate := self._from_draws(
                    measure, values[measure], bootstrap, draws[measure]
                ):
                    found[measure] = estimate
        if rest := [measure for measure in measures if measure not in found]:
            found |= self._jeffreys({measure: values[measure] for measure in rest})
        return {measure: found[measure] for measure in measures}

    def method_for(self, measure: Measure) -> str:
        """The method that the settings give for a measure."""
        metric, asked = measure.metric, self.settings.method
        if asked == "bootstrap" or self.is_grouped:
            return "bootstrap"
        is_restated = self.settings.prevalence is not None and (
            not isinstance(metric, CountMetric)
            or measure.average is not None
            or depends_on_prevalence(metric)
        )
        if not is_restated and self._proportion(measure) is not None:
            return binomial.name(self.settings)
        if measure.row is not None and metric.name in _FLAGGED_SIDE:
            return "logit" if is_restated else "log"
        if measure.row is None and self.grid.size > 2:
            return "jeffreys" if self._hides_a_class(measure) else "bootstrap"
        cells = vars(self._effective(measure.row or 0)).values()
        return "jeffreys" if min(cells) < _SPARSE_CELL else "bootstrap"

    def of_each_class(self, metric: CountMetric) -> tuple[Array, Array, str]:
        """The ends for every class at once, and their method."""
        by_class = self.matrix._grid.by_class

        def cases_behind(share: CountMetric) -> Array:
            assert share.trials is not None
            trials, squares = (
                in_floats(share.trials, c) for c in (by_class, self._squares.by_class)
            )
            return ratio(np.square(trials / self._unit), squares)

        return binomial.of_each(metric, by_class, cases_behind, self.settings)

    def resampled(self, measures: Sequence[Measure]) -> tuple[Bootstrap, dict[Measure, Array]]:
        """The measures in each resample of the cells, or of the groups."""
        grid = self.matrix._grid
        if self.cases is not None and self.cases.group is not None:
            units = Units.of_groups(self.cases.group, self.settings.seed)
            cells = self.cases.cells_in(self.matrix)
            amounts = units.table(cells, self.cases.mass.amounts, len(grid.true))
        else:
            units = Units.of_cells(self.matrix._mass)

            def amounts(times: Array) -> Array:
                return np.asarray(grid.amounts[:, None] * times)

        def statistics(times: Array) -> dict[Measure, Array]:
            drawn = self._restated(Grid(grid.size, grid.true, grid.pred, amounts(times)))
            return {measure: measure.of(drawn) for measure in measures}

        bootstrap = Bootstrap(units, self.settings, width=max(len(grid.true), grid.size))
        return bootstrap, bootstrap.run(statistics)

    @property
    def is_grouped(self) -> bool:
        """Whether the cases come in groups."""
        return self.cases is not None and self.cases.group is not None

    @cached_property
    def _unit(self) -> float:
        return power_of_two_near(self.matrix._mass.norms.max(initial=0))

    @cached_property
    def _squares(self) -> Grid:
        """The sums of squared weights, in `_unit` squared."""
        mass = self.matrix._mass
        squares = (
            np.square(mass.norms / self._unit) if mass.weighted else mass.counts / self._unit**2
        )
        return replace(self.matrix._grid, amounts=squares)

    def _restated(self, grid: Grid) -> Grid:
        return restated_grid(grid, self.matrix._classes.positive_row, self.settings.prevalence)

    def _effective(self, row: int) -> Outcomes:
        """A class's four counts, with each true class scaled to its effective number of cases."""
        c = self.matrix._grid.by_class[row].map(lambda cell: cell / self._unit)
        squares = self._squares.by_class[row]
        up, down = (
            total / square if square else 0
            for total, square in (
                (c.tp + c.fn, squares.tp + squares.fn),
                (c.fp + c.tn, squares.fp + squares.tn),
            )
        )
        return Outcomes(tp=c.tp * up, fp=c.fp * down, fn=c.fn * up, tn=c.tn * down)

    def _hides_a_class(self, measure: Measure) -> bool:
        """Whether a mean of few recalls has a class with too few hits or misses to resample."""
        if measure.name not in _MEAN_RECALL or self.grid.size > _FEW_CLASSES:
            return False
        classes = map(self._effective, range(self.grid.size))
        return any(c.tp + c.fn > 0 and min(c.tp, c.fn) < _SPARSE_CELL for c in classes)

    def _proportion(self, measure: Measure) -> float | None:
        """The effective number of cases that a measure is a share of, if it is one."""
        metric, grid = measure.metric, self.matrix._grid
        if not isinstance(metric, CountMetric) or metric.trials is None:
            is_share = measure.name == "baseline_accuracy"
        elif measure.row is not None:
            trials, squares = (
                in_floats(metric.trials, g.by_class[measure.row]) for g in (grid, self._squares)
            )
            return float(ratio(np.square(trials / self._unit), squares))
        else:
            is_share = measure.average is None
        if is_share or (measure.name in _LIKE_ACCURACY and not self.matrix._has_invalid):
            return effective_size(self.matrix._mass)
        return None

    def _by_formula(self, measure: Measure, value: float, method: str) -> Estimate:
        if method in ("wilson", "exact"):
            ends = binomial.proportion(value, self._proportion(measure), self.settings)
            return bounded(value, ends, _range(measure), method)
        assert measure.row is not None
        cells, side = self._effective(measure.row), _FLAGGED_SIDE[measure.metric.name]
        if method == "log":
            pair = binomial.likelihood_ratio(cells, self.settings, flagged=side)
        else:
            # The class asked about need not be the positive one, whose prevalence was set.
            c = self.grid.by_class[measure.row]
            share = float((c.tp + c.fn) / self.grid.amounts.sum())
            pair = binomial.predictive_value(cells, share, self.settings, flagged=side)
        return bounded(value, pair, _range(measure), method)

    def _from_draws(
        self, measure: Measure, value: float, bootstrap: Bootstrap, draws: Array
    ) -> Estimate | None:
        biased = is_biased(measure, self.grid.size)
        if self.is_grouped and _range(measure) == (0, 1) and not biased:
            return bootstrap.estimate_of_share(value, draws)
        return bootstrap.estimate(value, draws, _range(measure), is_biased=biased)

    def _jeffreys(self, values: dict[Measure, float]) -> dict[Measure, Estimate]:
        """Draws of the cells' shares with half a case added, so that empty cells can fill."""
        grid, size = self.matrix._grid, max(self.matrix._grid.size, 2)
        total, cases = grid.amounts.sum(), Units.of_cells(self.matrix._mass).sizes
        if self.cases is not None and self.cases.group is not None:
            cases = cases * min(len(np.unique(self.cases.group)) / cases.sum(), 1)
        # Each class may be right, or be taken for the next. With two, those are the four cells.
        own = np.arange(grid.size)
        true = np.concatenate([grid.true, own, own])
        pred = np.concatenate([grid.pred, own, (own + 1) % size])
        shapes = np.append(cases, np.full(2 * grid.size, 1 / size))
        # An added case weighs as much as the others of its class.
        shares = grid.amounts / total
        usual = ratio(*(np.bincount(grid.true, each, grid.size) for each in (shares, cases)))
        usual = np.nan_to_num(usual, nan=1 / cases.sum())
        each = np.concatenate([shares / cases, usual, usual])[:, None]
        random = np.random.default_rng(self.settings.seed)

        def statistics(resamples: int) -> dict[Measure, Array]:
            drawn = random.standard_gamma(shapes[:, None], (len(shapes), resamples)) * each
            smoothed = self._restated(Grid(grid.size, true, pred, drawn / drawn.sum(0) * total))
            return {measure: measure.of(smoothed) for measure in values}

        bootstrap = Bootstrap(Units(shapes), self.settings)
        count, all_draws = bootstrap.count, bootstrap.in_batches(statistics)
        found = {}
        for measure, value in values.items():
            draws = all_draws[measure]
            defined = draws[np.isfinite(draws)]
            tails = [self.settings.tail, 1 - self.settings.tail]
            ends = np.quantile(defined, tails) if len(defined) else (math.nan, math.nan)
            found[measure] = bounded(value, ends, _range(measure), "jeffreys", count - len(defined))
        return found


def _range(measure: Measure) -> tuple[float, float]:
    return measure.metric.low, measure.metric.high
