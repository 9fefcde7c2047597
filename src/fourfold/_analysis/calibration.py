"""Whether a score of 0.8 comes true 80% of the time, and what acting on it is worth."""

import math
from dataclasses import replace

import numpy as np

from fourfold._analysis.cases import Cases
from fourfold._analysis.estimate import Estimate, Settings, bounded
from fourfold._analysis.influence import Sample
from fourfold._analysis.prevalence import restated
from fourfold._analysis.sweep_intervals import score_value
from fourfold._analysis.ties import state_at
from fourfold._columns.mass import Mass
from fourfold._kernels import Array
from fourfold._metrics.entry import ProbabilityMetric
from fourfold._metrics.probability import bin_of
from fourfold._metrics.ranking import Steps
from fourfold._tables.sweep import Sweep

RISKS = np.arange(1, 100) / 100
"""The thresholds of a decision curve."""


def probability_estimate(
    sweep: Sweep, metric: ProbabilityMetric, settings: Settings, cases: Cases | None
) -> Estimate:
    """The interval of a Brier score, a log loss or a calibration error."""
    if sweep._why_not_probabilities:
        return Estimate(math.nan, math.nan, math.nan, "delta")
    value = score_value(sweep, metric, settings.prevalence)
    scores, is_positive, sample = _rows(sweep, cases)
    if settings.prevalence is not None:
        sample = _at_prevalence(sample, is_positive, settings.prevalence)
    if metric.loss is None:
        return _calibration_error(scores, is_positive, sample, metric.bins, value, settings)
    losses = metric.loss(scores, is_positive)
    centre: Array | float = value
    if settings.prevalence is not None:  # the classes' shares are then fixed, and add no spread
        means = [
            Sample(sample.mass.take(side)).mean(losses[side])
            for side in (is_positive, ~is_positive)
        ]
        centre = np.where(is_positive, *means)
    high = 1 if math.isfinite(metric.high) else math.inf
    return sample.estimate(
        value, losses - centre if math.isfinite(value) else losses, high, settings
    )


def isotonic_fit(steps: Steps) -> tuple[Array, Array]:
    """The corners of the rising curve that best gives the share of positives at each score."""
    from scipy.optimize import isotonic_regression

    scores, positives, negatives = (
        a[::-1] for a in (steps.scores, steps.positives, steps.negatives)
    )
    mass = positives + negatives
    fit = isotonic_regression(positives / mass, weights=np.maximum(mass / mass.max(), 1e-300))
    corners = np.union1d(fit.blocks[:-1], fit.blocks[1:] - 1)
    return scores[corners].astype(np.float64), fit.x[corners]


def net_benefit(sweep: Sweep, prevalence: float | None = None) -> tuple[Array, Array]:
    """At each of `RISKS`, the net true positives a case: by the scores, and by treating all."""
    raw = sweep._steps.outcomes[np.array([state_at(sweep, risk) for risk in RISKS.tolist()])]
    c = restated(raw, raw, prevalence)
    total, odds = c.tp + c.fp + c.fn + c.tn, RISKS / (1 - RISKS)
    return (c.tp - c.fp * odds) / total, (c.tp + c.fn - (c.fp + c.tn) * odds) / total


def _rows(sweep: Sweep, cases: Cases | None) -> tuple[Array, Array, Sample]:
    if cases is not None and cases.group is not None and cases.score is not None:
        return cases.score, cases.is_positive, Sample(cases.mass, cases.group)
    positives, negatives = sweep._tallies
    is_positive = np.arange(len(positives) + len(negatives)) < len(positives)
    scores = np.concatenate([positives.scores, negatives.scores])
    return scores, is_positive, Sample(Mass.stacked([positives.mass, negatives.mass]))


def _at_prevalence(sample: Sample, is_positive: Array, prevalence: float) -> Sample:
    own = sample.mean(is_positive)
    factor = np.where(is_positive, prevalence / own, (1 - prevalence) / (1 - own))
    return replace(sample, mass=sample.mass.scaled(factor))


def _calibration_error(
    scores: Array, is_positive: Array, sample: Sample, bins: int, value: float, settings: Settings
) -> Estimate:
    """Noise alone makes a bin miss its promise, so the lower end allows for that much more."""
    place, gaps = bin_of(scores, bins), scores.astype(np.float64) - is_positive
    shares, spreads = (
        part / sample.mass.total for part in (sample.mass.amounts, sample.mass.norms)
    )
    signs = np.sign(np.bincount(place, shares * gaps))
    reach = settings.z * max(sample.error(signs[place] * gaps - value), 1 / sample.size)
    by_noise = np.sqrt(np.bincount(place, np.square(spreads * gaps)) * 2 / math.pi).sum()
    method = "delta" if sample.group is None else "group-delta"
    return bounded(value, (value - by_noise - reach, value + reach), (0, 1), method)
