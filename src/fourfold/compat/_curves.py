"""Curves of a binary problem over all thresholds."""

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
from fourfold.compat._inputs import Target, read_scores, read_target, read_weights
from fourfold.compat._options import DENSE, checked
from fourfold.errors import InputError


class _SignedScoreCounts(ScoreCounts):
    """Counts with negative weights, which the running sums of `ScoreCounts` do not allow."""

    @cached_property
    def cumulative(self) -> CountArrays:
        """The four counts at each threshold index. Index i flags the first i scores."""
        tp, fp = np.append(0, self.positives.cumsum()), np.append(0, self.negatives.cumsum())
        return CountArrays(tp=tp, fp=fp, fn=tp[-1] - tp, tn=fp[-1] - fp)


@checked(y_true=DENSE)
def roc_curve(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    pos_label: str | float | None = None,
    sample_weight: ArrayLike | None = None,
    drop_intermediate: bool = True,
) -> tuple[Array, Array, Array]:
    """False alarm rates, recalls and their thresholds, from an infinite threshold downward.

    >>> [part.tolist() for part in roc_curve([1, 0, 1], [0.9, 0.8, 0.7])]
    [[0.0, 0.0, 1.0, 1.0], [0.0, 0.5, 0.5, 1.0], [inf, 0.9, 0.8, 0.7]]
    """
    counts = _read_counts(y_true, y_score, pos_label, sample_weight)
    fpr, tpr = roc_points(counts)
    thresholds = np.concatenate([[np.inf], counts.scores], dtype=np.float64)
    if not drop_intermediate:
        return fpr, tpr, thresholds
    # A point goes when the step that leaves it repeats the step that reached it.
    kept = np.ones(len(thresholds), bool)
    kept[2:-1] = ((np.diff(counts.positives) != 0) | (np.diff(counts.negatives) != 0))[1:]
    return fpr[kept], tpr[kept], thresholds[kept]


@checked(y_true=DENSE)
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
    counts = _read_counts(y_true, y_score, pos_label, sample_weight)
    tp, fp, thresholds = counts.cumulative.tp[1:], counts.cumulative.fp[1:], counts.scores
    if drop_intermediate:
        # A point goes when recall moves neither on reaching it nor on leaving it.
        moves = counts.positives != 0
        kept = np.ones(len(tp), bool)
        kept[1:-1] = moves[1:-1] | moves[2:]
        tp, fp, thresholds = tp[kept], fp[kept], thresholds[kept]
    precision = np.nan_to_num(ratio(tp, tp + fp), copy=False)
    if not tp[-1]:
        warn("y_true has no positives, so recall counts as 1 at every threshold.")
    recall = tp / tp[-1] if tp[-1] else np.ones(len(tp))
    return np.append(precision[::-1], 1), np.append(recall[::-1], 0), thresholds[::-1]


def count_scores(is_positive: Array, scores: Array, weights: Array | None) -> ScoreCounts:
    """Each class's weight at each distinct score, highest first. Rows of weight 0 are left out."""
    if weights is None:
        distinct, *places = merge_distinct(*sort_by_class(scores, is_positive))
        positives, negatives = (np.bincount(side, minlength=len(distinct)) for side in places)
    else:
        if not weights.all():
            is_positive, scores, weights = (a[weights != 0] for a in (is_positive, scores, weights))
        order = np.argsort(scores)
        scores, weights = scores[order], weights[order].astype(np.float64, copy=False)
        of_positives = weights * is_positive[order]
        starts = run_starts(scores)
        distinct = scores[starts]
        positives, negatives = sum_runs(starts, len(order), [of_positives, weights - of_positives])
    kind = ScoreCounts if weights is None or weights.min() >= 0 else _SignedScoreCounts
    return kind(distinct[::-1], positives[::-1], negatives[::-1])


def roc_points(counts: ScoreCounts) -> tuple[Array, Array]:
    """The false alarm rate and the recall at each threshold, or NaN with a warning."""

    def rate(flagged: Array, side: str, title: str) -> Array:
        if flagged[-1] > 0:
            return np.asarray(flagged / flagged[-1])
        warn_undefined(f"y_true has no {side}, so the {title} is undefined and given as NaN.")
        return np.full(len(flagged), np.nan)

    c = counts.cumulative
    return rate(c.fp, "negatives", "false alarm rate"), rate(c.tp, "positives", "recall")


def _read_counts(y_true: Any, y_score: Any, pos_label: Any, sample_weight: Any) -> ScoreCounts:
    truth = read_target(y_true, "y_true")
    if not isinstance(truth, Target):
        raise InputError("A curve has no multilabel form. Give one label's column at a time.")
    scores = read_scores(y_score, "y_score", truth.shape[0])
    check_one_score(scores)
    weights = read_weights(sample_weight, len(scores))
    if pos_label is None and not one_is_positive(truth.classes):
        raise unnamed_positive_error(truth.classes)
    return count_scores(truth.equals(1 if pos_label is None else pos_label), scores, weights)
