"""The uncertainty of ROC AUC, from where each case ranks among the other class."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from fourfold._analysis.estimate import Estimate, Settings, bounded
from fourfold._columns.mass import Mass, effective_size
from fourfold._kernels import Array
from fourfold._metrics.ranking import Steps
from fourfold._tables.sweep import Sweep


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
    sizes = [effective_size(tally.mass) for tally in sweep._tallies]
    if variance == 0 or min(sizes) < 2:
        return newcombe(auc, sizes[0], sizes[1], settings)
    reach = settings.z * math.sqrt(variance)
    return bounded(auc, (auc - reach, auc + reach), (0, 1), "delong")


def newcombe(auc: float, positives: float, negatives: float, settings: Settings) -> Estimate:
    """A score interval: the areas from which the one seen is no surprise (Newcombe 2006)."""
    others = (positives + negatives) / 2 - 1

    def is_plausible(area: float) -> bool:
        shape = 1 + others * ((1 - area) / (2 - area) + area / (1 + area))
        return (auc - area) ** 2 <= settings.z**2 * area * (
            1 - area
        ) * shape / positives / negatives

    def end_towards(outside: float) -> float:
        inside = auc
        for _ in range(60):
            middle = (inside + outside) / 2
            inside, outside = (middle, outside) if is_plausible(middle) else (inside, middle)
        return inside

    return bounded(auc, (end_towards(0), end_towards(1)), (0, 1), "newcombe")
