"""ROC AUC and average precision, for two classes and averaged over many."""

import math
from collections.abc import Callable
from functools import partial
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fourfold._kernels import Array
from fourfold._kernels.scores import sort_by_class, sort_scores, twice_mann_whitney_u
from fourfold._metrics.confusion import ratio
from fourfold._metrics.scores import average_precision, roc_auc
from fourfold.compat._alerts import warn, warn_undefined
from fourfold.compat._classes import (
    check_one_score,
    check_positive,
    one_hot,
    one_is_positive,
    true_columns,
)
from fourfold.compat._curves import count_scores, roc_points
from fourfold.compat._inputs import ClassColumn, read_scores, read_target, read_weights
from fourfold.compat._options import DENSE, LABEL, one_of, validate_arguments
from fourfold.errors import InputError

_AVERAGES = one_of("micro", "macro", "weighted", "samples", None)


@validate_arguments(y_true=DENSE, average=_AVERAGES)
def roc_auc_score(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    average: str | None = "macro",
    sample_weight: ArrayLike | None = None,
    max_fpr: float | None = None,
    multi_class: str = "raise",
    labels: ArrayLike | None = None,
) -> Any:
    """The area under the ROC curve. Of two classes, the greater is positive.

    More classes need their probabilities, and `multi_class` as "ovr" or "ovo".

    >>> roc_auc_score([1, 1, 0, 0], [0.9, 0.4, 0.6, 0.2])
    0.75
    """
    truth = read_target(y_true, "y_true")
    scores = read_scores(y_score, "y_score", truth.shape[0])
    weights = read_weights(sample_weight, len(scores), allow_all_zero=True)
    area = partial(_binary_roc_auc, max_fpr=1 if max_fpr is None else max_fpr)
    if not isinstance(truth, ClassColumn):
        if not one_is_positive([truth.min(), truth.max()]):
            raise InputError("y_true has several columns, so it must hold 0 and 1.")
        return _average_over_labels(area, truth == 1, scores, weights, average)
    if len(truth.classes) <= 2 and (scores.ndim == 1 or scores.shape[1] == 2):
        if len(truth.classes) == 2:  # with one, the area is undefined whatever the scores
            check_one_score(scores)
        return area(truth.equals(truth.classes[-1]), scores, weights)

    _check_multiclass_options(scores, multi_class, average, max_fpr)
    columns = true_columns(truth, labels, scores.shape[1])
    if multi_class == "ovr":
        return _average_over_labels(
            area, one_hot(columns, scores.shape[1]), scores, weights, average
        )
    if weights is not None:
        raise InputError("multi_class='ovo' takes no sample_weight. Use 'ovr', or leave it out.")
    return _one_vs_one_auc(columns, scores, weighted=average == "weighted")


@validate_arguments(y_true=DENSE, average=_AVERAGES, pos_label=LABEL)
def average_precision_score(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    average: str | None = "macro",
    pos_label: str | float = 1,
    sample_weight: ArrayLike | None = None,
) -> Any:
    """The area under the precision-recall step curve. Many classes are scored one-vs-rest.

    >>> average_precision_score([1, 0, 0, 1], [0.9, 0.8, 0.7, 0.6])
    0.75
    """
    truth = read_target(y_true, "y_true")
    scores = read_scores(y_score, "y_score", truth.shape[0])
    weights = read_weights(sample_weight, len(scores), allow_all_zero=True)
    if isinstance(truth, ClassColumn) and len(truth.classes) <= 2:
        check_positive(pos_label, truth.classes)
        check_one_score(scores)
        return _binary_average_precision(truth.equals(pos_label), scores, weights)
    if pos_label != 1:
        raise InputError("pos_label= is for two classes only. Leave it out.")
    if isinstance(truth, ClassColumn):
        truth = one_hot(truth.positions(truth.classes), len(truth.classes))
    return _average_over_labels(_binary_average_precision, truth == 1, scores, weights, average)


def _binary_roc_auc(
    is_positive: Array, scores: Array, weights: Array | None, max_fpr: float
) -> float:
    """The ROC AUC of one score, or the standardized partial AUC if `max_fpr` is below 1.

    It is NaN, with a warning, unless there are both positives and negatives.
    """
    if is_positive.all() or not is_positive.any():
        warn_undefined("ROC AUC needs positives and negatives in y_true, so it is given as NaN.")
        return math.nan
    if weights is None and max_fpr == 1:
        return _mann_whitney_auc(*sort_by_class(scores, is_positive))
    counts = count_scores(is_positive, scores, read_weights(weights, len(scores)))
    fpr, tpr = roc_points(counts)
    if np.isnan(fpr[0] + tpr[0]):
        return math.nan
    if max_fpr == 1:
        return float(roc_auc(counts))
    return _standardized_partial_auc(fpr, tpr, max_fpr)


