"""Intervals and tests of means over runs, which allow for both the runs and the cases.

Runs and cases are crossed random effects, as readers and cases are in a study of radiologists.
The variance is the runs' own, plus the part of the cases' that the runs' spread does not show.

Obuchowski and Rockette (1995), "Hypothesis testing of diagnostic accuracy for multiple readers and
multiple tests: an ANOVA approach with dependent observations", Communications in Statistics.
Hillis (2007), "A comparison of denominator degrees of freedom methods for multiple observer ROC
analysis", Statistics in Medicine.
"""

import math
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from fourfold._data.evaluation import Evaluation
from fourfold._intervals.dispatch import estimate
from fourfold._intervals.estimate import (
    Estimate,
    Estimates,
    Settings,
    bounded,
    has_interval,
    undefined_because,
)
from fourfold._intervals.model import Model
from fourfold._intervals.replicates import spread
from fourfold._intervals.run_errors import CaseErrors, case_errors
from fourfold._kernels import Array
from fourfold._metrics.statistic import Statistic
from fourfold._support.number_format import rounded_up

METHOD = "runs-t"
_FEW_TERMS = 20
"""A variance that fewer cases or groups make up is not trusted by itself."""
_UNLUCKY_QUANTILE = 0.25
"""The degrees of freedom are those of runs whose spread came out this low in its distribution."""
_NEGLIGIBLE_SHARE = 1e-12
_MOST_CASES = 10**12


