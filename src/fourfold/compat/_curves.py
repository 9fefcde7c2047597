"""The ROC and precision-recall curves of a binary problem."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fourfold._kernels import Array
from fourfold._kernels.scores import merge_distinct, sort_by_class
from fourfold._kernels.sums import run_starts, sum_runs
from fourfold._metrics.confusion import ratio
from fourfold._metrics.count_arrays import CountArrays
from fourfold._metrics.scores import ScoreCounts
from fourfold.compat._alerts import warn, warn_undefined
from fourfold.compat._classes import check_one_score, one_is_positive, unnamed_positive_error
from fourfold.compat._inputs import ClassColumn, read_scores, read_target, read_weights
from fourfold.compat._options import DENSE, validate_arguments
from fourfold.errors import InputError


class _SignedScoreCounts(ScoreCounts):
    """Counts with negative weights, which the running sums of `ScoreCounts` do not allow."""

    @cached_property
    def cumulative(self) -> CountArrays:
        """The four counts at each threshold index. Index i flags the first i scores."""
        tp = np.append(0, self.positives.cumsum())
        fp = np.append(0, self.negatives.cumsum())
        return CountArrays(tp=tp, fp=fp, fn=tp[-1] - tp, tn=fp[-1] - fp)


@validate_arguments(y_true=DENSE)
def roc_curve(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    pos_label: str | float | None = None,
    sample_weight: ArrayLike | None = None,
    drop_intermediate: bool = True,
) -> tuple[Array, Array, Array]:
    """False positive rates, recalls and their thresholds, from an infinite threshold downward.

    >>> [part.tolist() for part in roc_curve([1, 0, 1], [0.9, 0.8, 0.7])]
    [[0.0, 0.0, 1.0, 1.0], [0.0, 0.5, 0.5, 1.0], [inf, 0.9, 0.8, 0.7]]
    """
    counts = _read_score_counts(y_true, y_score, pos_label, sample_weight)
    fpr, tpr = roc_points(counts)
    thresholds = np.concatenate([[np.inf], counts.scores], dtype=np.float64)
    if not drop_intermediate:
        return fpr, tpr, thresholds
    # A point is dropped when the step after it is the same as the step before it.
    kept = np.ones(len(thresholds), bool)
    kept[2:-1] = ((np.diff(counts.positives) != 0) | (np.diff(counts.negatives) != 0))[1:]
    return fpr[kept], tpr[kept], thresholds[kept]


@validate_arguments(y_true=DENSE)
def precision_recall_curve(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    pos_label: str | float | None = None,
    sample_weight: ArrayLike | None = None,
    drop_intermediate: bool = False,
) -> tuple[Array, Array, Array]:
    """Precisions, recalls and ascending thresholds. The last point, (1, 0), has no threshold.

    >>> [part.tolist() for part in precision_recall_curve([0, 1], [0.2, 0.9])]
    [[0.5, 1.0, 1.0], [1.0, 1.0, 0.0], [0.2, 0.9]]
    """
    counts = _read_score_counts(y_true, y_score, pos_label, sample_weight)
    tp = counts.cumulative.tp[1:]
    fp = counts.cumulative.fp[1:]
    thresholds = counts.scores
    if drop_intermediate:
        # A point is dropped when recall is the same before it, at it and after it.
        recall_changes = counts.positives != 0
        kept = np.ones(len(tp), bool)
        kept[1:-1] = recall_changes[1:-1] | recall_changes[2:]
        tp = tp[kept]
        fp = fp[kept]
        thresholds = thresholds[kept]
    precision = np.nan_to_num(ratio(tp, tp + fp), copy=False)
    if tp[-1]:
        recall = tp / tp[-1]
    else:
        warn("y_true has no positives, so recall counts as 1 at every threshold.")
        recall = np.ones(len(tp))
    return np.append(precision[::-1], 1), np.append(recall[::-1], 0), thresholds[::-1]


def count_scores(is_positive: Array, scores: Array, weights: Array | None) -> ScoreCounts:
    """Each class's weight at each distinct score, highest first. Rows of weight 0 are left out."""
    if weights is None:
        distinct, positive_positions, negative_positions = merge_distinct(
            *sort_by_class(scores, is_positive)
        )
        positives = np.bincount(positive_positions, minlength=len(distinct))
        negatives = np.bincount(negative_positions, minlength=len(distinct))
    else:
        if not weights.all():
            has_weight = weights != 0
            is_positive = is_positive[has_weight]
            scores = scores[has_weight]
            weights = weights[has_weight]
        order = np.argsort(scores)
        scores = scores[order]
        weights = weights[order].astype(np.float64, copy=False)
        positive_weights = weights * is_positive[order]
        negative_weights = weights - positive_weights
        starts = run_starts(scores)
        distinct = scores[starts]
        positives, negatives = sum_runs(starts, len(order), [positive_weights, negative_weights])
    has_negative_weights = weights is not None and weights.min() < 0
    counts_type = _SignedScoreCounts if has_negative_weights else ScoreCounts
    return counts_type(distinct[::-1], positives[::-1], negatives[::-1])


def roc_points(counts: ScoreCounts) -> tuple[Array, Array]:
    """The false positive rate and the recall at each threshold, or NaN with a warning."""
    fpr = _proportion_flagged(counts.cumulative.fp, "negatives", "false alarm rate")
    tpr = _proportion_flagged(counts.cumulative.tp, "positives", "recall")
    return fpr, tpr


def _proportion_flagged(flagged: Array, class_name: str, rate_name: str) -> Array:
    """A class's cumulative counts as proportions of its total, or NaN if it has no cases.

    The two names are for the warning in that event.
    """
    if flagged[-1] > 0:
        return np.asarray(flagged / flagged[-1])
    warn_undefined(f"y_true has no {class_name}, so the {rate_name} is undefined and given as NaN.")
    return np.full(len(flagged), np.nan)


def _read_score_counts(
    y_true: Any, y_score: Any, pos_label: Any, sample_weight: Any
) -> ScoreCounts:
    """Read and check a curve's arguments, and count each class at each distinct score."""
    truth = read_target(y_true, "y_true")
    if not isinstance(truth, ClassColumn):
        raise InputError("A curve has no multilabel form. Give one label's column at a time.")
    scores = read_scores(y_score, "y_score", truth.shape[0])
    check_one_score(scores)
    weights = read_weights(sample_weight, len(scores))
    if pos_label is None and not one_is_positive(truth.classes):
        raise unnamed_positive_error(truth.classes)
    return count_scores(truth.equals(1 if pos_label is None else pos_label), scores, weights)
