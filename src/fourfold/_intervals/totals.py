"""The intervals of a total cost and of a difference in it. A few costly cases may decide either.

Such a total is a sum of rare amounts, so its variance grows with its mean, as that of a Poisson
count does. Each end is that of a score interval, which takes the variance at the end itself. With
equal costs, the ends are close to the mid-P limits of a Poisson count.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from itertools import compress
from typing import Self

import numpy as np

from fourfold._columns.labels import Label
from fourfold._data.cases import Cases
from fourfold._data.design import SamplingDesign
from fourfold._intervals.bisection import last_where
from fourfold._intervals.difference import Difference, untested
from fourfold._intervals.estimate import Estimate, Settings, bounded, without_interval
from fourfold._intervals.influence import Influence
from fourfold._intervals.unseen import expected_cell_weights, unseen_count
from fourfold._kernels import Array
from fourfold._kernels.encoding import encode_numbers
from fourfold._metrics.confusion import ratio
from fourfold._metrics.statistic import COST
from fourfold._support.records import record

_BORROWED_CASES = 5
"""How many cases the costs of all the rows are worth, beside those of a class's own rows."""
_SMALLEST_P_VALUE = 1e-15
"""A confidence level cannot be told from 1 beyond this."""


@record()
class PricedCases:
    """Some cases, with the action that each got and the prices that apply."""

    cases: Cases
    classes: Sequence[Label]
    """The class of each row of `prices`."""
    true: Array
    """Each row's true class, as a row of `prices`."""
    actions: Array
    """Each row's action or answer, as a column of `prices`."""
    prices: Array
    """The price of each action for each class. Where rows have their own costs, it is 1."""
    row_costs: tuple[Array | None, ...] = ()
    """For each class, what a case of each row would cost as an error of it, if that varies."""

    @property
    def paid(self) -> Array:
        """What one case of each row costs."""
        paid = self.prices[self.true, self.actions].astype(np.float64)
        for class_index, costs in enumerate(self.row_costs):
            if costs is not None:
                paid *= np.where(self.true == class_index, costs, 1)
        return np.asarray(paid)

    def unseen_prices(self, *, of_upper_tail: bool) -> Array:
        """What a case that was not seen would cost, by its class and its action."""
        prices = self.prices.astype(np.float64)
        for class_index, costs in enumerate(self.row_costs):
            if costs is not None:
                is_of_class = self.true == class_index
                prices[class_index] *= _unseen_cost(
                    costs, is_of_class, self.cases.design, of_upper_tail=of_upper_tail
                )
        return prices


def estimate_total(value: float, priced: PricedCases, settings: Settings) -> Estimate:
    """The interval of a total cost that has this value."""
    design = priced.cases.design
    prices = priced.unseen_prices(of_upper_tail=True)
    weights = expected_cell_weights(priced.true, priced.actions, prices.shape, design.weights)
    error = _SamplingError.of_total(priced.paid, priced, prices, weights)
    has_row_costs = any(costs is not None for costs in priced.row_costs)
    lowest = float(prices.min()) * design.weights.total
    highest = math.inf if has_row_costs else float(prices.max()) * design.weights.total
    if not error.is_estimable:
        return without_interval(value)
    return bounded(value, value + error.offsets(settings), (lowest, highest), error.method)


def difference_in_totals(
    totals: tuple[float, float], a: PricedCases, b: PricedCases, settings: Settings
) -> Difference:
    """The paired difference b - a between two total costs, with the actions taken as fixed."""
    changes, weights = _unseen_disagreements(a, b)
    error = _SamplingError.of_total(b.paid - a.paid, a, changes, weights)
    if not error.is_estimable:
        return untested(COST, totals)
    error = replace(error, may_be_symmetric=True)
    change = totals[1] - totals[0]
    ends = change + error.offsets(settings)
    estimate = bounded(change, ends, (-math.inf, math.inf), f"paired-{error.method}")
    p_value = error.p_value(change, settings)
    return Difference(*totals, estimate, p_value, is_p_bound=p_value <= _SMALLEST_P_VALUE)


