"""Metrics of all classes at once. A result is a NumPy float just where scikit-learn's is."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fourfold._metrics import confusion
from fourfold.compat._alerts import warn, warn_undefined
from fourfold.compat._counting import Indicators, count, count_confusion
from fourfold.compat._options import DENSE, checked


@checked()
def accuracy_score(
    y_true: Any, y_pred: Any, *, normalize: bool = True, sample_weight: ArrayLike | None = None
) -> float:
    """The share, or the number, of rows that are right. A multilabel row must be wholly right.

    >>> accuracy_score([0, 1, 2, 2], [0, 1, 2, 1])
    0.75
    """
    right, total = count(y_true, y_pred, sample_weight).right_and_total()
    return right / total if normalize else right


@checked()
def zero_one_loss(
    y_true: Any, y_pred: Any, *, normalize: bool = True, sample_weight: ArrayLike | None = None
) -> float:
    """The share, or the number, of rows that are not wholly right.

    >>> zero_one_loss([0, 1, 2, 2], [0, 1, 2, 1])
    0.25
    """
    right, total = count(y_true, y_pred, sample_weight).right_and_total()
    if normalize:
        return 1 - right / total
    return total - right if sample_weight is None else np.float64(total - right)


@checked()
def hamming_loss(y_true: Any, y_pred: Any, *, sample_weight: ArrayLike | None = None) -> float:
    """The share of labels that are wrong.

    >>> hamming_loss([[1, 0], [1, 1]], [[1, 0], [0, 1]])
    0.25
    """
    counted = count(y_true, y_pred, sample_weight)
    if isinstance(counted, Indicators):
        share = np.average(counted.mistakes(), weights=counted.weights) / counted.truth.shape[1]
        return float(share) if sample_weight is None else np.float64(share)
    right, total = counted.right_and_total()
    return (total - right) / total


@checked(y_true=DENSE, y_pred=DENSE)
def balanced_accuracy_score(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    adjusted: bool = False,
) -> float:
    """The mean recall of the true classes. `adjusted` rescales it so that chance is 0.

    >>> balanced_accuracy_score([0, 0, 1], [0, 1, 1])
    0.75
    """
    cells = count_confusion(y_true, y_pred, sample_weight)
    true_classes = np.count_nonzero(cells.by_class.tp + cells.by_class.fn)
    if true_classes < cells.size:
        warn("Some classes have no true case, so they are left out of the mean recall.")
    score = confusion.balanced_accuracy(cells)
    if adjusted:
        chance = 1 / true_classes
        score = (score - chance) / (1 - chance)
    return float(score)


@checked(y_true=DENSE, y_pred=DENSE)
def matthews_corrcoef(
    y_true: ArrayLike, y_pred: ArrayLike, *, sample_weight: ArrayLike | None = None
) -> float:
    """The correlation of truth and prediction, or 0 if either is constant.

    >>> matthews_corrcoef([0, 0, 1], [0, 1, 1])
    0.5
    """
    value = float(confusion.mcc(count_confusion(y_true, y_pred, sample_weight)))
    return 0.0 if math.isnan(value) else value


@checked()
def cohen_kappa_score(
    y1: ArrayLike,
    y2: ArrayLike,
    *,
    labels: ArrayLike | None = None,
    weights: str | None = None,
    sample_weight: ArrayLike | None = None,
    replace_undefined_by: float = np.nan,
) -> float:
    """Agreement beyond chance. "linear" or "quadratic" `weights` price a miss by its distance.

    >>> cohen_kappa_score([0, 0, 1, 1], [0, 1, 1, 1])
    0.5
    """
    cells = count_confusion(y1, y2, sample_weight, labels, names=("y1", "y2"))
    if weights is None:
        value = float(confusion.kappa(cells))
    else:
        value = float(confusion.ordinal_kappa(cells, power=1 if weights == "linear" else 2))
    if not math.isnan(value):
        return value
    warn_undefined(
        "Kappa is undefined, since the cases that count leave no room to disagree by chance. "
        f"It is given as {replace_undefined_by}; replace_undefined_by= chooses that value."
    )
    return replace_undefined_by
