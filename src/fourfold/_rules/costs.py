"""The expected cost of each action, given each case's class probabilities."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fourfold._columns.labels import Label
from fourfold._kernels import Array

LARGEST_COST = 1e280
"""Below this, no total of costs overflows."""

_VALUES_AT_ONCE = 1 << 20


def expected_saving(probability: Array, cost_fp: Array | float, cost_fn: Array | float) -> Array:
    """The expected saving from flagging each case: p * cost_fn - (1 - p) * cost_fp.

    p is the probability that the case is positive (Elkan 2001, The Foundations of Cost-Sensitive
    Learning).
    """
    probability = probability.astype(np.float64)
    return np.asarray(probability * cost_fn - (1 - probability) * cost_fp)


@dataclass(frozen=True)
class CostMatrix:
    """The cost of taking each action on a case of each true class."""

    classes: tuple[Label, ...]
    actions: tuple[Label, ...]
    """Predicting each class, in the order of `classes`, and then any other actions."""
    rows: tuple[tuple[float, ...], ...]
    """For each true class, the cost of each action."""

    @cached_property
    def costs(self) -> Array:
        """The costs as an array, with a row for each true class and a column for each action."""
        return np.array(self.rows, np.float64)

    @property
    def other_actions(self) -> tuple[Label, ...]:
        """The actions that predict no class, such as referring a case to a person."""
        return self.actions[len(self.classes) :]

    def cheapest(self, probabilities: Array, column_of_class: Array) -> Array:
        """For each row of probabilities, the position of the action of lowest expected cost.

        This is the Bayes decision rule (Elkan 2001, The Foundations of Cost-Sensitive Learning).
        `column_of_class` gives each class's column in `probabilities`. A tie goes to the first
        action, however the sums happen to be rounded.
        """
        best_actions = [np.zeros(0, np.intp)]
        step = max(_VALUES_AT_ONCE // len(self.actions), 1)
        for start in range(0, len(probabilities), step):
            block = probabilities[start : start + step][:, column_of_class].astype(np.float64)
            expected = block @ self.costs
            rounding_error = 1e-12 * (block @ np.abs(self.costs))
            is_cheapest = expected - rounding_error <= expected.min(1, keepdims=True)
            best_actions.append(is_cheapest.argmax(1))
        return np.concatenate(best_actions)


def two_class_probabilities(probability: Array, positive_index: int) -> tuple[Array, Array]:
    """Expand the positive class's probability to two columns: the negative's and the positive's.

    Returns that matrix and each class's column in it. `positive_index` is the positive class's
    position among the two classes.
    """
    probability = probability.astype(np.float64)
    matrix = np.stack([1 - probability, probability], axis=1)
    column_of_class = np.array([1 - positive_index, positive_index])
    return matrix, column_of_class
