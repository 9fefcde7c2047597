"""Whether probabilities come true as often as they say: by bins, by a line, and by a rising fit."""

import math
from typing import Self, TypeAlias

import numpy as np

from fourfold._kernels import Array
from fourfold._kernels.sums import sum_by
from fourfold._metrics.confusion import ratio
from fourfold._metrics.scores import ScoreCounts, clip_probabilities
from fourfold._support.records import record

BINS = 10
Moves: TypeAlias = tuple[Array, Array]
"""How far one unit of positives, and one of negatives, at each score moves a metric."""


def bin_of(probability: Array, bins: int) -> Array:
    """Equal bins, closed on the right. Edges are compared in the scores' own precision."""
    return np.asarray(_edges(probability, bins).searchsorted(probability))


def bin_bounds(ascending: Array, bins: int) -> list[int]:
    """Where each of those bins starts among sorted probabilities, and where the last ends."""
    return [0, *ascending.searchsorted(_edges(ascending, bins), "right").tolist(), len(ascending)]


def _edges(probability: Array, bins: int) -> Array:
    edges = np.arange(1, bins) / bins
    return edges.astype(probability.dtype) if probability.dtype.kind == "f" else edges


@record()
class Reliability:
    """In each bin of scores: the amount of its cases, their mean score and the share positive."""

    amounts: Array
    promised: Array
    observed: Array

    @classmethod
    def of(cls, counts: ScoreCounts) -> Self:
        """The bins of a sweep. An empty one has NaN for its means."""
        place, both = bin_of(counts.scores, BINS), counts.positives + counts.negatives
        amounts = sum_by(place, both, BINS)
        promised = sum_by(place, both * counts.scores.astype(np.float64), BINS)
        return cls(
            amounts, ratio(promised, amounts), ratio(sum_by(place, counts.positives, BINS), amounts)
        )


def calibration_error(counts: ScoreCounts, bins: int) -> Array:
    """The mean distance between what a bin promises and what comes true in it."""
    both = counts.positives + counts.negatives
    gaps = both * counts.scores.astype(np.float64) - counts.positives
    return ratio(np.abs(sum_by(bin_of(counts.scores, bins), gaps, bins)).sum(), both.sum())


def calibration_error_influence(counts: ScoreCounts, error: float, bins: int) -> Moves:
    """How far each case moves the calibration error, while every bin errs to the same side."""
    given, shares = _given(counts), _shares(counts)
    place = bin_of(counts.scores, bins)
    signs = np.sign(sum_by(place, shares.sum(0) * given - shares[0], bins))[place]
    return _per_unit(counts, signs * (given - 1) - error, signs * given - error)


def observed_over_expected(counts: ScoreCounts) -> Array:
    """The number of positives over the number that the probabilities promise."""
    shares = _shares(counts)
    return ratio(shares[0].sum(), shares.sum(0) @ _given(counts))


def observed_over_expected_influence(counts: ScoreCounts, value: float) -> Moves:
    """How far each case moves that ratio."""
    given = _given(counts)
    expected = _shares(counts).sum(0) @ given
    return _per_unit(counts, (1 - value * given) / expected, -value * given / expected)


def logistic_coefficient(counts: ScoreCounts, *, is_slope: bool) -> Array:
    """The slope of a logistic fit on the logits, or the intercept of one whose slope is 1."""
    fit = _logistic_fit(counts, is_slope=is_slope)
    return np.asarray(math.nan if fit is None else fit[0])


def logistic_coefficient_influence(counts: ScoreCounts, value: float, *, is_slope: bool) -> Moves:
    """How far each case moves that coefficient."""
    fit = _logistic_fit(counts, is_slope=is_slope)
    assert fit is not None
    _, fitted, leverage = fit
    return _per_unit(counts, leverage * (1 - fitted), -leverage * fitted)


def has_certainty(counts: ScoreCounts) -> bool:
    """Whether a score is exactly 0 or 1."""
    return bool(counts.scores[0] >= 1 or counts.scores[-1] <= 0)


