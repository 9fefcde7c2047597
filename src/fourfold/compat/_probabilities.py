"""Log loss, Brier score and top-k accuracy. Columns of scores follow the sorted classes."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fourfold._columns.arrays import library_of
from fourfold._kernels import Array
from fourfold._metrics.class_scores import ScoreMatrix
from fourfold._metrics.scores import case_log_loss, squared_error
from fourfold._support.wording import listing
from fourfold.compat._alerts import warn, warn_undefined
from fourfold.compat._classes import (
    check_column_count,
    check_one_score,
    one_hot,
    one_is_positive,
    true_columns,
    unnamed_positive_error,
)
from fourfold.compat._inputs import (
    ClassColumn,
    read_labels_option,
    read_scores,
    read_target,
    read_weights,
)
from fourfold.compat._options import DENSE, NONE, one_of, validate_arguments
from fourfold.errors import InputError


@validate_arguments(y_true=DENSE, y_proba=NONE | DENSE, y_pred=one_of("deprecated") | DENSE)
def log_loss(
    y_true: ArrayLike,
    y_proba: ArrayLike | None = None,
    *,
    normalize: bool = True,
    sample_weight: ArrayLike | None = None,
    labels: ArrayLike | None = None,
    y_pred: ArrayLike = "deprecated",
) -> float:
    """The log loss: the mean, or the sum, of -ln of the probability of each row's true class.

    Probabilities are clipped to one machine epsilon from 0 and 1. `y_pred` is scikit-learn's
    deprecated name for `y_proba`.

    >>> round(log_loss(["cat", "dog"], [[0.9, 0.1], [0.2, 0.8]]), 4)
    0.1643
    """
    if not isinstance(y_pred, str):
        if y_proba is not None:
            raise InputError("y_pred= is the former name of y_proba=. Give only y_proba=.")
        warn("y_pred= of log_loss is now called y_proba=. Use the new name.", FutureWarning)
        y_proba = y_pred
    truth, probabilities, weights = _read_probabilities(y_true, y_proba, sample_weight)
    if probabilities.ndim == 1:
        probabilities = np.column_stack([1 - probabilities, probabilities])
    indicators = _truth_indicators(truth, probabilities, labels)
    epsilon = np.finfo(probabilities.dtype).eps
    if isinstance(truth, ClassColumn):
        losses = case_log_loss(probabilities[indicators].clip(epsilon, 1 - epsilon))
    else:  # a row of indicators may have any number of true cells
        losses = (indicators * case_log_loss(probabilities.clip(epsilon, 1 - epsilon))).sum(axis=1)
    return _mean_or_sum(losses, weights, normalize=normalize)


@validate_arguments(y_true=DENSE)
def brier_score_loss(
    y_true: ArrayLike,
    y_proba: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    pos_label: str | float | None = None,
    labels: ArrayLike | None = None,
    scale_by_half: bool | str = "auto",
) -> float:
    """The Brier score: the mean squared error of the probabilities, summed over the classes.

    Brier (1950). By default it is halved for two classes, so that it runs from 0 to 1.

    >>> brier_score_loss([1, 0], [0.5, 0.5])
    0.25
    """
    truth, probabilities, weights = _read_probabilities(y_true, y_proba, sample_weight)
    if probabilities.ndim == 1:
        losses = 2 * squared_error(probabilities, _positive_mask(truth, pos_label))
    else:
        indicators = _truth_indicators(truth, probabilities, labels)
        losses = squared_error(probabilities, indicators).sum(axis=1)
    is_binary = probabilities.ndim == 1 or probabilities.shape[1] == 2
    halved = is_binary if scale_by_half == "auto" else scale_by_half
    return _mean_or_sum(losses, weights, normalize=True) / (2 if halved else 1)


@validate_arguments(y_true=DENSE)
def top_k_accuracy_score(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    k: int = 2,
    normalize: bool = True,
    sample_weight: ArrayLike | None = None,
    labels: ArrayLike | None = None,
) -> float:
    """The proportion, or number, of rows whose true class is among the `k` highest scores.

    Of tied scores, the later column ranks higher.

    >>> top_k_accuracy_score([0, 2], [[0.3, 0.5, 0.2], [0.5, 0.3, 0.2]], labels=[0, 1, 2])
    0.5
    """
    truth = read_target(y_true, "y_true")
    if not isinstance(truth, ClassColumn):
        raise InputError("Top-k accuracy has no multilabel form. Give one class a row.")
    scores = read_scores(y_score, "y_score", truth.shape[0])
    weights = read_weights(sample_weight, len(scores), allow_all_zero=True)
    if len(truth.classes) <= 2 and (labels is None or np.size(labels) <= 2):
        check_one_score(scores)
    n_columns = scores.shape[1] if scores.ndim == 2 else 2
    columns = true_columns(truth, labels, n_columns)
    if k >= n_columns:
        warn_undefined(
            f"k={k} covers all {n_columns} classes, so every row is right. Use a smaller k."
        )
    if scores.ndim == 1:
        threshold = 0.5 if scores.min() >= 0 and scores.max() <= 1 else 0
        ranks = (scores > threshold) != columns  # 0 where the true class is predicted, else 1
    else:
        # The classes are numbered backward, since `ranks` gives a tie to the earlier one.
        backward = np.arange(n_columns)[::-1]
        ranks = ScoreMatrix(scores, backward).ranks(backward[columns])
    return _mean_or_sum(ranks < k, weights, normalize=normalize)


def _read_probabilities(
    y_true: Any, y_proba: Any, sample_weight: Any
) -> tuple[Any, Array, Array | None]:
    """Read the truth, the probabilities and the weights. Refuse a probability outside [0, 1]."""
    truth = read_target(y_true, "y_true")
    probabilities = read_scores(y_proba, "y_proba", truth.shape[0])
    if not _stays_narrow_float(y_proba, probabilities):
        probabilities = probabilities.astype(np.float64, copy=False)
    low = probabilities.min()
    high = probabilities.max()
    if low < 0 or high > 1:
        raise InputError(f"y_proba runs from {low} to {high}. Give values from 0 to 1.")
    return truth, probabilities, read_weights(sample_weight, len(probabilities))


def _stays_narrow_float(y_proba: Any, probabilities: Array) -> bool:
    """Whether scikit-learn would keep `y_proba` as float16 or float32 rather than widen it.

    The type sets the log loss's epsilon. It is kept only where the container itself has a NumPy
    type, so not for Polars or a list. `probabilities` is `y_proba` as an array.
    """
    is_frame = library_of(y_proba) == "pandas" and y_proba.ndim == 2
    dtypes = y_proba.dtypes if is_frame else [getattr(y_proba, "dtype", None)]
    is_narrow = probabilities.dtype in (np.float16, np.float32)
    return is_narrow and all(isinstance(dtype, np.dtype) for dtype in dtypes)


def _truth_indicators(truth: Any, probabilities: Array, labels: ArrayLike | None) -> Array:
    """The truth as an indicator matrix with the same columns as `probabilities`.

    A truth that is already such a matrix is returned as it is. There is a warning if `labels` is
    not sorted, or if a row of probabilities does not add up to 1.
    """
    n_columns = probabilities.shape[1]
    if isinstance(truth, ClassColumn):
        listed = truth.classes if labels is None else read_labels_option(labels)
        classes = sorted(set(listed))
        if listed != classes:
            warn(
                f"labels= is not sorted, but the columns of y_proba are read as {listing(classes)}."
            )
        check_column_count(len(classes), n_columns)
        indicators = one_hot(truth.positions(classes), n_columns)
    elif labels is not None:
        raise InputError("labels= cannot name the columns of an indicator matrix. Leave it out.")
    else:
        check_column_count(truth.shape[1], n_columns)
        indicators = truth
    tolerance = float(np.finfo(probabilities.dtype).eps) ** 0.5 + 1e-8
    if np.abs(probabilities.sum(axis=1) - 1).max() > tolerance:
        warn("Some rows of y_proba do not add up to 1. Give the probability of each class.")
    return indicators


def _positive_mask(truth: Any, pos_label: Any) -> Array:
    """A mask of the positive rows. Without `pos_label`, the greater of two numbers is positive."""
    if not isinstance(truth, ClassColumn) or len(truth.classes) > 2:
        raise InputError("y_true is not binary. Give one column of y_proba for each class.")
    if pos_label is None:
        if isinstance(truth.classes[0], str):
            raise unnamed_positive_error(truth.classes)
        pos_label = 1 if one_is_positive(truth.classes) else truth.classes[-1]
    return truth.equals(pos_label)


def _mean_or_sum(values: Array, weights: Array | None, *, normalize: bool) -> float:
    """The weighted mean of `values` if `normalize`, else their weighted sum."""
    if normalize:
        return float(np.average(values, weights=weights))
    return float(values.sum() if weights is None else values @ weights)
