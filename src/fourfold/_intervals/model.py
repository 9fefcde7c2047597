"""A model in a comparison: its evaluation, its prices, and how its threshold was fitted."""

import math
from collections.abc import Callable
from dataclasses import field, replace
from functools import cached_property
from typing import NamedTuple, Protocol

import numpy as np

from fourfold._data.evaluation import Evaluation
from fourfold._data.predictions import StatisticKind
from fourfold._data.replicates import Folds, Replicates
from fourfold._data.resampling import ResamplingUnits
from fourfold._data.sliced import Sliced
from fourfold._intervals.estimate import Estimate, Settings
from fourfold._intervals.totals import PricedCases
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
    def priced_cases(self) -> PricedCases:
        """The cases with the action that each got, and the prices."""

    def for_subset(self, part: Evaluation) -> "Pricing":
        """The same prices, applied to a subset of the cases."""

    def total_for_counts(self, counts: CountArrays) -> Array:
        """The total cost of each set of four binary counts."""

    def resampled(self, units: ResamplingUnits) -> Callable[[Array], Array]:
        """A function from resamples of the units to the total cost of each."""

    def estimate(self, settings: Settings) -> Estimate:
        """The total cost with its interval, with any threshold held fixed."""


class _ReplicateValues(NamedTuple):
    """A statistic in each fold or run, and in how many of those it counts as the worst value."""

    values: Array
    count_at_worst: int = 0


