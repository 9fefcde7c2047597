"""About how many cases would settle a comparison that these cases leave open."""

import math
from dataclasses import replace

from fourfold._data.design import SamplingDesign
from fourfold._intervals.estimate import Estimate, Settings
from fourfold._intervals.model import Model
from fourfold._intervals.paired import differences
from fourfold._metrics.statistic import Statistic
from fourfold._support.number_format import rounded_up

_MOST_CASES = 1e12


def cases_needed(
    statistic: Statistic, a: Model, b: Model, change: Estimate, bound: float, settings: Settings
) -> int | None:
    """The sample size at which the interval of b - a would just exclude `bound`, or None.

    `change` is the present estimate of b - a, whose value is assumed to stay. An interval narrows
    with the root of the size, or faster where it rests on a few cases. The same test on repeated
    rows shows how fast.
    """

    def width_towards_bound(estimate: Estimate) -> float:
        """How far an interval extends from the present value, on the side of the bound."""
        if change.value > bound:
            return change.value - estimate.low
        return estimate.high - change.value

    design = a.evaluation.design
    is_total = not statistic.metric.is_ratio  # which grows with the cases, while its bound stays
    if design.folds or (is_total and bound):  # more cases are no remedy
        return None
    margin = abs(change.value - bound)
    width = width_towards_bound(change)
    if not (margin > 1e-12 and margin <= width < math.inf):
        return None
    cases = design.weights.total_cases
    times = math.ceil((width / margin) ** 2) + 1
    if times * cases > _MOST_CASES:
        return None
    exponent = 0.5  # the width falls as the size to this power
    larger = None if a.refit or b.refit or is_total else design.repeated(times)
    if larger is not None:
        repeated = differences(
            [statistic], _with_design(a, larger), _with_design(b, larger), settings
        )
        narrower = width_towards_bound(repeated[statistic].change)
        if 0 < narrower < math.inf:
            exponent = min(max(math.log(width / narrower, times), 0.5), 1)
    return rounded_up(max(cases * (width / margin) ** (1 / exponent), cases + 1))


def _with_design(model: Model, design: SamplingDesign) -> Model:
    """A copy of a model under another sampling design, with a fixed threshold and no costs."""
    predictions = model.evaluation.predictions.with_design(design)
    return Model(replace(model.evaluation, predictions=predictions))
