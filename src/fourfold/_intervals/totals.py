"""The interval of a total cost, most of which may come from a few costly cases."""

import numpy as np

from fourfold._data.cases import Cases
from fourfold._intervals.estimate import Estimate, Settings, bounded
from fourfold._intervals.influence import Influence
from fourfold._kernels import Array


def of_total(
    value: float, case_costs: Array, cases: Cases, within: tuple[float, float], settings: Settings
) -> Estimate:
    """The gamma interval of a total cost.

    `case_costs` has the cost of one case in each row, and `within` is the range of such a cost.
    The far end allows for half a case more at the extreme cost, which may not have been seen.
    Fay and Feuer (1997), "Confidence intervals for directly standardized rates: a method based on
    the gamma distribution", Statistics in Medicine.
    """
    from scipy.special import gammaincinv

    lowest_cost, highest_cost = within
    total_weight = cases.design.weights.total
    mean_cost = value / total_weight
    span = (highest_cost - lowest_cost) or 1
    influence = Influence.from_cases((case_costs - mean_cost) / span, cases)
    variance = (influence.half_width(settings) / settings.z) ** 2
    one_case = 1 / influence.design.independent_size

    def gamma_quantile(level: float, gamma_mean: float, gamma_variance: float) -> float:
        """A quantile of the gamma distribution with this mean and variance."""
        shape = gamma_mean**2 / gamma_variance
        return float(gammaincinv(shape, level)) * gamma_variance / gamma_mean

    def upper_end(mean: float) -> float:
        """The upper end for a mean cost on a scale from 0 to 1."""
        return gamma_quantile(1 - settings.tail, mean + one_case / 2, variance + one_case**2 / 2)

    def lower_end(mean: float) -> float:
        """The lower end for a mean cost on a scale from 0 to 1."""
        if mean > 0 and variance > 0:
            return gamma_quantile(settings.tail, mean, variance)
        return 1 - upper_end(1 - mean)

    scaled_mean = (mean_cost - lowest_cost) / span
    # The gamma is skewed away from 0, so its 0 is put at the nearer end of the range.
    if scaled_mean <= 0.5:
        ends = lower_end(scaled_mean), upper_end(scaled_mean)
    else:
        ends = 1 - upper_end(1 - scaled_mean), 1 - lower_end(1 - scaled_mean)
    totals = total_weight * (lowest_cost + span * np.array(ends))
    method = "group-gamma" if cases.design.is_grouped else "gamma"
    return bounded(value, totals, (total_weight * lowest_cost, total_weight * highest_cost), method)
