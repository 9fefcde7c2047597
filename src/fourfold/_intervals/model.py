"""A model in a comparison: its evaluation, its prices, and how its threshold was fitted."""

import math
from collections.abc import Callable
from dataclasses import field
from functools import cached_property
from typing import Protocol

import numpy as np

from fourfold._data.evaluation import Evaluation
from fourfold._data.predictions import Kind
from fourfold._data.resampling import ResamplingUnits
from fourfold._kernels import Array
from fourfold._metrics.count_arrays import CountArrays
from fourfold._metrics.entry import CountMetric, MatrixMetric
from fourfold._metrics.statistic import COST, Statistic
from fourfold._support.records import record
from fourfold._support.wording import option
from fourfold.errors import InputError


class Refit(Protocol):
    """What chooses a model's threshold again in each resample."""

    @property
    def keys(self) -> list[Array]:
        """Rows that agree in these can be drawn together."""

    def at_own_choice(
        self, units: ResamplingUnits
    ) -> Callable[[Array], tuple[CountArrays, Array | None]]:
        """A function from how often the units are drawn to the counts and the cost it chooses."""


class Pricing(Protocol):
    """What a model's errors cost."""

    @property
    def value(self) -> float:
        """The total."""

    @property
    def keys(self) -> list[Array]:
        """Rows that agree in these can be drawn together."""

    @property
    def deciding_cases(self) -> float:
        """How many errors make up most of the total's spread."""

    def of_part(self, part: Evaluation) -> "Pricing":
        """The same prices on some of the cases."""

    def of_counts(self, counts: CountArrays) -> Array:
        """The total for each of some binary counts."""

    def resampled(self, units: ResamplingUnits) -> Callable[[Array], Array]:
        """A function from how often the units are drawn to the total."""


@record()
class Model:
    """A model that is compared. If its threshold was fitted to these cases, tests fit it again."""

    evaluation: Evaluation
    refit: Refit | None = None
    pricing: Pricing | None = None
    _of_folds: dict[Statistic, Array] = field(
        default_factory=dict, init=False, repr=False, compare=False
    )

    def take(self, rows: Array, prevalence: float | None = None) -> "Model":
        """Some rows with the same predictions."""
        part = self.evaluation.take(rows, prevalence)
        return Model(part, None, self.pricing and self.pricing.of_part(part))

    def value(self, statistic: Statistic) -> float:
        """A statistic or the cost. With folds, its mean over those that can tell it."""
        if self.evaluation.design.folds is None:
            return self.pooled(statistic)
        defined = (values := self.in_each_fold(statistic))[~np.isnan(values)]
        return float(defined.mean()) if len(defined) else math.nan

    def in_each_fold(self, statistic: Statistic) -> Array:
        """A statistic or the cost of each fold by itself, or NaN for a fold that cannot tell it.

        Only the truth may excuse a fold, or a model would gain by failing in one. So where its
        own answers leave a share undefined, that counts as the worst, and anything else as unknown.
        """
        if statistic not in self._of_folds:
            metric, values = statistic.metric, np.full(len(self._folds), math.nan)
            told = {
                at: fold.pooled(statistic)
                for at, fold in enumerate(self._folds)
                if fold and _can_tell(statistic, fold.evaluation)
            }
            values[list(told)] = list(told.values())
            if failed := [at for at, value in told.items() if math.isnan(value)]:
                is_share = isinstance(metric, CountMetric | MatrixMetric) and metric.high == 1
                if is_share and metric.better:
                    values[failed] = max(metric.worst, 0)
                else:
                    values[:] = math.nan
            self._of_folds[statistic] = values
        return self._of_folds[statistic]

    @cached_property
    def _folds(self) -> list["Model | None"]:
        folds, prevalence = self.evaluation.design.folds, self.evaluation.design.prevalence
        assert folds is not None
        return [self.take(rows, prevalence) if len(rows) else None for rows in folds.rows()]

    def pooled(self, statistic: Statistic) -> float:
        """A statistic or the cost of all the cases together."""
        if statistic != COST:
            return self.evaluation.value(statistic)
        if self.pricing is None:
            raise no_costs()
        return self.pricing.value


def _can_tell(statistic: Statistic, fold: Evaluation) -> bool:
    """Whether a fold has the classes that a statistic needs. A mean over cases needs none."""
    if statistic.name in ("cost", "accuracy", "error_rate") or fold.kind_of(statistic) is Kind.MEAN:
        return True
    by_class = fold.confusion.counts.by_class
    occurs = by_class.tp + by_class.fn > 0
    if statistic.label is not None and not occurs[fold.classes.row_of(statistic.label)]:
        return False
    return len(np.unique(fold.confusion.true)) > 1


def no_costs(asked_by: str = "The total cost") -> InputError:
    """The refusal of a cost where no prices were given."""
    return InputError(
        f"{asked_by} needs costs. Give {option('cost_fp')} or {option('cost_fn')} in a binary "
        f"problem, or {option('cost_matrix')}."
    )