@record()
class _SamplingError:
    """The sampling error of a total, from the cases that were seen and from those that were not."""

    influence: Influence
    """Each row's influence on the mean, in multiples of `unit`."""
    unseen_moves: tuple[float, float]
    """How far down, and how far up, one case that was not seen could move that mean."""
    unit: float
    """The total that a mean of 1 stands for. It keeps the powers of any costs in range."""
    may_be_symmetric: bool = False
    """Whether the skew that was seen may be chance, as between equal models. It then narrows
    neither side of the interval."""

    @classmethod
    def of_total(
        cls, values: Array, priced: PricedCases, unseen_values: Array, weights: Array
    ) -> Self:
        """The error in the total of a value for one case of each row.

        `unseen_values` and `weights` are those of the cases that may not have been seen, with a row
        for each true class.
        """
        design = priced.cases.design
        amounts = design.weights.amounts
        total_weight = design.weights.total
        scale = float(max(np.abs(values).max(), np.abs(unseen_values).max())) or 1
        values = values / scale
        mean = float(amounts / total_weight @ values)
        influence = Influence.from_cases(values - mean, priced.cases)
        # A target prevalence reweights each class, and centres its influence on its own mean.
        class_count = len(unseen_values)
        class_weights = np.bincount(priced.true, amounts, class_count)
        adjusted = np.bincount(priced.true, influence.design.weights.amounts, class_count)
        factors = np.nan_to_num(ratio(adjusted, class_weights), nan=1)
        centres = np.full(class_count, mean)
        centres[priced.true] = values - influence.of_row
        moves = (unseen_values / scale - centres[:, None]) * weights / total_weight
        moves *= factors[:, None]

        def largest(moves_one_way: Array) -> float:
            """The largest of some moves, times the number of such cases that come together."""
            class_index = int(moves_one_way.max(1).argmax())
            move = max(float(moves_one_way.max()), 0)
            return move * _cases_together(influence, priced.true == class_index)

        return cls(influence, (largest(-moves), largest(moves)), scale * total_weight)

    @property
    def is_estimable(self) -> bool:
        """Whether the sample shows a variance. It does not if one group or case outweighs it."""
        return self.influence.design.independent_size >= 2

    @property
    def method(self) -> str:
        """The name of the method in a report."""
        return "group-poisson" if self.influence.design.is_grouped else "poisson"

    def offsets(self, settings: Settings) -> Array:
        """The interval's lower and upper end, less the total."""
        if self.influence.design.is_grouped:
            half_width = self.influence.half_width(settings)
        else:
            half_width = settings.z * self.influence.variance.standard_error
        count = unseen_count(settings)
        down, up = self.unseen_moves
        below = _margin(half_width, count * -self._variance_slope, count * down)
        above = _margin(half_width, count * self._variance_slope, count * up)
        if self.may_be_symmetric:
            below = max(below, half_width)
            above = max(above, half_width)
        return np.array([-below * self.unit, above * self.unit])

    def p_value(self, total: float, settings: Settings) -> float:
        """The two-sided p-value of a true total of 0: where the interval just reaches 0."""
        smallest = math.log(_SMALLEST_P_VALUE)

        def reaches_zero(log_alpha: float) -> bool:
            """Whether the interval at the level 1 - alpha holds 0."""
            low, high = total + self.offsets(replace(settings, level=-math.expm1(log_alpha)))
            return bool(low <= 0 <= high)

        if total == 0:
            return 1
        if not reaches_zero(smallest):
            return _SMALLEST_P_VALUE
        return math.exp(last_where(reaches_zero, smallest, 0, steps=40))

    @cached_property
    def _variance_slope(self) -> float:
        """How fast the variance grows with the mean: the third cumulant over the second.

        Merged rows keep no third powers of their weights. So that every route agrees, independent
        cases of equal influence are pooled, and count as so many of equal weight.
        """
        design = self.influence.design
        of_row = self.influence.of_row
        if design.is_grouped:
            moves = design.contributions(of_row)
            squares = np.square(moves)
        else:
            weights = design.weights
            if weights.weighted:
                codes, of_row = encode_numbers(of_row)
                _, weights = weights.by_code(codes)
            moves = of_row * (weights.amounts / weights.total / weights.effective_counts)
            squares = np.square(moves) * weights.effective_counts
        return float(np.nan_to_num(ratio(squares @ moves, squares.sum())))


