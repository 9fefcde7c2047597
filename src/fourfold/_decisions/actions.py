"""The total cost of an evaluation by a cost matrix, on its cases and on resamples of them."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from typing import Self

import numpy as np

from fourfold._data.evaluation import Evaluation
from fourfold._data.predictions import ClassScores, Predictions
from fourfold._data.resampling import ResamplingUnits
from fourfold._decisions.pricing import estimate_cost
from fourfold._intervals.estimate import Estimate, Settings
from fourfold._intervals.totals import PricedCases
from fourfold._kernels import Array
from fourfold._kernels.sums import sum_by
from fourfold._metrics.count_arrays import CountArrays
from fourfold._metrics.exact import as_typed_decimal
from fourfold._options import Options
from fourfold._rules.costs import CostMatrix
from fourfold._support.records import record
from fourfold._support.wording import option
from fourfold.errors import InputError


@record()
class MatrixPricing:
    """A cost matrix, with the evaluation whose actions or predicted classes it prices."""

    matrix: CostMatrix
    evaluation: Evaluation

    @cached_property
    def actions(self) -> Array:
        """Each row's action or predicted class, as a column of the cost matrix."""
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
        shape = self.matrix.costs.shape
        weights = self.evaluation.design.weights
        return sum_by(self._cell_of_row, weights.amounts, math.prod(shape)).reshape(shape)

    @property
    def value(self) -> float:
        """The total cost of all the cases."""
        if self.evaluation.why_incomplete:
            return math.nan
        return _exact_total(self.amounts, self.matrix.costs)

    @property
    def best_constant(self) -> tuple[int, float]:
        """The column of the action that is cheapest if every case gets it, and its total cost."""
        support = self.amounts.sum(1)
        action = int((support @ self.matrix.costs).argmin())
        return action, _exact_total(support, self.matrix.costs[:, action])

    @property
    def share_of_other_actions(self) -> float | None:
        """The share of cases that got an action such as "refer", or None if there is none."""
        if self.evaluation.cost_matrix is None or not self.matrix.other_actions:
            return None
        of_all_rows = self.for_subset(self.evaluation.on_all_rows or self.evaluation)
        amounts = of_all_rows.amounts  # whose truth is a stand-in: only the actions' totals hold
        return float(amounts[:, len(self.matrix.classes) :].sum() / amounts.sum())

    @property
    def pooling_keys(self) -> list[Array]:
        """Codes for each row. The bootstrap may pool the rows that agree in all of them."""
        return [self._cell_of_row]

    @property
    def paid(self) -> Array:
        """What each row's cases cost."""
        return np.asarray(self._cost_per_case * self.evaluation.design.weights.amounts)

    @property
    def priced_cases(self) -> PricedCases:
        """The cases with their actions. One such as "refer" is left out if no case got it."""
        is_possible = self.amounts.sum(0) > 0
        is_possible[: len(self.matrix.classes)] = True
        return PricedCases(
            self.evaluation.cases,
            classes=self.matrix.classes,
            true=self.evaluation.answers.cases.true,
            actions=(np.cumsum(is_possible) - 1)[self.actions],
            prices=self.matrix.costs[:, is_possible],
        )

    def for_subset(self, part: Evaluation) -> Self:
        """The same cost matrix, applied to the evaluation of a slice or a fold."""
        return replace(self, evaluation=part)

    def total_for_counts(self, counts: CountArrays) -> Array:
        """The total cost of each set of four counts of a binary problem."""
        positive = self.evaluation.classes.positive_index or 0
        positive_first = [positive, 1 - positive]
        (tp, fn), (fp, tn) = self.matrix.costs[np.ix_(positive_first, positive_first)]
        return np.asarray(tp * counts.tp + fn * counts.fn + fp * counts.fp + tn * counts.tn)

    def resampled(self, units: ResamplingUnits) -> Callable[[Array], Array]:
        """A function that gives each resample's total cost, from how often each unit is drawn."""
        row_totals = self.paid
        total = units.table(np.zeros(len(row_totals), np.intp), row_totals, 1)
        return lambda draw_counts: total(draw_counts)[0]

    def estimate(self, settings: Settings) -> Estimate:
        """The total cost with its confidence interval."""
        return estimate_cost(self, self.evaluation, settings)

    @property
    def _cell_of_row(self) -> Array:
        """Each row's cell in the flattened cost matrix, from its true class and its action."""
        true = self.evaluation.answers.cases.true.astype(np.intp)
        return np.asarray(true * len(self.matrix.actions) + self.actions)

    @property
    def _cost_per_case(self) -> Array:
        """The cost of one case of each row, before any weight."""
        return np.asarray(self.matrix.costs.ravel()[self._cell_of_row])


def _exact_total(amounts: Array, costs: Array) -> float:
    """The sum of amounts times costs, in exact decimals, so that three at 0.1 make 0.3."""
    prices, price_codes = np.unique(costs[amounts > 0], return_inverse=True)
    sums = sum_by(price_codes, amounts[amounts > 0], len(prices))
    pairs = zip(prices.tolist(), sums.tolist(), strict=True)
    return float(sum(as_typed_decimal(price) * as_typed_decimal(amount) for price, amount in pairs))


def acts_on_probabilities(predictions: Predictions, options: Options) -> bool:
    """Whether a cost matrix chooses each case's action, rather than pricing its prediction.

    It then takes the action of least expected cost (Elkan 2001, "The foundations of cost-sensitive
    learning", IJCAI).
    """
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