def are_separated(counts: ScoreCounts) -> bool:
    """Whether one class lies wholly above the other, so that a steeper line always fits better."""
    ours, theirs = np.flatnonzero(counts.positives), np.flatnonzero(counts.negatives)
    return bool(ours[-1] <= theirs[0] or theirs[-1] <= ours[0])


def brier_part(counts: ScoreCounts, *, is_miscalibration: bool) -> Array:
    """What the isotonic fit's Brier score gains on that of the scores, or of the prevalence."""
    gains = _gains_of_isotonic_fit(counts, on_scores=is_miscalibration)
    return np.asarray(max(float((_shares(counts) * gains).sum()), 0))


def brier_part_influence(counts: ScoreCounts, value: float, *, is_miscalibration: bool) -> Moves:
    """How far each case moves that gain. A best fit's own change adds nothing to it."""
    up, down = _gains_of_isotonic_fit(counts, on_scores=is_miscalibration) - value
    return _per_unit(counts, up, down)


def isotonic_noise(counts: ScoreCounts) -> float:
    """What the isotonic fit gains by fitting noise: about twice the variance of each step."""
    fitted, starts = _isotonic(counts)
    return 2 * float(fitted[starts] @ (1 - fitted[starts]))


def isotonic_fit(counts: ScoreCounts) -> tuple[Array, Array]:
    """The corners of the rising curve that best gives the share of positives at each score."""
    fitted, starts = _isotonic(counts)
    corners = np.union1d(starts, np.append(starts[1:], len(fitted)) - 1)[::-1]
    return _given(counts)[corners], fitted[corners]


def _isotonic(counts: ScoreCounts) -> tuple[Array, Array]:
    """The fit at each score, and where each of its steps starts."""
    from scipy.optimize import isotonic_regression

    both = counts.positives + counts.negatives
    weights = np.maximum(both / both.max(), 1e-300)
    fit = isotonic_regression(counts.positives / both, weights=weights, increasing=False)
    return fit.x, fit.blocks[:-1]


def _gains_of_isotonic_fit(counts: ScoreCounts, *, on_scores: bool) -> Array:
    other = _given(counts) if on_scores else _shares(counts)[0].sum()
    outcomes = np.array([[1], [0]])
    return np.asarray(np.square(other - outcomes) - np.square(_isotonic(counts)[0] - outcomes))


def _logistic_fit(counts: ScoreCounts, *, is_slope: bool) -> tuple[float, Array, Array] | None:
    """The last coefficient, the fit at each score, and what a residual there does to the first."""
    from scipy.special import expit, log_expit, logit

    logits, (up, down) = logit(_given(counts)), _shares(counts)
    if (
        has_certainty(counts)
        or not (up.any() and down.any())
        or (is_slope and are_separated(counts))
    ):
        return None
    terms = np.stack([np.ones_like(logits), logits][: 1 + is_slope])
    offset = 0 if is_slope else logits

    def likelihood(coefficients: Array) -> float:
        line = coefficients @ terms + offset
        return float(up @ log_expit(line) + down @ log_expit(-line))

    found = np.zeros(len(terms))
    for _ in range(100):  # Newton's method, with steps halved until they help
        fitted = expit(found @ terms + offset)
        inverse = np.linalg.pinv(terms * ((up + down) * fitted * (1 - fitted)) @ terms.T)
        step, before = inverse @ terms @ (up - (up + down) * fitted), likelihood(found)
        while likelihood(found + step) < before - 1e-13:
            step /= 2
        found += step
        if np.abs(step).max() < 1e-10:
            break
    return float(found[-1]), fitted, inverse[-1] @ terms


def _given(counts: ScoreCounts) -> Array:
    return clip_probabilities(counts.scores)


def _shares(counts: ScoreCounts) -> Array:
    """The positives' and the negatives' shares of all cases, at each score."""
    both = np.stack([counts.positives, counts.negatives])
    return np.asarray(both / both.sum())


def _per_unit(counts: ScoreCounts, of_positive: Array, of_negative: Array) -> Moves:
    total = counts.positives.sum() + counts.negatives.sum()
    return of_positive / total, of_negative / total
