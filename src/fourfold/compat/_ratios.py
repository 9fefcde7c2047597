"""Precision, recall and their relatives, for one label, each label or an average."""

from collections.abc import Collection
from typing import Any

from numpy.typing import ArrayLike

from fourfold._kernels import Array
from fourfold.compat._averaging import JACCARD, PRECISION, RECALL, Averaged
from fourfold.compat._options import ZERO_OR_ONE, checked


@checked()
def precision_score(
    y_true: Any,
    y_pred: Any,
    *,
    labels: ArrayLike | None = None,
    pos_label: str | float | None = 1,
    average: str | None = "binary",
    sample_weight: ArrayLike | None = None,
    zero_division: str | float = "warn",
) -> Any:
    """The share of flagged cases that are positive: a float, or an array if `average` is None.

    >>> precision_score([1, 0, 0], [1, 1, 0])
    0.5
    """
    counts = Averaged.read(y_true, y_pred, labels, pos_label, average, sample_weight)
    return counts.score(PRECISION, zero_division)


@checked()
def recall_score(
    y_true: Any,
    y_pred: Any,
    *,
    labels: ArrayLike | None = None,
    pos_label: str | float | None = 1,
    average: str | None = "binary",
    sample_weight: ArrayLike | None = None,
    zero_division: str | float = "warn",
) -> Any:
    """The share of positives that are caught: a float, or an array if `average` is None.

    >>> recall_score([1, 1, 0], [1, 0, 0], average=None).tolist()
    [1.0, 0.5]
    """
    counts = Averaged.read(y_true, y_pred, labels, pos_label, average, sample_weight)
    return counts.score(RECALL, zero_division)


@checked()
def f1_score(
    y_true: Any,
    y_pred: Any,
    *,
    labels: ArrayLike | None = None,
    pos_label: str | float | None = 1,
    average: str | None = "binary",
    sample_weight: ArrayLike | None = None,
    zero_division: str | float = "warn",
) -> Any:
    """The harmonic mean of precision and recall: a float, or an array if `average` is None.

    >>> f1_score(["a", "a", "b", "b"], ["a", "b", "a", "b"], average="macro")
    0.5
    """
    counts = Averaged.read(y_true, y_pred, labels, pos_label, average, sample_weight)
    return counts.fscore(1, zero_division)


@checked()
def fbeta_score(
    y_true: Any,
    y_pred: Any,
    *,
    beta: float,
    labels: ArrayLike | None = None,
    pos_label: str | float | None = 1,
    average: str | None = "binary",
    sample_weight: ArrayLike | None = None,
    zero_division: str | float = "warn",
) -> Any:
    """The F-score in which recall counts `beta` times as much as precision.

    >>> fbeta_score([1, 0, 0, 0], [1, 1, 1, 1], beta=2)
    0.625
    """
    counts = Averaged.read(y_true, y_pred, labels, pos_label, average, sample_weight)
    return counts.fscore(beta, zero_division)


@checked(zero_division=ZERO_OR_ONE)
def jaccard_score(
    y_true: Any,
    y_pred: Any,
    *,
    labels: ArrayLike | None = None,
    pos_label: str | float | None = 1,
    average: str | None = "binary",
    sample_weight: ArrayLike | None = None,
    zero_division: str | float = "warn",
) -> Any:
    """The overlap of the positives and the flagged cases, over their union.

    >>> jaccard_score([1, 1, 0], [1, 0, 0])
    0.5
    """
    counts = Averaged.read(y_true, y_pred, labels, pos_label, average, sample_weight)
    return counts.score(JACCARD, zero_division)


@checked()
def precision_recall_fscore_support(
    y_true: Any,
    y_pred: Any,
    *,
    beta: float = 1.0,
    labels: ArrayLike | None = None,
    pos_label: str | float | None = 1,
    average: str | None = None,
    warn_for: Collection[str] = ("precision", "recall", "f-score"),
    sample_weight: ArrayLike | None = None,
    zero_division: str | float = "warn",
) -> tuple[Any, Any, Any, Array | None]:
    """Four arrays with an entry for each label, or with an `average` three floats and None.

    >>> precision_recall_fscore_support([1, 1, 0, 0], [1, 0, 1, 0], average="binary")
    (0.5, 0.5, 0.5, None)
    """
    counts = Averaged.read(y_true, y_pred, labels, pos_label, average, sample_weight)
    return (
        counts.score(PRECISION, zero_division, quiet="precision" not in warn_for),
        counts.score(RECALL, zero_division, quiet="recall" not in warn_for),
        counts.fscore(beta, zero_division, quiet="f-score" not in warn_for),
        counts.support if average is None else None,
    )
