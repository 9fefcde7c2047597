"""The textbook intervals that fourfold's are held against, written without fourfold's methods.

Each is the estimate plus and minus 1.96 standard errors, by linearisation, as survey packages give
it. It allows for weights and for groups. Each function gives None where it has no interval.
"""

import math
from collections.abc import Callable

import numpy as np

import fourfold as ff
from simulations.outcomes import Ends

Z = 1.959964
CELLS = ("tn", "fp", "fn", "tp")
_STEP = 1e-6


def normal(value: float, contributions: np.ndarray, group=None) -> Ends | None:
    """The normal interval, from what each case adds to the statistic's sampling error."""
    if group is not None:
        contributions = np.bincount(np.unique(group, return_inverse=True)[1], contributions)
    units = len(contributions)
    half_width = Z * math.sqrt(np.square(contributions).sum() * units / max(units - 1, 1))
    return (value - half_width, value + half_width) if math.isfinite(half_width) else None


def mean(values, weight=None, group=None) -> Ends | None:
    """The interval of the weighted mean of a value for each case."""
    shares = _shares(weight, len(values))
    value = float(shares @ values)
    return normal(value, shares * (values - value), group)


def of_cells(metric: Callable, cell: np.ndarray, size: int, weight=None, group=None) -> Ends | None:
    """The interval of a function of the shares of `size` cells, from each case's cell."""
    shares = _shares(weight, len(cell))
    table = np.bincount(cell, shares, size)
    value = metric(table)
    slopes = np.zeros(size)
    for place in np.flatnonzero(table):
        moved = table * (1 - _STEP)
        moved[place] += _STEP
        slopes[place] = (metric(moved) - value) / _STEP
    return normal(value, shares * slopes[cell], group)


def of_counts(name: str, true, flagged, weight=None, group=None, prevalence=None) -> Ends | None:
    """The interval of a metric of the four counts, at the sample's prevalence or at another."""

    def metric(table):
        if prevalence is not None:
            by_class = table.reshape(2, 2)
            if not by_class.sum(1).all():
                return math.nan
            table = (by_class.T / by_class.sum(1) * [1 - prevalence, prevalence]).T.ravel()
        return binary_metric(name, table)

    return of_cells(metric, 2 * np.asarray(true, int) + flagged, 4, weight, group)


def binary_metric(name: str, table: np.ndarray) -> float:
    """A metric's value from the shares of the cells tn, fp, fn and tp."""
    return ff.Counts(**dict(zip(CELLS, table.tolist(), strict=True))).metric(name)


def roc_auc(true, score, weight=None, group=None) -> Ends | None:
    """DeLong's interval for ROC AUC."""
    if len(np.unique(true)) < 2:
        return None
    return normal(*roc_auc_contributions(true, score, weight), group)


def roc_auc_contributions(true, score, weight=None) -> tuple[float, np.ndarray]:
    """ROC AUC, and what each case adds to its sampling error, from DeLong's placement values."""
    true = np.asarray(true, bool)
    shares = _shares(weight, len(true))
    shares = shares / np.where(true, shares[true].sum(), shares[~true].sum())
    rank = np.unique(score, return_inverse=True)[1]
    positives = np.bincount(rank, shares * true)
    negatives = np.bincount(rank, shares * ~true)
    negatives_below = negatives.cumsum() - negatives / 2
    positives_above = 1 - positives.cumsum() + positives / 2
    area = float(positives @ negatives_below)
    return area, shares * (np.where(true, negatives_below[rank], positives_above[rank]) - area)


def excludes_zero(ends: Ends | None) -> bool:
    """Whether the interval of a difference names a winner."""
    return ends is not None and (ends[0] > 0 or ends[1] < 0)


def _shares(weight, size: int) -> np.ndarray:
    """Each case's share of the total weight."""
    return np.full(size, 1 / size) if weight is None else weight / np.sum(weight)
