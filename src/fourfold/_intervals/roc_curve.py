"""The interval of the recall at a false positive rate, from the order statistics of the scores.

The threshold that has some false positive rate lies between two of the negatives' scores. Their
ranks come from the normal approximation to the binomial distribution, with half a case more on the
lenient side. That doubt and the recall's own at a fixed threshold are combined by MOVER: Zou and
Donner (2008), "Construction of confidence limits about effect measures: a general approach".
"""

from collections.abc import Sequence
from functools import partial

import numpy as np

from fourfold._intervals.estimate import Settings
from fourfold._intervals.proportions import binomial_ends
from fourfold._kernels import Array
from fourfold._metrics.confusion import ratio
from fourfold._metrics.scores import ScoreCounts


def recall_at(counts: ScoreCounts, rates: Array, *, is_interpolated: bool) -> Array:
    """The observed recall at each of some false positive rates. A rate below 0 counts as 0.

    The curve runs straight across tied scores if it `is_interpolated`. Otherwise only whole ties
    are flagged.
    """
    cumulative = counts.cumulative
    false_positives = rates.clip(0) * (1 + 1e-12) * cumulative.fp[-1]
    within = cumulative.fp.searchsorted(false_positives, "right") - 1
    true_positives = cumulative.tp[within].astype(np.float64)
    if is_interpolated:
        beyond = np.minimum(within + 1, len(cumulative.fp) - 1)
        share_of_tie = ratio(
            false_positives - cumulative.fp[within], cumulative.fp[beyond] - cumulative.fp[within]
        )
        true_positives += np.nan_to_num(share_of_tie) * (cumulative.tp[beyond] - true_positives)
    return ratio(true_positives, cumulative.tp[-1])


def recall_ends(
    counts: ScoreCounts,
    rates: Array,
    sizes: Sequence[float | Array],
    settings: Settings,
    *,
    is_interpolated: bool,
) -> tuple[Array, Array]:
    """The lower and the upper ends of the recall at each of some false positive rates.

    `sizes` are the effective numbers of positives and of negatives, which may differ by rate.
    """
    positives, negatives = sizes
    observed_at = partial(recall_at, counts, is_interpolated=is_interpolated)
    half_widths = settings.z * np.sqrt(rates * (1 - rates) / negatives)
    recalls = observed_at(rates)
    at_strictest = observed_at(rates - half_widths)
    # Half a case makes up for the steps of the observed curve, which lie below a smooth one.
    at_most_lenient = observed_at(rates + half_widths + 0.5 / negatives)
    # Below this rate, even the highest negative may lie on the lenient side of the threshold.
    lowest_bounded_rate = settings.z**2 / (negatives + settings.z**2)
    beyond = _recall_beyond(at_strictest, positives, rates / lowest_bounded_rate)
    at_strictest = np.where(rates < lowest_bounded_rate, beyond, at_strictest)
    fixed_low, fixed_high = binomial_ends(recalls, positives, settings)
    low = recalls - np.hypot(recalls - at_strictest, recalls - fixed_low)
    high = recalls + np.hypot(at_most_lenient - recalls, fixed_high - recalls)
    return low.clip(0), high.clip(0, 1)


def _recall_beyond(recall: Array, positives: float | Array, relative_rates: Array) -> Array:
    """A cautious recall at thresholds beyond the highest negative, which has this `recall`.

    No sample shows that part of a curve. The odds of the recall are taken to fall in proportion to
    the false positive rate, as for logistic scores. Normal ones of equal spread fall more slowly.
    """
    recall = np.minimum(recall, positives / (positives + 1))  # a recall of 1 has no odds
    return np.asarray(recall * relative_rates / (recall * relative_rates + 1 - recall))
