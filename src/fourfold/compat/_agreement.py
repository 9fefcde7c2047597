"""Metrics of agreement over all classes at once: accuracy, its losses, MCC and Cohen's kappa.

A result is a NumPy float exactly where scikit-learn's is, and otherwise a Python float.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fourfold._metrics import confusion
from fourfold.compat._alerts import warn, warn_undefined
from fourfold.compat._counting import IndicatorMatrices, count_confusion, count_predictions
from fourfold.compat._options import DENSE, validate_arguments


@validate_arguments()
def accuracy_score(
    y_true: Any, y_pred: Any, *, normalize: bool = True, sample_weight: ArrayLike | None = None
) -> float:
    """The proportion of rows that are predicted correctly, or their number without `normalize`.

    A multilabel row is correct only if all its labels are.

    >>> accuracy_score([0, 1, 2, 2], [0, 1, 2, 1])
    0.75
    """
    correct, total = count_predictions(y_true, y_pred, sample_weight).correct_and_total()
    return correct / total if normalize else correct


@validate_arguments()
def zero_one_loss(
    y_true: Any, y_pred: Any, *, normalize: bool = True, sample_weight: ArrayLike | None = None
) -> float:
    """The proportion of rows with any wrong label, or their number without `normalize`.

    >>> zero_one_loss([0, 1, 2, 2], [0, 1, 2, 1])
    0.25
    """
    correct, total = count_predictions(y_true, y_pred, sample_weight).correct_and_total()
    if normalize:
        return 1 - correct / total
    wrong = total - correct
    return wrong if sample_weight is None else np.float64(wrong)


@validate_arguments()
def hamming_loss(y_true: Any, y_pred: Any, *, sample_weight: ArrayLike | None = None) -> float:
    """The proportion of labels that are predicted wrongly.

    >>> hamming_loss([[1, 0], [1, 1]], [[1, 0], [0, 1]])
    0.25
    """
    counted = count_predictions(y_true, y_pred, sample_weight)
    if isinstance(counted, IndicatorMatrices):
        mean_errors = np.average(counted.errors_per_row(), weights=counted.weights)
        loss = mean_errors / counted.truth.shape[1]
        return float(loss) if sample_weight is None else np.float64(loss)
    correct, total = counted.correct_and_total()
    return (total - correct) / total


@validate_arguments(y_true=DENSE, y_pred=DENSE)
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
    n_true_classes = np.count_nonzero(cells.by_class.tp + cells.by_class.fn)
    if n_true_classes < cells.size:
        warn("Some classes have no true case, so they are left out of the mean recall.")
    score = confusion.balanced_accuracy(cells)
    if adjusted:
        chance = 1 / n_true_classes
        score = (score - chance) / (1 - chance)
    return float(score)


@validate_arguments(y_true=DENSE, y_pred=DENSE)
def matthews_corrcoef(
    y_true: ArrayLike, y_pred: ArrayLike, *, sample_weight: ArrayLike | None = None
) -> float:
    """The Matthews correlation of truth and prediction, or 0 if either is constant.

    Matthews (1975) for two classes, and Gorodkin (2004) for more.

    >>> matthews_corrcoef([0, 0, 1], [0, 1, 1])
    0.5
    """
    value = float(confusion.mcc(count_confusion(y_true, y_pred, sample_weight)))
    return 0.0 if math.isnan(value) else value


@validate_arguments()
def cohen_kappa_score(
    y1: ArrayLike,
    y2: ArrayLike,
    *,
    labels: ArrayLike | None = None,
    weights: str | None = None,
    sample_weight: ArrayLike | None = None,
    replace_undefined_by: float = np.nan,
) -> float:
    """Cohen's kappa: the agreement of two raters beyond chance (Cohen, 1960).

    With "linear" or "quadratic" `weights`, a disagreement counts by the distance between the two
    classes (Cohen, 1968).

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
