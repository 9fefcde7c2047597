"""Counts adjusted to a target prevalence, by reweighting the two classes and keeping the total."""

from functools import cache

import numpy as np
from numpy.typing import ArrayLike

from fourfold._kernels import Array
from fourfold._metrics.confusion import SparseConfusion, ratio
from fourfold._metrics.count_arrays import CountArrays
from fourfold._metrics.entry import CountMetric
from fourfold._metrics.exact import Exact, as_typed_decimal
from fourfold._metrics.scores import ScoreCounts
from fourfold._support.wording import option
from fourfold.errors import InputError


def check_both_classes(counts: CountArrays) -> None:
    """Refuse to adjust counts to a prevalence if the positives or the negatives are absent."""
    if counts.tp + counts.fn == 0 or counts.fp + counts.tn == 0:
        raise InputError(f"{option('prevalence')} needs cases of both classes. Leave it out.")


def class_factors(
    positives: ArrayLike, negatives: ArrayLike, prevalence: float
) -> tuple[Array, Array]:
    """The factors for the positives' and the negatives' weights that give a target prevalence.

    `positives` and `negatives` are the two classes' total weights.
    """
    total = np.add(positives, negatives)
    return prevalence * ratio(total, positives), (1 - prevalence) * ratio(total, negatives)


def counts_at_prevalence(
    values: CountArrays, raw: CountArrays, prevalence: float | None
) -> CountArrays:
    """`values` reweighted by the factors that adjust the counts `raw` to a target prevalence.

    `values` are those counts, or any other sums over the same four cells, such as costs. Without a
    prevalence they are returned unchanged.
    """
    if prevalence is None:
        return values
    positives = raw.tp + raw.fn
    negatives = raw.fp + raw.tn
    if isinstance(positives, Exact):
        target = Exact.from_number(as_typed_decimal(prevalence))
        total = positives + negatives
        return values.reweighted_by_class(
            target * total / positives, (1 - target) * total / negatives
        )
    return values.reweighted_by_class(*class_factors(positives, negatives, prevalence))


def confusion_at_prevalence(
    confusion: SparseConfusion, positive_index: int | None, prevalence: float | None
) -> SparseConfusion:
    """A binary confusion matrix adjusted to a target prevalence, or unchanged if that is None."""
    if prevalence is None:
        return confusion
    is_positive = confusion.true == positive_index
    amounts = confusion.amounts.astype(np.float64)
    positive_factor, negative_factor = class_factors(
        amounts[is_positive].sum(0), amounts[~is_positive].sum(0), prevalence
    )
    amounts[is_positive] *= positive_factor
    amounts[~is_positive] *= negative_factor
    return confusion.with_amounts(amounts)


def scores_at_prevalence(counts: ScoreCounts, prevalence: float | None) -> ScoreCounts:
    """The counts at each score adjusted to a target prevalence, or unchanged if that is None."""
    if prevalence is None:
        return counts
    positive_factor, negative_factor = class_factors(
        counts.positives.sum(0), counts.negatives.sum(0), prevalence
    )
    return ScoreCounts(
        counts.scores, counts.positives * positive_factor, counts.negatives * negative_factor
    )


@cache
def depends_on_prevalence(metric: CountMetric) -> bool:
    """Whether a metric changes with the prevalence when sensitivity and specificity stay fixed."""
    counts = CountArrays(tp=7, fp=5, fn=2, tn=11)  # arbitrary, with no symmetry
    with_more_positives = counts.reweighted_by_class(3, 1)
    return metric.value(counts) != metric.value(with_more_positives)
