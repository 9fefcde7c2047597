"""The interval of a total cost, which a few costly cases may make up most of."""

import numpy as np

from fourfold._data.cases import Cases
from fourfold._intervals.delta import Influence
from fourfold._intervals.estimate import Estimate, Settings, bounded
from fourfold._kernels import Array


def of_total(
    value: float, each: Array, cases: Cases, within: tuple[float, float], settings: Settings
) -> Estimate:
    """A gamma interval, after Fay and Feuer, from each row's cost and the range of one case's.

    The far end allows for half a case more of the extreme cost, which may not have been seen.
    """
    from scipy.special import gammaincinv

    weight = cases.design.weights.total
    mean = value / weight
    unit = (within[1] - within[0]) or 1
    influence = Influence.from_cases((each - mean) / unit, cases)
    variance, step = (influence.half_width(settings) / settings.z) ** 2, 1 / influence.size

    def highest(share: float) -> float:
        middle, spread = share + step / 2, variance + step**2 / 2
        return float(gammaincinv(middle**2 / spread, 1 - settings.tail)) * spread / middle

    def lowest(share: float) -> float:
        if not (share > 0 and variance > 0):
            return 1 - highest(1 - share)
        return float(gammaincinv(share**2 / variance, settings.tail)) * variance / share

    share = (mean - within[0]) / unit
    # The gamma leans away from 0, so it is laid against the nearer end of the range.
    ends = (
        (lowest(share), highest(share))
        if share <= 0.5
        else (1 - highest(1 - share), 1 - lowest(1 - share))
    )
    totals = weight * (within[0] + unit * np.array(ends))
    method = "group-gamma" if cases.design.is_grouped else "gamma"
    return bounded(value, totals, (weight * within[0], weight * within[1]), method)
