"""Metrics of scores that claim to be probabilities."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from fourfold._kernels import Array
from fourfold._kernels.sums import sum_by
from fourfold._metrics.multiclass import ratio
from fourfold._metrics.ranking import Steps

BINS = 10
OUT_OF_RANGE = "the scores do not lie between 0 and 1, so they are not probabilities"


def squared_error(probability: Array, is_positive: Any) -> Array:
    """Each case's part in the Brier score."""
    return np.asarray(np.square(probability.astype(np.float64) - is_positive))


def surprise(probability: Array) -> Array:
    """Each case's part in the log loss, from the probability of what came true. Never clipped."""
    with np.errstate(divide="ignore"):
        return np.asarray(0 - np.log(probability.astype(np.float64)))


def binary_surprise(probability: Array, is_positive: Any) -> Array:
    """The same from the probability of the positive class."""
    with np.errstate(divide="ignore"):
        of_negative = 0 - np.log1p(-probability.astype(np.float64))
    return np.where(is_positive, surprise(probability), of_negative)


def mean_loss(steps: Steps, loss: Any) -> Array:
    """The mean of a loss over the cases. An infinite one counts only where there is a case."""
    total = steps.positives.sum() + steps.negatives.sum()
    return np.asarray(
        sum(
            loss(steps.scores[mass > 0], is_positive) @ (mass[mass > 0] / total)
            for mass, is_positive in ((steps.positives, True), (steps.negatives, False))
        )
    )


def bin_of(probability: Array, bins: int) -> Array:
    """Equal bins, closed on the right. Edges are compared in the scores' own precision."""
    edges = np.arange(1, bins) / bins
    if probability.dtype.kind == "f":
        edges = edges.astype(probability.dtype)
    return np.asarray(edges.searchsorted(probability))


@dataclass(frozen=True)
class Reliability:
    """In each bin of scores: the mass of its cases, their mean score and the share positive."""

    mass: Array
    promised: Array
    observed: Array

    @classmethod
    def of(cls, steps: Steps) -> Self:
        """The bins of a sweep. An empty one has NaN for its means."""
        place, both = bin_of(steps.scores, BINS), steps.positives + steps.negatives
        mass = sum_by(place, both, BINS)
        promised = sum_by(place, both * steps.scores.astype(np.float64), BINS)
        return cls(mass, ratio(promised, mass), ratio(sum_by(place, steps.positives, BINS), mass))


def calibration_error(steps: Steps, bins: int) -> Array:
    """The mean distance between what a bin promises and what comes true in it."""
    both = steps.positives + steps.negatives
    gaps = both * steps.scores.astype(np.float64) - steps.positives
    return ratio(np.abs(sum_by(bin_of(steps.scores, bins), gaps, bins)).sum(), both.sum())