def _margin(half_width: float, skew: float, unseen: float) -> float:
    """The distance from a total to one end of its interval.

    The score interval's margin m solves m² = half_width² + skew * m. `unseen` is how far cases that
    were not seen could move the total that way, of which the part beyond `skew` is not yet counted.
    """
    of_seen_cases = skew / 2 + math.hypot(skew / 2, half_width)
    counted = min(max(skew, 0), unseen)
    return math.hypot(of_seen_cases, math.sqrt(unseen - counted) * math.sqrt(unseen + counted))


def _cases_together(influence: Influence, is_of_class: Array) -> float:
    """How many unseen cases of a class come together: the design effect of any groups."""
    design = influence.design
    if not design.is_grouped:
        return 1
    of_class = design.take(is_of_class) if is_of_class.any() else design
    return influence.design_effect(of_class.cases_per_group)


def _unseen_disagreements(a: PricedCases, b: PricedCases) -> tuple[Array, Array]:
    """What an unseen case of each class would add to b - a, and weigh, for some pairs of actions.

    The pairs are those that were seen, and the two most unequal. Those two take the weight of the
    class's lightest cases, since no case shows them to be any heavier.
    """
    prices_of_a = a.unseen_prices(of_upper_tail=False)
    # A class that only one model predicts is in its prices alone, and no case is truly of it.
    is_shared = np.array([label in b.classes for label in a.classes])
    shared_rows = [b.classes.index(label) for label in compress(a.classes, is_shared)]
    prices_of_b = np.zeros((len(a.classes), b.prices.shape[1]))
    prices_of_b[is_shared] = b.unseen_prices(of_upper_tail=False)[shared_rows]
    prices_of_a[~is_shared] = 0
    largest_fall = prices_of_b.min(1) - prices_of_a.max(1)
    largest_rise = prices_of_b.max(1) - prices_of_a.min(1)
    extremes = np.column_stack([largest_fall, largest_rise])
    weights = a.cases.design.weights
    if not weights.weighted:
        return extremes, np.ones(extremes.shape)
    actions_of_b = prices_of_b.shape[1]
    pair_of_row, pairs = encode_numbers(a.actions.astype(np.intp) * actions_of_b + b.actions)
    changes = prices_of_b[:, pairs % actions_of_b] - prices_of_a[:, pairs // actions_of_b]
    of_pairs = expected_cell_weights(a.true, pair_of_row, changes.shape, weights)
    lightest = of_pairs.min(1)
    return np.hstack([changes, extremes]), np.column_stack([of_pairs, lightest, lightest])


def _unseen_cost(
    costs: Array, is_of_class: Array, design: SamplingDesign, *, of_upper_tail: bool
) -> float:
    """What one more error of a class would cost, from what each row would cost as such an error.

    It is the size-biased mean, Σc² / Σc, over the class's cases, whether they are errors or not. A
    small class shows little of its tail, so the costs of all the rows count as a few more cases,
    scaled to the class's geometric mean. With `of_upper_tail` it is at least the class's Σc³ / Σc²,
    since a total also depends on cases that cost more than any that was seen.
    """
    has_cost = costs > 0
    if not has_cost.any():
        return 0
    largest = float(costs.max())
    relative = costs[has_cost] / largest
    weights = design.weights.take(has_cost)
    shares = weights.amounts / weights.total
    is_own = is_of_class[has_cost]
    if not is_own.any():
        return largest * float(shares @ relative**2 / (shares @ relative))
    own = relative[is_own]
    own_weights = weights.take(is_own)
    own_shares = own_weights.amounts / own_weights.total
    borrowed = relative * math.exp(own_shares @ np.log(own) - shares @ np.log(relative))
    pooled = np.concatenate([own, borrowed])
    pooled_cases = np.concatenate(
        [own_weights.effective_size * own_shares, _BORROWED_CASES * shares]
    )
    cost = pooled_cases @ pooled**2 / (pooled_cases @ pooled)
    if of_upper_tail:
        cost = max(cost, own_shares @ own**3 / (own_shares @ own**2))
    return largest * float(cost)
