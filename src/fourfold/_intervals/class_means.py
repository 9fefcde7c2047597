"""The interval of a mean over classes, such as macro F1, from each class's own counts.

Resampling cannot show what a rare class hides. Its precision may be undefined, its F1 is biased
downwards, one case shows no variance, and a class of a long tail may not be in the sample at all.
"""

from dataclasses import replace
from functools import cached_property

import numpy as np

from fourfold._data.evaluation import Evaluation
from fourfold._intervals.estimate import Estimate, Settings, bounded
from fourfold._intervals.proportions import (
    ends_of_each_class,
    f1_from_jaccard,
    is_binomial_for_class,
    proportion_behind,
)
from fourfold._kernels import Array
from fourfold._metrics.entry import CountMetric
from fourfold._metrics.statistic import Statistic, count_metric
from fourfold._support.records import record
from fourfold._tables.label_counts import LabelCounts

FEW_CLASSES = 10
"""With more classes than this, no single class decides a mean over them."""
_TINY_CLASS = 10
_NOTABLE_BIAS = 0.25
"""A bias of this many standard errors costs a 95% interval almost a point of coverage."""
_STEP = 0.01
_F1_PSEUDO_COUNT = 0.25
"""Adding so many hits to a class cancels F1's downward bias, even if it has one case."""