@record()
class Model:
    """A model that is compared. If its threshold was fitted to these cases, tests fit it again."""

    evaluation: Evaluation
    refit: Refit | None = None
    pricing: Pricing | None = None
    _by_replicate: dict[Statistic, _ReplicateValues] = field(default_factory=dict, init=False)

    @property
    def folds(self) -> Folds:
        """The folds, for a method that is only ever applied to a cross-validation."""
        folds = self.evaluation.design.folds
        if folds is None:
            raise TypeError("These cases have no folds.")
        return folds

    @property
    def replicates(self) -> Replicates:
        """The folds or the runs, for a method that is only ever applied to a model with either."""
        replicates = self.evaluation.design.replicates
        if replicates is None:
            raise TypeError("These cases have neither folds nor runs.")
        return replicates

    def take(self, rows: Array, prevalence: float | None = None) -> "Model":
        """The model on a subset of the rows, with its threshold taken as fixed."""
        return self._with_evaluation(self.evaluation.take(rows, prevalence))

    def in_each_slice(self) -> list["Model"]:
        """The model in every slice of every way of slicing, with its threshold taken as fixed."""
        by_slicing = Sliced.by_each_slicing(self.evaluation)
        return [self._with_evaluation(part) for sliced in by_slicing for part in sliced.parts]

    def as_one_sample(self, rows: Array) -> "Model | None":
        """The model on some rows with their folds or runs pooled, if they can give a value."""
        part = self.at_same_prevalence(rows)
        if part is None:
            return None
        design = part.evaluation.design.as_one_sample()
        predictions = part.evaluation.predictions.with_design(design)
        return self._with_evaluation(replace(part.evaluation, predictions=predictions))

    def _with_evaluation(self, part: Evaluation) -> "Model":
        """The model's prices applied to another evaluation, whose threshold is taken as fixed."""
        pricing = None if self.pricing is None else self.pricing.for_subset(part)
        return Model(part, None, pricing)

    def value(self, statistic: Statistic) -> float:
        """A statistic or the cost. With folds or runs, it is their mean, of those that have one."""
        if self.evaluation.design.replicates is None:
            return self.pooled(statistic)
        values = self.in_each_replicate(statistic)
        defined = values[~np.isnan(values)]
        return float(defined.mean()) if len(defined) else math.nan

    def in_each_replicate(self, statistic: Statistic) -> Array:
        """A statistic or the cost in each fold or run, or NaN in one that lacks a class it needs.

        Only the truth may excuse a fold or a run, or a model would gain by failing in one. So where
        the model's own answers leave a proportion undefined, that counts as the worst value. Where
        they leave any other statistic undefined, or every run's, all are NaN.
        """
        return self._replicate_values(statistic).values

    def replicates_at_worst(self, statistic: Statistic) -> int:
        """How many folds or runs count as the worst value, as their answers leave it undefined."""
        return self._replicate_values(statistic).count_at_worst

    def _replicate_values(self, statistic: Statistic) -> _ReplicateValues:
        """A statistic in each fold or run, which is worked out only once."""
        if statistic not in self._by_replicate:
            self._by_replicate[statistic] = self._evaluate_replicates(statistic)
        return self._by_replicate[statistic]

    def _evaluate_replicates(self, statistic: Statistic) -> _ReplicateValues:
        """Work out the values that `in_each_replicate` describes."""
        has_runs = self.evaluation.design.runs is not None
        values = np.full(len(self.replicate_models), math.nan)
        failed = []
        for index, part in enumerate(self.replicate_models):
            if part is None:
                continue
            has_classes = _has_needed_classes(statistic, part.evaluation)
            if has_runs:
                values[index] = part.pooled(statistic) * self.scale_from(part, statistic)
            elif has_classes:
                values[index] = part.pooled(statistic)
            if has_classes and math.isnan(values[index]):
                failed.append(index)
        if not failed or (has_runs and np.isnan(values).all()):
            return _ReplicateValues(values)
        metric = statistic.metric
        is_proportion = isinstance(metric, CountMetric | MatrixMetric) and metric.high == 1
        if is_proportion and metric.better:
            values[failed] = max(metric.worst, 0)
            return _ReplicateValues(values, len(failed))
        return _ReplicateValues(np.full(len(values), math.nan))

    def scale_from(self, part: "Model", statistic: Statistic) -> float:
        """The factor from a statistic of some of the rows to that of one fold, or of a whole run.

        It is 1 but for a total, such as the cost. So a run does not save by lacking some cases.
        """
        if statistic.metric.is_ratio:
            return 1
        design = self.evaluation.design
        weight = design.weights_of_distinct_cases.total
        if design.folds is not None:
            weight /= len(np.unique(design.folds.of_row))
        return weight / part.evaluation.design.weights.total

    @cached_property
    def replicate_models(self) -> list["Model | None"]:
        """The model on the rows of each fold or run, or None for one that can give no value."""
        return [self.at_same_prevalence(rows) for rows in self.replicates.rows()]

    def at_same_prevalence(self, rows: Array) -> "Model | None":
        """The model on some rows, or None if there are none or they lack a class to reweight.

        No reweighting can give a target prevalence to rows that have only one class.
        """
        if not len(rows):
            return None
        prevalence = self.evaluation.design.prevalence
        if prevalence is not None and np.ptp(self.evaluation.cases.true[rows]) == 0:
            return None
        return self.take(rows, prevalence)

    def pooled(self, statistic: Statistic) -> float:
        """A statistic or the cost of all the cases together, whatever their folds or runs."""
        if statistic != COST:
            return self.evaluation.value(statistic)
        if self.pricing is None:
            raise no_costs()
        return self.pricing.value


def _has_needed_classes(statistic: Statistic, part: Evaluation) -> bool:
    """Whether a fold or a run has the true classes that a statistic needs. A mean needs none."""
    if (
        statistic.name in ("cost", "accuracy", "error_rate")
        or part.kind_of(statistic) is StatisticKind.MEAN
    ):
        return True
    by_class = part.confusion.counts.by_class
    occurs = by_class.tp + by_class.fn > 0
    if statistic.label is not None and not occurs[part.classes.index_of(statistic.label)]:
        return False
    return len(np.unique(part.confusion.true)) > 1


def no_costs(asked_by: str = "The total cost") -> InputError:
    """The error for asking about the cost when no prices were given."""
    return InputError(
        f"{asked_by} needs costs. Give {option('cost_fp')} or {option('cost_fn')} in a binary "
        f"problem, or {option('cost_matrix')}."
    )
