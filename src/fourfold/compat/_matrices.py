"""Confusion matrices as plain arrays."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fourfold._kernels import Array
from fourfold._metrics.confusion import SparseConfusion, ratio
from fourfold._metrics.count_arrays import CountArrays
from fourfold.compat._alerts import warn
from fourfold.compat._counting import Indicators, Pairs, count, count_pairs
from fourfold.compat._inputs import read_listed
from fourfold.compat._options import DENSE, checked, one_of
from fourfold.errors import InputError

_SUMMED_AXES = {"true": 1, "pred": 0, "all": None}


@checked(y_true=DENSE, y_pred=DENSE, normalize=one_of(*_SUMMED_AXES, None))
def confusion_matrix(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    labels: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
    normalize: str | None = None,
) -> Array:
    """Counts with the truth in rows. Cases that involve a class outside `labels` are left out.

    >>> confusion_matrix(["cat", "cat", "dog"], ["cat", "dog", "dog"]).tolist()
    [[1, 1], [0, 1]]
    """
    grid = grid_among(count_pairs(y_true, y_pred, sample_weight), labels)
    matrix = np.zeros((grid.size, grid.size), grid.amounts.dtype)
    matrix[grid.true, grid.pred] = grid.amounts
    if normalize is None:
        return matrix
    shares = ratio(matrix, matrix.sum(axis=_SUMMED_AXES[normalize], keepdims=True))
    return np.nan_to_num(shares, copy=False)


@checked()
def multilabel_confusion_matrix(
    y_true: Any,
    y_pred: Any,
    *,
    sample_weight: ArrayLike | None = None,
    labels: ArrayLike | None = None,
    samplewise: bool = False,
) -> Array:
    """`[[tn, fp], [fn, tp]]` for each label, or with `samplewise` for each multilabel row.

    >>> multilabel_confusion_matrix([[1, 0], [1, 1]], [[1, 1], [0, 1]]).tolist()
    [[[0, 0], [1, 1]], [[0, 1], [0, 1]]]
    """
    counted = count(y_true, y_pred, sample_weight)
    c = outcomes_of(counted, None if labels is None else read_listed(labels), by_row=samplewise)
    return np.stack([c.tn, c.fp, c.fn, c.tp], axis=1).reshape(-1, 2, 2)


def grid_among(pairs: Pairs, labels: ArrayLike | None) -> SparseConfusion:
    """The matrix of some labels or of all, with a warning if that is a single cell."""
    grid = pairs.among(None if labels is None else read_listed(labels))
    if grid.size == 1:
        warn("There is only one class, so the confusion matrix is a single cell.")
    return grid


def outcomes_of(
    counted: Pairs | Indicators, labels: list[Any] | None, *, by_row: bool
) -> CountArrays:
    """The four counts of each label, or of each row."""
    if not by_row:
        return counted.by_label(labels)
    if isinstance(counted, Pairs):
        raise InputError(
            "Counts for each sample need multilabel input. For one class a row, use accuracy."
        )
    return counted.by_row(labels)
