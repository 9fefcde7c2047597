"""Confusion matrices as plain arrays."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fourfold._kernels import Array
from fourfold._metrics.confusion import ratio
from fourfold.compat._counting import count, count_confusion
from fourfold.compat._inputs import read_listed
from fourfold.compat._options import DENSE, checked, one_of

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
    # scikit-learn's own tests demand int64 counts, even where they wrap.
    cells = count_confusion(y_true, y_pred, sample_weight, labels, may_overflow=normalize is None)
    matrix = np.zeros((cells.size, cells.size), cells.amounts.dtype)
    matrix[cells.true, cells.pred] = cells.amounts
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
    listed = None if labels is None else read_listed(labels)
    c = counted.by_row(listed) if samplewise else counted.by_label(listed)
    return np.stack([c.tn, c.fp, c.fn, c.tp], axis=1).reshape(-1, 2, 2)