@record()
class ClassMean:
    """A mean over the classes of a binomial proportion, or of F1."""

    metric: CountMetric
    """What is averaged: for balanced accuracy, recall."""
    counts: LabelCounts
    cases_by_class: Array
    """How many cases bring each class into the mean. A class with none is left out."""
    is_weighted_by_support: bool

    @classmethod
    def from_statistic(cls, statistic: Statistic, evaluation: Evaluation) -> "ClassMean | None":
        """The mean that a statistic is, or None if it is no such mean or the problem is binary."""
        if evaluation.classes.positive is not None:
            return None
        is_mean = statistic.average in ("macro", "weighted")
        is_mean_of_proportions = is_mean and is_binomial_for_class(statistic.metric)
        if not (is_mean_of_proportions or statistic.name == "balanced_accuracy"):
            return None
        counts = evaluation.confusion.label_counts
        cases = counts.cases.tp + counts.cases.fn
        if statistic.average == "macro":
            cases = cases + counts.cases.fp
        metric = count_metric(statistic.metric.name if is_mean else "recall")
        return cls(metric, counts, cases, statistic.average == "weighted")

    @property
    def bootstrap_undercovers(self) -> bool:
        """Whether resamples would show too little of how far the mean can be from the truth.

        That is so with a tiny class, with very many small ones, and with weights that an unseen
        case may exceed.
        """
        has_uneven_weights = not self.counts.has_weights_by_class_only
        return self.has_tiny_class or has_uneven_weights or self._depends_on_stratification

    @property
    def has_tiny_class(self) -> bool:
        """Whether some class has very few true cases, or very few in the metric's denominator."""
        fewest = np.nan_to_num(np.minimum(self._support, self._trials))
        return bool((fewest[self.cases_by_class > 0] < _TINY_CLASS).any())

    @property
    def _depends_on_stratification(self) -> bool:
        """Whether the mean's bias would differ notably if the classes' sizes had been fixed.

        A resample draws the sizes at random, and so shows the bias of that design alone.
        """
        bias = np.nansum(self._shares * self._gain_from_fixed_sizes)
        return bool(abs(bias) > _NOTABLE_BIAS * self._standard_error)

    def estimate(self, value: float, settings: Settings) -> Estimate:
        """The mean's `value` with its interval.

        Each end starts from the mean at its least or most favourable: an undefined class counts as
        0 for the lower end and as 1 for the upper. To that comes the margin for noise.
        """
        values = self._from_proportion(self._proportions)
        below, above = self._margins(values, settings)
        lowest_mean = min(self._means_of(np.nan_to_num(self._lowered(values), nan=0)))
        highest_mean = max(self._means_of(np.nan_to_num(self._raised(values), nan=1)))
        ends = lowest_mean - below, highest_mean + above
        return bounded(value, ends, (0, 1), "mover")

    def _margins(self, values: Array, settings: Settings) -> tuple[float, float]:
        """The margins below and above the mean, from the classes' own intervals by MOVER.

        A few classes get exact intervals. For many tiny ones MOVER falls short, so their margins
        are at least the normal one. Zou and Donner (2008), Statistics in Medicine.
        """
        if np.count_nonzero(self.cases_by_class) <= FEW_CLASSES:
            settings = replace(settings, method="exact")
            least = 0.0
        else:
            least = settings.z * self._standard_error
        lows, highs, _ = ends_of_each_class(self.metric, self.counts, settings)
        below = np.sqrt(np.nansum(np.square(self._shares * (values - lows))))
        above = np.sqrt(np.nansum(np.square(self._shares * (highs - values))))
        return max(below, least), max(above, least)

    @cached_property
    def _support(self) -> Array:
        """The effective number of each class's true cases, or NaN if it has none."""
        return self.counts.effective_trials(count_metric("recall"))

    @cached_property
    def _proportions(self) -> Array:
        """Each class's binomial proportion, or NaN if it is undefined."""
        return proportion_behind(self.metric).values(self.counts.amounts)

    @cached_property
    def _trials(self) -> Array:
        """The effective sample size of each class's proportion, or NaN if it is undefined."""
        return self.counts.effective_trials(proportion_behind(self.metric))

    @property
    def _shares(self) -> Array:
        """Each class's share in the mean."""
        amounts = self.counts.amounts
        sizes = amounts.tp + amounts.fn if self.is_weighted_by_support else self.cases_by_class > 0
        return np.asarray(sizes / sizes.sum())

    @property
    def _variances(self) -> Array:
        """The sampling variance of each class's value. One case gets the most that it can have."""
        proportions = self._proportions
        trials = self._trials
        with np.errstate(divide="ignore", invalid="ignore"):
            unbiased = proportions * (1 - proportions) / (trials - 1)
        variances = np.where(trials < 2, 1 / 4, unbiased)
        if self.metric.name != "f1":
            return variances
        # An error is a miss of one class and a false alarm of another, so it counts in two F1s.
        slopes = np.where(trials < 2, 1, 2 / (1 + proportions) ** 2)
        return np.asarray(variances * np.square(slopes) * (1 + proportions))

    def _from_proportion(self, proportions: Array) -> Array:
        """The classes' values of the metric, from the proportions behind them."""
        return f1_from_jaccard(proportions) if self.metric.name == "f1" else proportions

    @cached_property
    def _standard_error(self) -> float:
        """The standard error of the mean, given how many cases each class has."""
        return float(np.sqrt(np.nansum(np.square(self._shares) * self._variances)))

    @cached_property
    def _gain_from_fixed_sizes(self) -> Array:
        """How much higher each class's value is on average, if its size is fixed and not random.

        A stratified split fixes it. A random size n has the variance n, and precision and F1 are
        concave in it. The gain is half that curvature times the variance.
        """
        amounts = self.counts.amounts
        smaller, same, larger = (
            self.metric.values(amounts.reweighted_by_class(factor, 1))
            for factor in (1 - _STEP, 1, 1 + _STEP)
        )
        curvature = (smaller - 2 * same + larger) / _STEP**2
        return np.asarray(-curvature / (2 * self._support))

    def _lowered(self, values: Array) -> Array:
        """The classes' values, less the most that they tend to be too high."""
        bias = np.nan_to_num(self._gain_from_fixed_sizes)
        if self.metric.name == "f1":  # which is concave in Jaccard's index, and so tends to be low
            jaccard = self._proportions
            bias -= 2 * jaccard * (1 - jaccard) / ((1 + jaccard) ** 3 * self._trials)
        return np.asarray(values - bias.clip(0))

    def _raised(self, values: Array) -> Array:
        """The classes' values, raised by the most that they tend to fall short. Only F1 does."""
        if self.metric.name != "f1":
            return values
        hits = self._proportions * self._trials + _F1_PSEUDO_COUNT
        return f1_from_jaccard(hits / (self._trials + _F1_PSEUDO_COUNT))

    def _means_of(self, values: Array) -> list[float]:
        """The mean of the classes' values, and what it would be with the classes that went unseen.

        Those are taken to be like the classes that have one case. Their number is Chao's (1984)
        estimate, in "Nonparametric estimation of the number of classes in a population".
        """
        mean = float(self._shares @ values)
        has_one_case = self.cases_by_class == 1
        singletons = np.count_nonzero(has_one_case)
        if self.is_weighted_by_support or not singletons:
            return [mean]
        doubletons = np.count_nonzero(self.cases_by_class == 2)
        unseen = singletons * (singletons - 1) / (2 * (doubletons + 1))
        seen = np.count_nonzero(self.cases_by_class)
        return [mean, (seen * mean + unseen * values[has_one_case].mean()) / (seen + unseen)]
