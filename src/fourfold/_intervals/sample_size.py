"""About how many cases would give a good chance of settling a comparison that is still open."""

import math
from bisect import bisect_left
from dataclasses import replace
from statistics import NormalDist

import numpy as np

from fourfold._data.cases import Cases
from fourfold._data.design import SamplingDesign
from fourfold._intervals.estimate import Estimate, Settings
from fourfold._intervals.model import Model
from fourfold._intervals.paired import differences
from fourfold._metrics.statistic import Statistic
from fourfold._support.number_format import rounded_up

POWER = 0.8
"""The chance that a sample of the size that `cases_needed` gives settles the comparison."""
_MOST_CASES = 10**12
_FEWEST_GROUPS = 5


def has_too_few_groups(cases: Cases) -> bool:
    """Whether the variance between groups, and so the size that is needed, cannot be estimated."""
    if not cases.design.is_grouped:
        return False
    sizes = [cases.design.independent_size]
    if cases.classes.positive is not None and np.ptp(cases.true):
        sizes += cases.groups_by_class
    return round(min(sizes)) < _FEWEST_GROUPS


def cases_needed(
    statistic: Statistic, a: Model, b: Model, change: Estimate, bound: float, settings: Settings
) -> int | None:
    """The sample size at which the interval of b - a excludes `bound` with 80% power, or None.

    `change` is the present estimate of b - a, whose value is taken for the true difference. The
    distance to the bound must hold the interval's half-width, and 0.84 standard errors more.

    A squared half-width has two parts. The sampling variance falls in proportion to the size. An
    allowance for a small sample, such as pseudo-cases or Student's t, falls with the size squared.
    """
    design = a.evaluation.design
    is_total = not statistic.metric.is_ratio  # which grows with the cases, while its bound stays
    if design.folds or (is_total and bound):  # more cases are no remedy
        return None
    margin = abs(change.value - bound)
    half_width = _half_width_towards(bound, change)
    if not (margin > 1e-12 and margin <= half_width < math.inf):
        return None
    cases = design.weights.total_cases
    z_of_power = NormalDist().inv_cdf(POWER)
    times = math.ceil((half_width / margin * (1 + z_of_power / settings.z)) ** 2)
    if times * cases > _MOST_CASES:
        return None

    larger = None if a.refit or b.refit or is_total else design.repeated(times)
    if larger is None:
        degrees_of_freedom = max(design.independent_size - 1, 1)
        standard_error = half_width / settings.student(degrees_of_freedom)
    else:
        models = _with_design(a, larger), _with_design(b, larger)
        repeated = differences([statistic], *models, settings)[statistic].change
        narrower = _half_width_towards(bound, repeated)
        standard_error = _sampling_part(half_width, narrower, times) / settings.z
    allowance = half_width**2 - (settings.z * standard_error) ** 2

    def has_power(size: int) -> bool:
        """Whether a sample of this size has the power."""
        growth = size / cases
        error = standard_error / math.sqrt(growth)
        later_half_width = math.sqrt((settings.z * error) ** 2 + allowance / growth**2)
        return later_half_width + z_of_power * error <= margin

    sizes = range(cases + 1, times * cases + 1)
    return rounded_up(sizes.start + bisect_left(sizes, True, key=has_power))


def _half_width_towards(bound: float, change: Estimate) -> float:
    """How far an interval extends from its value, on the side of the bound."""
    if change.value > bound:
        return change.value - change.low
    return change.high - change.value


def _sampling_part(half_width: float, narrower: float, times: int) -> float:
    """What a half-width would be without its allowance for a small sample.

    `narrower` is the half-width that the same test gives when every row occurs `times` times.
    """
    if not 0 < narrower < math.inf:
        return half_width
    squared = ((narrower * times) ** 2 - half_width**2) / (times - 1)
    return min(math.sqrt(max(squared, 0)), half_width)


def _with_design(model: Model, design: SamplingDesign) -> Model:
    """A copy of a model under another sampling design, with a fixed threshold and no costs."""
    predictions = replace(model.evaluation.predictions.with_design(design), all_rows=None)
    return Model(replace(model.evaluation, predictions=predictions))
