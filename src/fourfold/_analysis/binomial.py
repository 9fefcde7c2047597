"""Intervals that follow from proportions. They take arrays, and cases may be effective ones."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from fourfold._analysis.estimate import Settings
from fourfold._kernels import Array
from fourfold._metrics.entry import CountMetric
from fourfold._metrics.names import find_counted
from fourfold._metrics.outcomes import Outcomes


def proportion(share: Any, cases: Any, settings: Settings) -> tuple[Array, Array]:
    """Wilson's score interval, or Clopper and Pearson's if the method is "exact"."""
    share, cases = np.asarray(share, np.float64), np.asarray(cases, np.float64)
    with np.errstate(all="ignore"):
        if settings.method == "exact":
            from scipy.special import betaincinv

            hits, misses = share * cases, (1 - share) * cases
            low = betaincinv(hits, misses + 1, settings.tail)
            high = betaincinv(hits + 1, misses, 1 - settings.tail)
        else:
            pull = settings.z**2 / cases
            spread = np.sqrt(pull * (share * (1 - share) + pull / 4))
            low, high = ((share + pull / 2 + side * spread) / (1 + pull) for side in (-1, 1))
    return np.where(share == 0, 0.0, low), np.where(share == 1, 1.0, high)


def likelihood_ratio(c: Outcomes, settings: Settings, *, flagged: bool) -> Array:
    """The log method (Simel, Samsa and Matchar). With an empty cell, each gets half a case."""
    if min(c.tp, c.fp, c.fn, c.tn) < 0.5:  # weights can leave a cell all but empty
        c = c.map(lambda cell: cell + 0.5)
    positives, negatives = c.tp + c.fn, c.fp + c.tn
    top, bottom = (c.tp, c.fp) if flagged else (c.fn, c.tn)
    error = np.sqrt(max(1 / top - 1 / positives + 1 / bottom - 1 / negatives, 0))
    ratio = (top / positives) / (bottom / negatives)
    return np.asarray(ratio * np.exp(np.array([-1, 1]) * settings.z * error))


def predictive_value(c: Outcomes, prevalence: float, settings: Settings, *, flagged: bool) -> Array:
    """Mercaldo's logit interval at a set prevalence: Bayes' rule on the likelihood ratio's ends."""
    odds = prevalence / (1 - prevalence) * likelihood_ratio(c, settings, flagged=flagged)
    return np.asarray(odds / (1 + odds) if flagged else 1 / (1 + odds[::-1]))


def on_logit_scale(share: float, reach: float) -> tuple[float, float]:
    """`share` plus and minus `reach`, taken in log odds so that it leans away from 0 and 1."""
    factor = math.exp(-reach / (share * (1 - share)))
    return share * factor / (share * factor + (1 - share)), share / (share + (1 - share) * factor)


def name(settings: Settings) -> str:
    """The method that a proportion gets."""
    return "exact" if settings.method == "exact" else "wilson"


def of_each(
    metric: CountMetric,
    counts: Outcomes,
    cases_behind: Callable[[CountMetric], Array],
    settings: Settings,
) -> tuple[Array, Array, str]:
    """The ends for many classes at once. F1 rises with Jaccard, which is a proportion."""
    share = find_counted("jaccard") if metric.name == "f1" else metric
    low, high = proportion(share.values(counts), cases_behind(share), settings)
    if share is metric:
        return low, high, name(settings)
    return 2 * low / (1 + low), 2 * high / (1 + high), f"{name(settings)}-jaccard"
