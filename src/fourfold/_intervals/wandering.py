"""How far a statistic wanders from day to day, beyond what sampling the cases explains.

The statistic is measured in stretches of consecutive days. About its level, the stretches have the
covariance φ V + τ² R. V holds their sampling variances, and φ ≥ 1 is their overdispersion, as in
a quasi-binomial model. R is that of day effects which follow a first-order autoregression.

A short series leaves φ, τ and the autoregression's memory in doubt. So a test's p-value is averaged
over their posterior, as Student's t averages over an unknown variance. The posterior comes from
the restricted likelihood: Harville (1974), "Bayesian inference for variance components using only
error contrasts", Biometrika. The prior has a point mass at no wandering, which keeps the power
when days are steady.
"""

import math
from typing import Self

import numpy as np

from fourfold._kernels import Array
from fourfold._support.records import record

_DISPERSION_STEP = 0.25
_INFLATION_STEP = 0.5
"""The steps of the grids, in the logarithm."""
_LEAST_HEADROOM = 3
_HEADROOM_OF_ONE_RESIDUAL = 100
_HEADROOM_OF_INFLATION = 100
"""The factors by which the grids reach past the mean square that was observed."""
_LEAST_INFLATION = 3
"""Less than this cannot be told from overdispersion, and allowing for it would only cost power."""
_ODDS_OF_DISPERSION = 0.1
_ODDS_OF_INFLATION = 0.5
_ODDS_OF_INFLATION_ABOUT_CHANGE = 0.18
"""The prior odds of each point of a grid against no wandering.

This prior is no belief, but a calibration: these are the lowest odds at which simulated days gave a
false finding in about 5% of reports. The grids reach past the observed variance, so they depend on
it.
"""
_DAYS_FOR_FULL_ODDS = 28
"""A shorter series gets lower odds of inflation, in proportion. It can rule out so little that at
the full odds it would find no change of any size."""
_MEMORY_COUNT = 4
_SHORTEST_MEMORY = 0.6
_MEMORY_OF_SHORT_SERIES = 5
_MEMORIES_IN_LONG_SERIES = 12
"""A memory is the number of days with cases in which the correlation of day effects falls to 1/e.

It is at most a twelfth of a long series, since whatever lasts longer is a real change.
"""


@record()
class Stretches:
    """A statistic in stretches of consecutive days."""

    values: Array
    variances: Array
    """The sampling variance of each value, if its cases are independent."""
    day_shares: Array
    """Each stretch's (a row's) share of its cases on each day (a column)."""

    def likeliest_change(self) -> Array:
        """The step or the straight line that fits the values best, with a weighted mean of 0."""
        count, day_count = self.day_shares.shape
        steps = np.arange(count) >= np.arange(1, count)[:, None]
        line = self.day_shares @ np.arange(day_count)
        shapes = np.vstack([steps, line])
        precisions = 1 / self.variances
        shapes -= np.average(shapes, axis=1, weights=precisions)[:, None]
        explained = np.square(shapes @ (precisions * self.values)) / (shapes**2 @ precisions)
        return np.asarray(shapes[explained.argmax()])