@dataclass(frozen=True)
class RunVariance:
    """The variance of one model's mean over its runs, or of the difference of two such means."""

    of_runs: list[tuple[float, int]]
    """For each model with several runs, its squared standard error and its degrees of freedom."""
    of_cases: float
    """The variance over the cases alone, as if these runs were the only ones."""
    residual: float
    """The variance from runs that disagree case by case, which both of the others include."""
    effective_terms: float
    """How many equal cases or groups would make `of_cases` as stable."""
    unit_count: float

    @classmethod
    def from_models(cls, statistic: Statistic, models: Sequence[Model], seed: int) -> Self:
        """The variance for one model, or for the second of two less the first.

        The runs of two models are independent. A single run is taken to vary as the other's do.
        """
        errors = [case_errors([statistic], model, seed)[statistic] for model in models]
        return cls.from_values([model.in_each_replicate(statistic) for model in models], errors)

    @classmethod
    def from_values(cls, values: Sequence[Array], errors: Sequence[CaseErrors]) -> Self:
        """The variance from each model's values in its runs, and the errors that its cases give."""
        run_counts = [int(np.count_nonzero(~np.isnan(of_model))) for of_model in values]
        of_runs = []
        residual = 0.0
        for of_model, error, run_count in zip(values, errors, run_counts, strict=True):
            if run_count == 1:
                continue
            multiple = 1 + run_count if 1 in run_counts else 1
            of_runs.append((multiple * spread(of_model) ** 2 / run_count, run_count - 1))
            residual += multiple * error.residual_variance
        contributions = errors[0].of_mean
        if len(errors) == 2:
            contributions = errors[1].of_mean - contributions
        squares = np.square(contributions)
        of_cases = float(squares.sum())
        if of_cases <= _NEGLIGIBLE_SHARE * float(np.square(errors[0].of_mean).sum()):
            return cls(of_runs, 0, residual, 0, errors[0].unit_count)
        effective_terms = 1 / float(np.square(squares / of_cases).sum())
        return cls(of_runs, of_cases, residual, effective_terms, errors[0].unit_count)

    @property
    def rests_on_few_cases(self) -> bool:
        """Whether so few cases or groups make up the variance that it may be far too small."""
        return self.effective_terms < _FEW_TERMS

    @property
    def between_runs(self) -> float:
        """The variance that the spread of the runs shows, as in Welch's test."""
        return sum(variance for variance, _ in self.of_runs)

    @property
    def shared_by_runs(self) -> float:
        """The variance from cases that move all the runs alike, which their spread cannot show."""
        return max(self.of_cases - self.residual, 0)

    @property
    def total(self) -> float:
        """The variance over both the runs and the cases."""
        return self.between_runs + self.shared_by_runs

    @property
    def case_degrees_of_freedom(self) -> float:
        """The degrees of freedom of the cases' variance. Another test takes over if few count."""
        return max(min(max(self.effective_terms, _FEW_TERMS), self.unit_count - 1), 1)

    @property
    def degrees_of_freedom(self) -> float:
        """Satterthwaite's degrees of freedom of the total, with the runs' part at an upper limit.

        Two or three runs often agree by chance. As observed, their part would then be too small
        and the degrees of freedom too many, so that one error would add to the other.
        """
        from scipy.special import chdtri

        if not self.between_runs:
            return self.case_degrees_of_freedom
        of_all_runs = sum(degrees for _, degrees in self.of_runs)
        to_upper_limit = of_all_runs / float(chdtri(of_all_runs, 1 - _UNLUCKY_QUANTILE))
        parts = [(to_upper_limit * variance, degrees) for variance, degrees in self.of_runs]
        variances, degrees = np.array(
            [*parts, (self.shared_by_runs, self.case_degrees_of_freedom)]
        ).T
        return float(1 / np.sum(np.square(variances / variances.sum()) / degrees))

    def half_width_of_cases(self, settings: Settings) -> float:
        """Half the width of the interval that allows only for the cases."""
        return settings.student(self.case_degrees_of_freedom) * math.sqrt(self.of_cases)

    def half_width(self, settings: Settings) -> float:
        """Half the width of the interval, which is at least that of the cases alone."""
        of_both = settings.student(self.degrees_of_freedom) * math.sqrt(self.total)
        return max(of_both, self.half_width_of_cases(settings))

    def half_width_added_by_runs(self, settings: Settings) -> float:
        """What the runs add, in squares, to the half-width that the cases alone give."""
        return math.sqrt(self.half_width(settings) ** 2 - self.half_width_of_cases(settings) ** 2)

    def p_value(self, change: float) -> float:
        """The two-sided p-value of a difference: the level at which its interval reaches 0."""
        from scipy.special import stdtr

        tests = (self.total, self.degrees_of_freedom), (self.of_cases, self.case_degrees_of_freedom)
        p_values = [
            2 * float(stdtr(degrees, -abs(change) / math.sqrt(variance)))
            for variance, degrees in tests
            if variance
        ]
        return max(p_values, default=0)

    def with_more_cases(self, times: float) -> Self:
        """The variance with so many times the cases. What sets the runs apart does not shrink."""
        noise_share = min(self.residual / self.between_runs, 1) if self.between_runs else 0
        factor = 1 - noise_share + noise_share / times
        return type(self)(
            [(variance * factor, degrees) for variance, degrees in self.of_runs],
            self.of_cases / times,
            self.residual / times,
            self.effective_terms * times,
            self.unit_count * times,
        )


def means_of_runs(pooled: Estimates, model: Model, settings: Settings) -> Estimates:
    """Each statistic's mean over the runs, with an interval for new runs on new cases.

    `pooled` has the intervals of all the runs' rows together, which allow only for the cases, but
    are skewed and wide where few cases decide. What the runs add is joined to each of their sides
    in squares, as in Zou and Donner's (2008) method of variance estimates recovery.
    """
    means = {statistic: model.value(statistic) for statistic in pooled}
    finite = [
        statistic
        for statistic, mean in means.items()
        if math.isfinite(mean) and has_interval(pooled[statistic])
    ]
    case_errors(finite, model, settings.seed)  # all at once, so that they share any jackknife
    estimates = {}
    for statistic, mean in means.items():
        if statistic in finite:
            estimates[statistic] = _widened_for_runs(statistic, pooled[statistic], model, settings)
        elif math.isnan(mean):
            reason = pooled[statistic].undefined or "a run has no value for it"
            estimates[statistic] = undefined_because(reason)
        else:
            estimates[statistic] = replace(
                pooled[statistic], value=mean, low=math.nan, high=math.nan, undefined=None
            )
    return estimates


