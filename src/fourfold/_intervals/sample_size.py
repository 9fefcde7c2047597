"""About how many cases would settle a difference that these leave open."""

import math
from dataclasses import replace

from fourfold._intervals.estimate import Estimate, Settings
from fourfold._intervals.model import Model
from fourfold._intervals.paired import differences
from fourfold._metrics.statistic import Statistic
from fourfold._support.number_format import rounded_up

_MOST_CASES = 1e12


def cases_needed(
    statistic: Statistic, a: Model, b: Model, change: Estimate, bound: float, settings: Settings
) -> int | None:
    """The size at which the interval of b - a would just leave out a bound, if the value stayed.

    An interval narrows with the root of the size, or faster where it rests on a few cases. The same
    test on the rows repeated shows how fast.
    """
    margin, weights = abs(change.value - bound), a.evaluation.design.weights

    def reach(found: Estimate) -> float:
        return change.value - found.low if change.value > bound else found.high - change.value

    is_total = not statistic.metric.is_ratio  # which grows with the cases, while its bound stays
    if a.evaluation.design.folds or (is_total and bound):  # more cases are no remedy
        return None
    if not (margin > 1e-12 and margin <= reach(change) < math.inf):
        return None
    times, power = math.ceil((reach(change) / margin) ** 2) + 1, 0.5
    if times * weights.total_cases > _MOST_CASES:
        return None
    is_fixed = not (a.refit or b.refit or is_total)
    if is_fixed and a.evaluation.design.group is None:
        more = differences([statistic], _repeated(a, times), _repeated(b, times), settings)
        if 0 < (narrower := reach(more[statistic].change)) < math.inf:
            power = min(max(math.log(reach(change) / narrower, times), 0.5), 1)
    needed = max(
        weights.total_cases * (reach(change) / margin) ** (1 / power), weights.total_cases + 1
    )
    return rounded_up(needed)


def _repeated(model: Model, times: int) -> Model:
    given = model.evaluation
    design = replace(given.design, weights=given.design.weights.repeated(times))
    return Model(replace(given, predictions=given.predictions.with_design(design)))
