"""Metrics of one score for each class. The columns are in the sorted order of the classes."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fourfold._columns.arrays import library_of
from fourfold._kernels import Array
from fourfold._metrics.class_scores import ScoreMatrix
from fourfold._metrics.scores import squared_error, surprise
from fourfold._support.wording import listing
from fourfold.compat._alerts import warn, warn_undefined
from fourfold.compat._classes import (
    check_one_score,
    check_width,
    one_hot,
    one_is_positive,
    true_columns,
    unnamed_positive_error,
)
from fourfold.compat._inputs import Target, read_listed, read_scores, read_target, read_weights
from fourfold.compat._options import DENSE, NONE, checked, one_of
from fourfold.errors import InputError


@checked(y_true=DENSE, y_proba=NONE | DENSE, y_pred=one_of("deprecated") | DENSE)
def log_loss(
    y_true: ArrayLike,
    y_proba: ArrayLike | None = None,
    *,
    normalize: bool = True,
    sample_weight: ArrayLike | None = None,
    labels: ArrayLike | None = None,
    y_pred: ArrayLike = "deprecated",
) -> float:
    """The mean, or the sum, of -ln of the true class's probability, kept an epsilon off 0 and 1.

    `y_pred` is the former name of `y_proba`.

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
    marks = _true_cells(truth, probabilities, labels)
    epsilon = np.finfo(probabilities.dtype).eps
    if isinstance(truth, Target):
        losses = surprise(probabilities[marks].clip(epsilon, 1 - epsilon))
    else:  # a row of indicators may have any number of true cells
        losses = (marks * surprise(probabilities.clip(epsilon, 1 - epsilon))).sum(axis=1)
    return _total(losses, weights, normalize=normalize)


@checked(y_true=DENSE)
def brier_score_loss(
    y_true: ArrayLike,
    y_proba: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    pos_label: str | float | None = None,
    labels: ArrayLike | None = None,
    scale_by_half: bool | str = "auto",
) -> float:
    """The mean squared error, summed over the classes, and by default halved for two of them.

    >>> brier_score_loss([1, 0], [0.5, 0.5])
    0.25
    """
    truth, probabilities, weights = _read_probabilities(y_true, y_proba, sample_weight)
    if probabilities.ndim == 1:
        losses = 2 * squared_error(probabilities, _positives(truth, pos_label))
    else:
        losses = squared_error(probabilities, _true_cells(truth, probabilities, labels)).sum(axis=1)
    is_binary = probabilities.ndim == 1 or probabilities.shape[1] == 2
    halved = is_binary if scale_by_half == "auto" else scale_by_half
    return _total(losses, weights, normalize=True) / (2 if halved else 1)


@checked(y_true=DENSE)
def top_k_accuracy_score(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    k: int = 2,
    normalize: bool = True,
    sample_weight: ArrayLike | None = None,
    labels: ArrayLike | None = None,
) -> float:
    """The share, or the number, of rows whose class is among the `k` best. Later columns win ties.

    >>> top_k_accuracy_score([0, 2], [[0.3, 0.5, 0.2], [0.5, 0.3, 0.2]], labels=[0, 1, 2])
    0.5
    """
    truth = read_target(y_true, "y_true")
    if not isinstance(truth, Target):
        raise InputError("Top-k accuracy has no multilabel form. Give one class a row.")
    scores = read_scores(y_score, "y_score", truth.shape[0])
    weights = read_weights(sample_weight, len(scores), all_zero=True)
    if len(truth.classes) <= 2 and (labels is None or np.size(labels) <= 2):
        check_one_score(scores)
    width = scores.shape[1] if scores.ndim == 2 else 2
    columns = true_columns(truth, labels, width)
    if k >= width:
        warn_undefined(f"k={k} covers all {width} classes, so every row is right. Use a smaller k.")
    if scores.ndim == 1:
        threshold = 0.5 if scores.min() >= 0 and scores.max() <= 1 else 0
        ranks = (scores > threshold) != columns
    else:
        # The classes are numbered backward, since `ranks` gives a tie to the earlier one.
        backward = np.arange(width)[::-1]
        ranks = ScoreMatrix(scores, backward).ranks(backward[columns])
    return _total(ranks < k, weights, normalize=normalize)


def _read_probabilities(
    y_true: Any, y_proba: Any, sample_weight: Any
) -> tuple[Any, Array, Array | None]:
    truth = read_target(y_true, "y_true")
    probabilities = read_scores(y_proba, "y_proba", truth.shape[0])
    if not _keeps_precision(y_proba, probabilities):
        probabilities = probabilities.astype(np.float64, copy=False)
    low, high = probabilities.min(), probabilities.max()
    if low < 0 or high > 1:
        raise InputError(f"y_proba runs from {low} to {high}. Give values from 0 to 1.")
    return truth, probabilities, read_weights(sample_weight, len(probabilities))


def _keeps_precision(given: Any, probabilities: Array) -> bool:
    """Whether scikit-learn leaves these as narrow floats, which sets the log loss's epsilon.

    It does so only where the container itself has a NumPy type, so not for Polars or a list.
    """
    is_frame = library_of(given) == "pandas" and given.ndim == 2
    dtypes = given.dtypes if is_frame else [getattr(given, "dtype", None)]
    is_narrow = probabilities.dtype in (np.float16, np.float32)
    return is_narrow and all(isinstance(dtype, np.dtype) for dtype in dtypes)


def _true_cells(truth: Any, probabilities: Array, labels: ArrayLike | None) -> Array:
    """An indicator matrix of what came true. One that was given keeps its own values."""
    width = probabilities.shape[1]
    if isinstance(truth, Target):
        listed = truth.classes if labels is None else read_listed(labels)
        classes = sorted(set(listed))
        if listed != classes:
            warn(
                f"labels= is not sorted, but the columns of y_proba are read as {listing(classes)}."
            )
        check_width(len(classes), width)
        marks = one_hot(truth.positions(classes), width)
    elif labels is not None:
        raise InputError("labels= cannot name the columns of an indicator matrix. Leave it out.")
    else:
        check_width(truth.shape[1], width)
        marks = truth
    tolerance = float(np.finfo(probabilities.dtype).eps) ** 0.5 + 1e-8
    if np.abs(probabilities.sum(axis=1) - 1).max() > tolerance:
        warn("Some rows of y_proba do not add up to 1. Give the probability of each class.")
    return marks


def _positives(truth: Any, pos_label: Any) -> Array:
    """The rows of the positive class, which among numbers is the greater unless named."""
    if not isinstance(truth, Target) or len(truth.classes) > 2:
        raise InputError("y_true is not binary. Give one column of y_proba for each class.")
    if pos_label is None:
        if isinstance(truth.classes[0], str):
            raise unnamed_positive_error(truth.classes)
        pos_label = 1 if one_is_positive(truth.classes) else truth.classes[-1]
    return truth.equals(pos_label)


def _total(values: Array, weights: Array | None, *, normalize: bool) -> float:
    if normalize:
        return float(np.average(values, weights=weights))
    return float(values.sum() if weights is None else values @ weights)