@record()
class Wandering:
    """The posterior of how a statistic wanders, on a grid by memory, by φ and by τ²."""

    memories: Array
    dispersions: Array
    """The grid of φ."""
    day_variances: Array
    """The grid of τ², with a row for each memory."""
    posterior: Array

    @classmethod
    def fit(cls, stretches: Stretches, change: Array | None = None) -> Self:
        """The wandering about one level, or about a lasting `change` of some shape and any size."""
        root_precisions = 1 / np.sqrt(stretches.variances)
        regressors = [root_precisions]
        if change is not None:
            regressors.append(root_precisions * change)
        basis, _ = np.linalg.qr(np.column_stack(regressors), mode="complete")
        # Error contrasts are free of the level and the change. Their sampling variance is 1.
        error_contrasts = basis[:, len(regressors) :].T * root_precisions
        residuals = error_contrasts @ stretches.values
        mean_square = max(float(np.square(residuals).mean()), 1)
        # The grids end where the likelihood is negligible, which for few residuals is far out.
        headroom = _LEAST_HEADROOM + _HEADROOM_OF_ONE_RESIDUAL / len(residuals)
        dispersions = _geometric_grid(1, headroom * mean_square, _DISPERSION_STEP)
        # An inflation is what day effects add to the variance of the overall mean, as a multiple.
        inflations = _geometric_grid(
            _LEAST_INFLATION, _HEADROOM_OF_INFLATION * headroom * mean_square, _INFLATION_STEP
        )
        inflations = np.append(0, inflations)

        day_count = stretches.day_shares.shape[1]
        longest = max(_MEMORY_OF_SHORT_SERIES, day_count / _MEMORIES_IN_LONG_SERIES)
        memories = np.geomspace(_SHORTEST_MEMORY, longest, _MEMORY_COUNT)
        precisions = 1 / stretches.variances
        day_variances = []
        log_likelihoods = []
        for memory in memories:
            correlation = _covariance_of_day_effects(stretches.day_shares, memory)
            of_days = inflations * precisions.sum() / (precisions @ correlation @ precisions)
            eigenvalues, axes = np.linalg.eigh(error_contrasts @ correlation @ error_contrasts.T)
            variances = dispersions[:, None, None] + of_days[:, None] * eigenvalues.clip(0)
            deviances = np.log(variances) + np.square(residuals @ axes) / variances
            day_variances.append(of_days)
            log_likelihoods.append(-deviances.sum(-1) / 2)

        posterior = np.exp(log_likelihoods - np.max(log_likelihoods))
        posterior[:, 1:, :] *= _ODDS_OF_DISPERSION
        odds = _ODDS_OF_INFLATION if change is None else _ODDS_OF_INFLATION_ABOUT_CHANGE
        posterior[:, :, 1:] *= odds * min(day_count / _DAYS_FOR_FULL_ODDS, 1)
        return cls(memories, dispersions, np.array(day_variances), posterior / posterior.sum())

    def tail(
        self, difference: float, variance: float, day_weights: Array, tail_ignoring_days: float = 0
    ) -> float:
        """The one-sided p-value of a difference, in the direction that it has.

        Args:
            difference: A weighted sum of the statistic's values on the days.
            variance: Its sampling variance, if the cases are independent.
            day_weights: The weight of each day in it.
            tail_ignoring_days: Its p-value by a test that knows how the cases were drawn, but takes
                the days to be alike. The result is never below that. 0 stands for no such test.
        """
        from scipy.special import ndtr, ndtri

        if tail_ignoring_days >= 0.5 or not 0 < abs(difference) < math.inf:
            return max(tail_ignoring_days, 0.5)
        variance_among_cases = (difference / ndtri(tail_ignoring_days)) ** 2
        # Groups within days show as overdispersion too, so the two are not added.
        of_cases = np.maximum(self.dispersions * variance, variance_among_cases)
        factors = [_covariance_of_day_effects(day_weights[None], m)[0] for m in self.memories]
        of_days = self.day_variances * factors
        standard_errors = np.sqrt(of_cases[:, None] + of_days[:, None, :])
        tail = float((self.posterior * ndtr(-abs(difference) / standard_errors)).sum())
        return max(tail, tail_ignoring_days)


def _geometric_grid(first: float, limit: float, log_step: float) -> Array:
    """Numbers from `first` up to `limit`, whose logarithms lie `log_step` apart."""
    return np.asarray(np.exp(np.arange(math.log(first), math.log(limit), log_step)))


def _covariance_of_day_effects(day_weights: Array, memory: float) -> Array:
    """The covariance matrix of weighted sums of day effects that have a variance of 1.

    Each row of `day_weights` gives one sum. The days' correlation matrix is applied as a
    convolution, so that years of days need no matrix.
    """
    day_count = day_weights.shape[1]
    length = 1 << (2 * day_count).bit_length()
    lags = np.minimum(np.arange(length), length - np.arange(length))
    spectrum = np.fft.rfft(day_weights, length) * np.fft.rfft(np.exp(-lags / memory))
    return np.asarray(np.fft.irfft(spectrum, length)[:, :day_count] @ day_weights.T)
