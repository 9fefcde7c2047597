"""What the actions of an evaluation cost by a matrix, on its cases and on resamples of them."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from typing import Self

import numpy as np

from fourfold._data.evaluation import Evaluation
from fourfold._data.predictions import ClassScores, Predictions
from fourfold._decisions.pricing import deciding_cases
from fourfold._intervals.bootstrap import Units
from fourfold._intervals.estimate import Estimate, Settings, without_interval
from fourfold._intervals.model import Model
from fourfold._intervals.paired_bootstrap import resample_costs
from fourfold._intervals.totals import of_total
from fourfold._kernels import Array
from fourfold._kernels.sums import sum_by
from fourfold._metrics.count_arrays import CountArrays
from fourfold._metrics.exact import as_typed
from fourfold._options import Options
from fourfold._rules.costs import CostMatrix
from fourfold._support.records import record
from fourfold._support.wording import option
from fourfold.errors import InputError


@record()
class MatrixPricing:
    """A cost matrix, and the actions or the predictions that it is paid for."""

    matrix: CostMatrix
    evaluation: Evaluation

    @cached_property
    def actions(self) -> Array:
        """For each row, the place of what was done with it."""
        if self.evaluation.cost_matrix is not None:
            return self.evaluation.actions
        pred = self.evaluation.answers.pred
        if pred.max() >= len(self.matrix.classes):
            raise InputError(
                f"Some predictions are no class, so {option('cost_matrix')} has no price for them. "
                f"Leave out {option('labels')} and {option('missing', 'wrong')}, and give each a "
                "column."
            )
        return pred

    @cached_property
    def amounts(self) -> Array:
        """How many cases of each class got each action."""
        shape, weights = self.matrix.costs.shape, self.evaluation.design.weights
        return sum_by(self._cells, weights.amounts, math.prod(shape)).reshape(shape)

    @property
    def value(self) -> float:
        """The total."""
        return total_of(self.amounts, self.matrix.costs)

    @property
    def best_constant(self) -> tuple[int, float]:
        """The place of the one action that is cheapest if every case gets it, and that total."""
        support = self.amounts.sum(1)
        action = int((support @ self.matrix.costs).argmin())
        return action, total_of(support, self.matrix.costs[:, action])

    @property
    def share_of_other_actions(self) -> float | None:
        """The share of the cases that got an action which is no class, if any could."""
        if self.evaluation.cost_matrix is None or not self.matrix.other_actions:
            return None
        return float(self.amounts[:, len(self.matrix.classes) :].sum() / self.amounts.sum())

    @property
    def keys(self) -> list[Array]:
        """Rows that agree in these can be drawn together."""
        return [self._cells]

    @property
    def deciding_cases(self) -> float:
        """How many cases make up most of the total's spread."""
        weights, each = self.evaluation.design.weights, self._each
        return deciding_cases(np.abs(each - np.median(each)) * weights.amounts, weights)

    def of_part(self, part: Evaluation) -> Self:
        """The same prices on some of the cases."""
        return replace(self, evaluation=part)

    def of_counts(self, counts: CountArrays) -> Array:
        """The total for each of some counts of a binary problem."""
        yes = self.evaluation.classes.positive_row or 0
        (tp, fn), (fp, tn) = self.matrix.costs[np.ix_([yes, 1 - yes], [yes, 1 - yes])]
        return np.asarray(tp * counts.tp + fn * counts.fn + fp * counts.fp + tn * counts.tn)

    def resampled(self, units: Units) -> Callable[[Array], Array]:
        """A function from how often the units are drawn to the total."""
        paid = self._each * self.evaluation.design.weights.amounts
        total = units.table(np.zeros(len(paid), np.intp), paid, 1)
        return lambda times: total(times)[0]

    def estimate(self, settings: Settings) -> Estimate:
        """The total with its interval."""
        if settings.method == "none":
            return without_interval(self.value)
        if settings.method == "bootstrap":
            bootstrap, (draws,) = resample_costs([Model(self.evaluation, None, self)], settings)
            if found := bootstrap.estimate(self.value, draws, (-math.inf, math.inf)):
                return found
        possible = self.matrix.costs[np.ix_(self.amounts.any(1), self.amounts.any(0))]
        within = float(possible.min()), float(possible.max())
        return of_total(self.value, self._each, self.evaluation.cases, within, settings)

    @property
    def _cells(self) -> Array:
        true = self.evaluation.answers.cases.true.astype(np.intp)
        return np.asarray(true * len(self.matrix.actions) + self.actions)

    @property
    def _each(self) -> Array:
        return np.asarray(self.matrix.costs.ravel()[self._cells])


def total_of(amounts: Array, costs: Array) -> float:
    """The price of some cells. Costs are taken as typed, so that three at 0.1 make 0.3."""
    prices, places = np.unique(costs[amounts > 0], return_inverse=True)
    sums = sum_by(places, amounts[amounts > 0], len(prices))
    pairs = zip(prices.tolist(), sums.tolist(), strict=True)
    return float(sum(as_typed(price) * as_typed(amount) for price, amount in pairs))


def acts_on_probabilities(predictions: Predictions, options: Options) -> bool:
    """Whether a cost matrix chooses each case's action, rather than pricing its prediction."""
    if options.cost_matrix is None or options.threshold is not None:
        return False
    if predictions.why_not_probabilities:
        return False
    if isinstance(predictions, ClassScores) and predictions.has_column_of_no_class:
        raise InputError(
            f"One of the scores is for no class, so {option('cost_matrix')} has no price for it. "
            f"Leave out {option('ignore')}, or give that label a row and a column."
        )
    return True
