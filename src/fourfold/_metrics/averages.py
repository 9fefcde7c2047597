"""One value from those of all the classes. None ever profits from an undefined value."""

import math

import numpy as np

from fourfold._kernels import Array
from fourfold._metrics.confusion import ratio
from fourfold._metrics.count_arrays import CountArrays
from fourfold._metrics.entry import CountMetric, Metric


def occurring(by_class: CountArrays) -> Array:
    """Which classes occur in the truth or the predictions."""
    occurs: Array = by_class.tp + by_class.fp + by_class.fn > 0
    return occurs


def candidates_for_worst(values: Array, by_class: CountArrays) -> Array:
    """The true classes, and any other that is predicted and has a value, unless none has one."""
    has_value = ~np.isnan(values) & occurring(by_class)
    return np.asarray((has_value | (by_class.tp + by_class.fn > 0)) & has_value.any(0))


def micro_sum(by_class: CountArrays, included: Array) -> CountArrays:
    """The counts of some classes added up, for a micro average."""
    if by_class.tp.ndim == 1 and by_class.tp.dtype.kind == "i":
        return by_class.map(lambda cell: sum(cell[included].tolist()))  # tn can pass int64
    return by_class.map(lambda cell: (cell * included).sum(0, dtype=np.float64))


def averaged(metric: Metric, values: Array, by_class: CountArrays, average: str) -> Array:
    """The macro mean, the weighted mean or the worst of the values of the classes that occur.

    A value that is undefined counts as the metric's worst.
    """
    is_plain = (
        average == "macro"
        and values.ndim == 1
        and np.count_nonzero(by_class.tp + by_class.fn) == len(values)
    )
    if is_plain and not math.isnan(total := values.sum()):  # all occur, and all are defined
        return np.asarray(total / len(values))
    can_be_worst = candidates_for_worst(values, by_class) if average == "worst_class" else None
    values = np.where(np.isnan(values), metric.worst, values)
    if can_be_worst is not None:
        worse = np.fmax if metric.better == "lower" else np.fmin
        return np.asarray(worse.reduce(np.where(can_be_worst, values, np.nan)))
    if average == "macro":
        shares = occurring(by_class).astype(np.float64)
    else:
        counts = by_class.scaled()  # or a count times its weight could overflow
        shares = counts.tp + counts.fn
    return ratio((np.where(shares > 0, values, 0) * shares).sum(0), shares.sum(0))


def averaged_as_scikit_learn(
    metric: CountMetric, by_class: CountArrays, average: str, zero_division: float
) -> float:
    """An average over all the given classes, in which 0/0 is `zero_division` and NaN is skipped."""
    if average == "micro":
        everything = np.ones(len(by_class.tp), bool)
        return metric.value(micro_sum(by_class, everything), zero_division=zero_division)
    values = metric.values(by_class, zero_division=zero_division)
    defined = ~np.isnan(values)
    if not defined.any():
        return math.nan
    if average == "worst_class":
        return float(values[defined].max() if metric.better == "lower" else values[defined].min())
    support = (by_class.tp + by_class.fn)[defined]
    shares = support if average == "weighted" and support.any() else None
    return float(np.average(values[defined], weights=shares))
