"""The uncertainty of ROC AUC, from where each case ranks among the other class."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from fourfold._analysis.binomial import on_logit_scale
from fourfold._analysis.cases import Cases
from fourfold._analysis.estimate import Estimate, Settings, bounded
from fourfold._columns.mass import Mass, effective_size
from fourfold._kernels import Array
from fourfold._metrics.ranking import Steps
from fourfold._tables.sweep import Sweep

_FEW_CASES, _LOPSIDED = 20, 5


@dataclass(frozen=True)
class Placements:
    """At each distinct score, the share of the other class that a case ranks right against."""

    of_positives: Array
    of_negatives: Array

    @classmethod
    def of(cls, steps: Steps) -> Self:
        """The placements in a sweep that has both classes."""
        c = steps.outcomes
        return cls(
            (c.tn[1:] / 2 + c.tn[:-1] / 2) / c.tn[0], (c.tp[1:] / 2 + c.tp[:-1] / 2) / c.fn[0]
        )


def class_sizes(sweep: Sweep, cases: Cases | None = None) -> list[float]:
    """How many independent cases the positives and the negatives are worth."""
    sizes = [effective_size(tally.mass) for tally in sweep._tallies]
    if cases is None or cases.group is None:
        return sizes
    groups = (len(np.unique(cases.group[cases.is_positive == side])) for side in (True, False))
    return [min(pair) for pair in zip(sizes, groups, strict=True)]


def is_rare(size: float, others: float) -> bool:
    """Whether a class is too small to show its own spread, on which an area's then depends."""
    return size < min(_FEW_CASES, others / _LOPSIDED)


def variance_of_mean(values: Array, mass: Mass) -> float:
    """The sample variance over the number of cases, or its like for weighted ones."""
    cases = effective_size(mass)
    if cases <= 1 + 1e-9 or values.min() == values.max():
        return 0
    deviations = values - (mass.amounts / mass.total) @ values
    return float(np.square(mass.norms / mass.total * deviations).sum()) * cases / (cases - 1)


def auc_estimate(sweep: Sweep, auc: float, settings: Settings) -> Estimate:
    """DeLong's interval as pROC gives it, or Newcombe's where that has no width."""
    if math.isnan(auc):
        return Estimate(auc, auc, auc, "delong")
    placements = vars(Placements.of(sweep._steps)).values()
    variance = sum(
        variance_of_mean(placed[places], tally.mass)
        for placed, places, tally in zip(placements, sweep._places, sweep._tallies, strict=True)
    )
    sizes = class_sizes(sweep)
    has_no_spread = variance == 0 or min(sizes) < 2 or auc in (0, 1)
    if has_no_spread or settings.method == "newcombe":
        return newcombe(auc, sizes[0], sizes[1], settings)
    reach = settings.z * math.sqrt(variance)
    # Uneven weights, which pROC does not take, skew the area more than a symmetric interval allows.
    is_skewed = any(
        size < tally.mass.total_cases * (1 - 1e-9)
        for size, tally in zip(sizes, sweep._tallies, strict=True)
    )
    if is_skewed and settings.method != "delong":
        return bounded(auc, on_logit_scale(auc, reach), (0, 1), "delong-logit")
    return bounded(auc, (auc - reach, auc + reach), (0, 1), "delong")


def newcombe(auc: float, positives: float, negatives: float, settings: Settings) -> Estimate:
    """Newcombe's score interval: the areas from which the one seen is no surprise."""
    others = (positives + negatives) / 2 - 1

    def is_plausible(area: float) -> bool:
        shape = 1 + others * ((1 - area) / (2 - area) + area / (1 + area))
        variance = area * (1 - area) * shape / positives / negatives
        return (auc - area) ** 2 <= settings.z**2 * variance

    def end_towards(outside: float) -> float:
        inside = auc
        for _ in range(60):
            middle = (inside + outside) / 2
            inside, outside = (middle, outside) if is_plausible(middle) else (inside, middle)
        return inside

    return bounded(auc, (end_towards(0), end_towards(1)), (0, 1), "newcombe")
