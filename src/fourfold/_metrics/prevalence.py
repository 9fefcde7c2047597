"""Counts as they would be at another prevalence: as many cases, with the classes reweighted."""

from functools import cache

import numpy as np
from numpy.typing import ArrayLike

from fourfold._kernels import Array
from fourfold._metrics.confusion import SparseConfusion, ratio
from fourfold._metrics.count_arrays import CountArrays
from fourfold._metrics.entry import CountMetric
from fourfold._metrics.exact import Exact, as_typed
from fourfold._metrics.scores import ScoreCounts
from fourfold._support.wording import option
from fourfold.errors import InputError


def check_both_classes(counts: CountArrays) -> None:
    """Refuse to reweight a class that has no cases."""
    if not (counts.tp + counts.fn and counts.fp + counts.tn):
        raise InputError(f"{option('prevalence')} needs cases of both classes. Leave it out.")


def class_factors(positives: ArrayLike, negatives: ArrayLike, share: float) -> tuple[Array, Array]:
    """What the positives' and the negatives' weights are multiplied by to reach a prevalence."""
    total = np.add(positives, negatives)
    return share * ratio(total, positives), (1 - share) * ratio(total, negatives)


def counts_at_prevalence(
    values: CountArrays, raw: CountArrays, prevalence: float | None
) -> CountArrays:
    """Counts, or sums over the same cases, reweighted by what the raw counts need."""
    if prevalence is None:
        return values
    positives, negatives = raw.tp + raw.fn, raw.fp + raw.tn
    if isinstance(positives, Exact):
        share, total = Exact.of(as_typed(prevalence)), positives + negatives
        up, down = share * total / positives, (1 - share) * total / negatives
        return values.by_class_times(up, down)
    return values.by_class_times(*class_factors(positives, negatives, prevalence))


def confusion_at_prevalence(
    confusion: SparseConfusion, positive_row: int | None, prevalence: float | None
) -> SparseConfusion:
    """A binary matrix at a prevalence."""
    if prevalence is None:
        return confusion
    is_positive, amounts = confusion.true == positive_row, confusion.amounts.astype(np.float64)
    up, down = class_factors(amounts[is_positive].sum(0), amounts[~is_positive].sum(0), prevalence)
    amounts[is_positive] *= up
    amounts[~is_positive] *= down
    return confusion.with_amounts(amounts)


def scores_at_prevalence(counts: ScoreCounts, prevalence: float | None) -> ScoreCounts:
    """The counts at each score, at a prevalence."""
    if prevalence is None:
        return counts
    up, down = class_factors(counts.positives.sum(0), counts.negatives.sum(0), prevalence)
    return ScoreCounts(counts.scores, counts.positives * up, counts.negatives * down)


@cache
def depends_on_prevalence(metric: CountMetric) -> bool:
    """Whether having more positives of the same kind changes a metric."""
    few, many = (CountArrays(tp=7 * k, fp=5, fn=2 * k, tn=11) for k in (1, 3))
    return metric.value(few) != metric.value(many)
