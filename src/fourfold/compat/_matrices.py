"""Confusion matrices as plain arrays."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fourfold._kernels import Array
from fourfold._metrics.confusion import ratio
from fourfold.compat._counting import count_confusion, count_predictions
from fourfold.compat._inputs import read_labels_option
from fourfold.compat._options import DENSE, one_of, validate_arguments

_SUMMED_AXES = {"true": 1, "pred": 0, "all": None}


@validate_arguments(y_true=DENSE, y_pred=DENSE, normalize=one_of(*_SUMMED_AXES, None))
def confusion_matrix(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    labels: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
    normalize: str | None = None,
) -> Array:
    """The confusion matrix, with the truth in rows. Cases outside `labels` are left out.

    >>> confusion_matrix(["cat", "cat", "dog"], ["cat", "dog", "dog"]).tolist()
    [[1, 1], [0, 1]]
    """
    # scikit-learn's own tests demand int64 counts, even where they wrap.
    cells = count_confusion(y_true, y_pred, sample_weight, labels, may_overflow=normalize is None)
    matrix = np.zeros((cells.size, cells.size), cells.amounts.dtype)
    matrix[cells.true, cells.pred] = cells.amounts
    if normalize is None:
        return matrix
    proportions = ratio(matrix, matrix.sum(axis=_SUMMED_AXES[normalize], keepdims=True))
    return np.nan_to_num(proportions, copy=False)


@validate_arguments()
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
    counted = count_predictions(y_true, y_pred, sample_weight)
    listed = None if labels is None else read_labels_option(labels)
    counts = counted.by_row(listed) if samplewise else counted.by_label(listed)
    return np.stack([counts.tn, counts.fp, counts.fn, counts.tp], axis=1).reshape(-1, 2, 2)