def _standardized_partial_auc(fpr: Array, tpr: Array, max_fpr: float) -> float:
    """The area under a ROC curve up to `max_fpr`, rescaled so that chance is 0.5 and the best is 1.

    McClish (1989), "Analyzing a portion of the ROC curve". Negative weights can take the result
    past 1. `partial_roc_auc` would cap it there, so that function cannot be used.
    """
    widths = np.diff(np.minimum(fpr, max_fpr))
    kept_share = np.divide(widths, np.diff(fpr), out=np.zeros(len(widths)), where=widths != 0)
    area = widths @ (tpr[:-1] + kept_share * np.diff(tpr) / 2)
    chance = max_fpr**2 / 2
    return float(0.5 + 0.5 * (area - chance) / (max_fpr - chance))


def _binary_average_precision(is_positive: Array, scores: Array, weights: Array | None) -> float:
    """The average precision of one score. With no positives it is 0, with a warning."""
    counts = count_scores(is_positive, scores, read_weights(weights, len(scores)))
    cumulative = counts.cumulative
    if cumulative.tp[-1]:
        area = average_precision(counts)
    else:
        warn("y_true has no positives, so average precision counts as 0.")
        # scikit-learn gives the first precision, which is 0 unless the positives' weights cancel.
        area = ratio(cumulative.tp[1], cumulative.tp[1] + cumulative.fp[1])
    return max(0.0, float(area))  # negative weights can take it below 0


def _mann_whitney_auc(positives: Array, negatives: Array) -> float:
    """ROC AUC as the proportion of (positive, negative) pairs in which the positive scores higher.

    A tie counts as half (Hanley and McNeil, 1982). Both arrays hold scores in ascending order.
    """
    return twice_mann_whitney_u(positives, negatives) / (2 * len(positives) * len(negatives))


def _average_over_labels(
    area: Callable[[Array, Array, Array | None], float],
    truth: Array,
    scores: Array,
    weights: Array | None,
    average: str | None,
) -> Any:
    """Apply a binary `area` function to each column of an indicator matrix, and average the areas.

    `average` is "micro", "macro", "weighted" or "samples", or None for the area of each column.
    """
    if scores.shape != truth.shape:
        raise InputError(
            f"y_score has shape {scores.shape}, but y_true calls for {truth.shape}. "
            "Give one column of scores for each class."
        )
    if average == "micro":
        cell_weights = None if weights is None else weights.repeat(truth.shape[1])
        return area(truth.ravel(), scores.ravel(), cell_weights)
    area_weights = None
    if average == "samples":
        # Each row has an area, and its weight counts in the mean instead of in the area.
        truth = truth.T
        scores = scores.T
        area_weights = weights
        weights = None
    elif average == "weighted":
        area_weights = truth.sum(axis=0) if weights is None else weights @ truth
        if not area_weights.sum():
            return 0
    areas = np.array([area(*pair, weights) for pair in zip(truth.T, scores.T, strict=True)])
    if average is None:
        return areas
    if area_weights is not None:
        areas[area_weights == 0] = 0  # or an undefined area with no weight would make the mean NaN
    return float(np.average(areas, weights=area_weights))


def _one_vs_one_auc(columns: Array, scores: Array, *, weighted: bool) -> Any:
    """The mean ROC AUC over all pairs of classes that occur.

    Hand and Till (2001), "A simple generalisation of the area under the ROC curve for multiple
    class classification problems". `columns` holds the column of `scores` for each row's true
    class. If `weighted`, a pair counts by the number of rows in its two classes.
    """
    sizes = np.bincount(columns)
    occurring = np.flatnonzero(sizes).tolist()
    # ranked[a][b] holds the scores for class b of the rows of class a, ascending.
    ranked = {a: sort_scores(scores[columns == a].T) for a in occurring}
    pairs = list(combinations(occurring, 2))

    def pair_auc(positive: int, negative: int) -> float:
        """The AUC of the `positive` class's score, on the rows of these two classes alone."""
        return _mann_whitney_auc(ranked[positive][positive], ranked[negative][positive])

    areas = [(pair_auc(a, b) + pair_auc(b, a)) / 2 for a, b in pairs]
    pair_sizes = [sizes[a] + sizes[b] for a, b in pairs] if weighted else None
    return np.average(areas, weights=pair_sizes)


def _check_multiclass_options(
    scores: Array, multi_class: str, average: str | None, max_fpr: float | None
) -> None:
    """Refuse scores and options of `roc_auc_score` that do not suit more than two classes."""
    if max_fpr not in (None, 1):
        raise InputError("max_fpr= is for two classes only. Leave it out.")
    if multi_class == "raise":
        raise InputError("There are more than two classes. Use multi_class='ovr' or 'ovo'.")
    if scores.ndim == 1 or not np.allclose(1, scores.sum(axis=1)):
        raise InputError("Each row of y_score must hold class probabilities that add up to 1.")
    if average == "samples" or (average, multi_class) == ("micro", "ovo"):
        raise InputError(
            f"average={average!r} does not go with multi_class={multi_class!r}. "
            "Use 'macro' or 'weighted'."
        )
    if (average, multi_class) == (None, "ovo"):
        raise NotImplementedError("multi_class='ovo' has no value for each class. Use 'ovr'.")