def ratios_over_runs(pooled: Estimates, model: Model, settings: Settings) -> Estimates:
    """The `pooled` estimates, with each ratio replaced by its mean if the model has runs.

    Counts and costs stay the totals of all the runs, with the margins of their mean scaled up.
    """
    if model.evaluation.design.runs is None:
        return pooled
    estimates = means_of_runs(pooled, model, settings)
    for statistic, total in pooled.items():
        if not statistic.metric.is_ratio:
            mean = estimates[statistic]
            run_count = int(np.count_nonzero(~np.isnan(model.in_each_replicate(statistic))))
            low = total.value - run_count * (mean.value - mean.low)
            high = total.value + run_count * (mean.high - mean.value)
            estimates[statistic] = replace(total, low=low, high=high, method=mean.method)
    return estimates


def estimate_over_runs(
    statistics: Sequence[Statistic], evaluation: Evaluation, settings: Settings
) -> Estimates:
    """Each statistic with its interval at a fixed threshold. A ratio is the mean over any runs."""
    return ratios_over_runs(estimate(statistics, evaluation, settings), Model(evaluation), settings)


def value_over_runs(statistic: Statistic, model: Model) -> float:
    """The value that `ratios_over_runs` gives a statistic, without the work of an interval."""
    if model.evaluation.design.runs is None or not statistic.metric.is_ratio:
        return model.pooled(statistic)
    return model.value(statistic)


def _widened_for_runs(
    statistic: Statistic, pooled: Estimate, model: Model, settings: Settings
) -> Estimate:
    """A statistic's mean over the runs, with the pooled rows' interval widened for the runs."""
    mean = model.value(statistic)
    variance = RunVariance.from_models(statistic, [model], settings.seed)
    added = variance.half_width_added_by_runs(settings)
    scale = model.scale_from(model, statistic)
    below = math.hypot((pooled.value - pooled.low) * scale, added)
    above = math.hypot((pooled.high - pooled.value) * scale, added)
    method = METHOD if variance.of_runs else pooled.method
    return bounded(mean, (mean - below, mean + above), model.evaluation.range_of(statistic), method)


def cases_needed_with_runs(
    statistic: Statistic,
    a: Model,
    b: Model,
    change: Estimate,
    bound: float,
    settings: Settings,
    *,
    power: float,
) -> int | None:
    """The number of cases at which b - a is clear of `bound` with some power, in as many runs.

    `change` is the present estimate of b - a. It is None if no number of cases would do, since the
    runs differ too much. A total grows with the cases, so it has a number only for a bound of 0.
    """
    margin = abs(change.value - bound)
    is_open = margin > 1e-12 and change.low <= bound <= change.high and math.isfinite(margin)
    if not is_open or (bound and not statistic.metric.is_ratio):
        return None
    variance = RunVariance.from_models(statistic, [a, b], settings.seed)
    at_power = replace(settings, level=2 * power - 1)
    # Where few cases decide, the interval is wider than the variance gives. That part shrinks too.
    end_towards_bound = change.low if change.value > bound else change.high
    excess = max(abs(change.value - end_towards_bound) - variance.half_width(settings), 0)
    cases = a.evaluation.design.weights_of_distinct_cases.total_cases

    def has_power(size: int) -> bool:
        """Whether so many cases have the power."""
        times = size / cases
        larger = variance.with_more_cases(times)
        return larger.half_width(settings) + larger.half_width(at_power) + excess / times <= margin

    if not has_power(_MOST_CASES):
        return None
    sizes = range(cases + 1, _MOST_CASES)
    return rounded_up(sizes.start + bisect_left(sizes, True, key=has_power))
