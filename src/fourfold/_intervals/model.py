"""A model in a comparison: its evaluation, its prices, and how its threshold was fitted."""

import math
from collections.abc import Callable
from dataclasses import field
from functools import cached_property
from typing import Protocol

import numpy as np

from fourfold._data.evaluation import Evaluation
from fourfold._data.predictions import StatisticKind
from fourfold._data.replicates import Folds
from fourfold._data.resampling import ResamplingUnits
from fourfold._kernels import Array
from fourfold._metrics.count_arrays import CountArrays
from fourfold._metrics.entry import CountMetric, MatrixMetric
from fourfold._metrics.statistic import COST, Statistic
from fourfold._support.records import record
from fourfold._support.wording import option
from fourfold.errors import InputError


class Refit(Protocol):
    """The rule that chose a model's threshold, which can choose it again in each resample."""

    @property
    def pooling_keys(self) -> list[Array]:
        """The columns that the choice depends on. Rows that agree in them are drawn together."""

    def at_rechosen_threshold(
        self, units: ResamplingUnits
    ) -> Callable[[Array], tuple[CountArrays, Array | None]]:
        """A function from resamples to the counts and any cost at the threshold each chooses."""


class Pricing(Protocol):
    """What a model's errors cost."""

    @property
    def value(self) -> float:
        """The total cost."""

    @property
    def pooling_keys(self) -> list[Array]:
        """The columns that the cost depends on. Rows that agree in them are drawn together."""

    @property
    def deciding_cases(self) -> float:
        """How many errors make up most of the total cost's variance."""

    def for_subset(self, part: Evaluation) -> "Pricing":
        """The same prices, applied to a subset of the cases."""

    def total_for_counts(self, counts: CountArrays) -> Array:
        """The total cost of each set of four binary counts."""

    def resampled(self, units: ResamplingUnits) -> Callable[[Array], Array]:
        """A function from resamples of the units to the total cost of each."""


@record()
class Model:
    """A model that is compared. If its threshold was fitted to these cases, tests fit it again."""

    evaluation: Evaluation
    refit: Refit | None = None
    pricing: Pricing | None = None
    _values_by_fold: dict[Statistic, Array] = field(default_factory=dict, init=False)

    @property
    def folds(self) -> Folds:
        """The folds, for a method that is only ever applied to a cross-validation."""
        folds = self.evaluation.design.folds
        if folds is None:
            raise TypeError("These cases have no folds.")
        return folds

    def take(self, rows: Array, prevalence: float | None = None) -> "Model":
        """The model on a subset of the rows, with its threshold taken as fixed."""
        part = self.evaluation.take(rows, prevalence)
        pricing = None if self.pricing is None else self.pricing.for_subset(part)
        return Model(part, None, pricing)

    def value(self, statistic: Statistic) -> float:
        """A statistic or the cost. With folds, it is the mean over the folds that have a value."""
        if self.evaluation.design.folds is None:
            return self.pooled(statistic)
        values = self.in_each_fold(statistic)
        defined = values[~np.isnan(values)]
        return float(defined.mean()) if len(defined) else math.nan

    def in_each_fold(self, statistic: Statistic) -> Array:
        """A statistic or the cost in each fold, or NaN for a fold that lacks a class it needs.

        Only the truth may excuse a fold, or a model would gain by failing in one. So where the
        model's own answers leave a proportion undefined, that counts as the worst value. Where they
        leave any other statistic undefined, every fold is NaN.
        """
        if statistic not in self._values_by_fold:
            self._values_by_fold[statistic] = self._evaluate_folds(statistic)
        return self._values_by_fold[statistic]

    def _evaluate_folds(self, statistic: Statistic) -> Array:
        """Work out the values that `in_each_fold` keeps."""
        values = np.full(len(self._fold_models), math.nan)
        failed = []
        for index, fold in enumerate(self._fold_models):
            if fold is not None and _has_needed_classes(statistic, fold.evaluation):
                values[index] = fold.pooled(statistic)
                if math.isnan(values[index]):
                    failed.append(index)
        if failed:
            metric = statistic.metric
            is_proportion = isinstance(metric, CountMetric | MatrixMetric) and metric.high == 1
            if is_proportion and metric.better:
                values[failed] = max(metric.worst, 0)
            else:
                values[:] = math.nan
        return values

    @cached_property
    def _fold_models(self) -> list["Model | None"]:
        """The model on each fold's rows, or None for a fold that can give no value at all."""
        return [self._model_of_fold(rows) for rows in self.folds.rows()]

    def _model_of_fold(self, rows: Array) -> "Model | None":
        """The model on a fold's rows, or None if it has none or lacks a class to reweight.

        No reweighting can give a target prevalence to a fold that has only one class.
        """
        if not len(rows):
            return None
        prevalence = self.evaluation.design.prevalence
        if prevalence is not None and np.ptp(self.evaluation.cases.true[rows]) == 0:
            return None
        return self.take(rows, prevalence)

    def pooled(self, statistic: Statistic) -> float:
        """A statistic or the cost of all the cases together, whatever their folds."""
        if statistic != COST:
            return self.evaluation.value(statistic)
        if self.pricing is None:
            raise no_costs()
        return self.pricing.value


def _has_needed_classes(statistic: Statistic, fold: Evaluation) -> bool:
    """Whether a fold's truth has the classes that a statistic needs. A mean needs none."""
    if (
        statistic.name in ("cost", "accuracy", "error_rate")
        or fold.kind_of(statistic) is StatisticKind.MEAN
    ):
        return True
    by_class = fold.confusion.counts.by_class
    occurs = by_class.tp + by_class.fn > 0
    if statistic.label is not None and not occurs[fold.classes.index_of(statistic.label)]:
        return False
    return len(np.unique(fold.confusion.true)) > 1


def no_costs(asked_by: str = "The total cost") -> InputError:
    """The error for asking about the cost when no prices were given."""
    return InputError(
        f"{asked_by} needs costs. Give {option('cost_fp')} or {option('cost_fn')} in a binary "
        f"problem, or {option('cost_matrix')}."
    )
