"""Averages of a metric over classes. An undefined value never improves an average."""

import math

import numpy as np

from fourfold._kernels import Array
from fourfold._metrics.confusion import ratio
from fourfold._metrics.count_arrays import CountArrays
from fourfold._metrics.entry import CountMetric, Metric


def occurring_classes(by_class: CountArrays) -> Array:
    """A mask of the classes that occur in the truth or the predictions."""
    occurs: Array = by_class.tp + by_class.fp + by_class.fn > 0
    return occurs


def candidates_for_worst(values: Array, by_class: CountArrays) -> Array:
    """A mask of the classes that can be the worst class, given a metric's value for each.

    They are the classes that occur in the truth, and any other that is predicted and has a
    defined value. If no class has a defined value, there is no candidate.
    """
    has_value = ~np.isnan(values) & occurring_classes(by_class)
    is_in_truth = by_class.tp + by_class.fn > 0
    return np.asarray((has_value | is_in_truth) & has_value.any(0))


def micro_sum(by_class: CountArrays, included: Array) -> CountArrays:
    """The four counts summed over the classes in the mask `included`, for a micro average."""
    if by_class.tp.ndim == 1 and by_class.tp.dtype.kind == "i":
        # Python integers, because the sum of the true negatives can overflow int64.
        return by_class.map(lambda cell: sum(cell[included].tolist()))
    return by_class.map(lambda cell: (cell * included).sum(0, dtype=np.float64))


def averaged(metric: Metric, values: Array, by_class: CountArrays, average: str) -> Array:
    """The macro mean, support-weighted mean or worst of a metric over the classes that occur.

    An undefined value counts as the metric's worst possible value.

    Args:
        metric: The metric that is averaged.
        values: The metric's value for each class. A second axis holds resamples.
        by_class: Each class's counts against the rest, in the same shape.
        average: "macro", "weighted" or "worst_class".
    """
    if average == "macro" and values.ndim == 1:
        # A shortcut for the usual case: every class is in the truth, and every value is defined.
        are_all_in_truth = np.count_nonzero(by_class.tp + by_class.fn) == len(values)
        if are_all_in_truth:
            total = values.sum()
            if not math.isnan(total):
                return np.asarray(total / len(values))
    filled = np.where(np.isnan(values), metric.worst, values)
    if average == "worst_class":
        is_candidate = candidates_for_worst(values, by_class)
        worse_of = np.fmax if metric.better == "lower" else np.fmin
        return np.asarray(worse_of.reduce(np.where(is_candidate, filled, np.nan)))
    if average == "macro":
        weights = occurring_classes(by_class).astype(np.float64)
    else:
        counts = by_class.scaled()  # unscaled, a support times a value could overflow
        weights = counts.tp + counts.fn
    weighted_sum = (np.where(weights > 0, filled, 0) * weights).sum(0)
    return ratio(weighted_sum, weights.sum(0))


def averaged_as_scikit_learn(
    metric: CountMetric, by_class: CountArrays, average: str, zero_division: float
) -> float:
    """A metric averaged as scikit-learn does it, over every class in `by_class`.

    A class's 0/0 becomes `zero_division`. If that is NaN, the class is left out of the average.
    """
    if average == "micro":
        every_class = np.ones(len(by_class.tp), bool)
        return metric.value(micro_sum(by_class, every_class), zero_division=zero_division)
    values = metric.values(by_class, zero_division=zero_division)
    is_defined = ~np.isnan(values)
    if not is_defined.any():
        return math.nan
    values = values[is_defined]
    if average == "worst_class":
        return float(values.max() if metric.better == "lower" else values.min())
    support = (by_class.tp + by_class.fn)[is_defined]
    if average == "weighted" and support.any():
        return float(np.average(values, weights=support))
    return float(np.average(values))
