"""Precision, recall and their relatives, for one label, each label or an average."""

from collections.abc import Collection
from typing import Any

from numpy.typing import ArrayLike

from fourfold._kernels import Array
from fourfold.compat._averaging import JACCARD, PRECISION, RECALL, CountsToAverage
from fourfold.compat._options import ZERO_OR_ONE, validate_arguments


@validate_arguments()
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
    """Precision, tp / (tp + fp): a float, or an array by label if `average` is None.

    >>> precision_score([1, 0, 0], [1, 1, 0])
    0.5
    """
    counts = CountsToAverage.from_arguments(
        y_true, y_pred, labels, pos_label, average, sample_weight
    )
    return counts.score(PRECISION, zero_division)


@validate_arguments()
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
    """Recall, tp / (tp + fn): a float, or an array by label if `average` is None.

    >>> recall_score([1, 1, 0], [1, 0, 0], average=None).tolist()
    [1.0, 0.5]
    """
    counts = CountsToAverage.from_arguments(
        y_true, y_pred, labels, pos_label, average, sample_weight
    )
    return counts.score(RECALL, zero_division)


@validate_arguments()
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
    counts = CountsToAverage.from_arguments(
        y_true, y_pred, labels, pos_label, average, sample_weight
    )
    return counts.fscore(1, zero_division)


@validate_arguments()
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
    counts = CountsToAverage.from_arguments(
        y_true, y_pred, labels, pos_label, average, sample_weight
    )
    return counts.fscore(beta, zero_division)


@validate_arguments(zero_division=ZERO_OR_ONE)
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
    """The Jaccard index, tp / (tp + fp + fn), also called intersection over union.

    >>> jaccard_score([1, 1, 0], [1, 0, 0])
    0.5
    """
    counts = CountsToAverage.from_arguments(
        y_true, y_pred, labels, pos_label, average, sample_weight
    )
    return counts.score(JACCARD, zero_division)


@validate_arguments()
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
    """Precision, recall, F-beta and support, each as an array with an entry for each label.

    With an `average`, the first three are floats and the support is None.

    >>> precision_recall_fscore_support([1, 1, 0, 0], [1, 0, 1, 0], average="binary")
    (0.5, 0.5, 0.5, None)
    """
    counts = CountsToAverage.from_arguments(
        y_true, y_pred, labels, pos_label, average, sample_weight
    )
    return (
        counts.score(PRECISION, zero_division, quiet="precision" not in warn_for),
        counts.score(RECALL, zero_division, quiet="recall" not in warn_for),
        counts.fscore(beta, zero_division, quiet="f-score" not in warn_for),
        counts.support if average is None else None,
    )
