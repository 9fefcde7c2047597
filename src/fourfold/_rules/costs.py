"""What acting is expected to cost, given each case's probabilities."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fourfold._columns.labels import Label
from fourfold._kernels import Array

LARGEST_COST = 1e280
"""Below this, no total of costs overflows."""

_VALUES_AT_ONCE = 1 << 20


def expected_saving(chance: Array, cost_fp: Array | float, cost_fn: Array | float) -> Array:
    """What flagging each case saves on average: the miss that it prevents, less the false alarm."""
    chance = chance.astype(np.float64)
    return np.asarray(chance * cost_fn - (1 - chance) * cost_fp)


@dataclass(frozen=True)
class CostMatrix:
    """The cost of each action on a case of each class."""

    classes: tuple[Label, ...]
    actions: tuple[Label, ...]
    """Answering each class, in their order, and then any other action."""
    rows: tuple[tuple[float, ...], ...]

    @cached_property
    def costs(self) -> Array:
        """The rows as an array."""
        return np.array(self.rows, np.float64)

    @property
    def other_actions(self) -> tuple[Label, ...]:
        """The actions that answer no class, such as sending a case to a person."""
        return self.actions[len(self.classes) :]

    def cheapest(self, chances: Array, column_of_class: Array) -> Array:
        """For each row of probabilities, the place of the action with the lowest expected cost.

        A tie goes to the first action, however the sums happen to be rounded.
        """
        found, step = [np.zeros(0, np.intp)], max(_VALUES_AT_ONCE // len(self.actions), 1)
        for start in range(0, len(chances), step):
            block = chances[start : start + step][:, column_of_class].astype(np.float64)
            expected = block @ self.costs
            noise = 1e-12 * (block @ np.abs(self.costs))
            found.append((expected - noise <= expected.min(1, keepdims=True)).argmax(1))
        return np.concatenate(found)


def both_chances(chance: Array, positive_row: int) -> tuple[Array, Array]:
    """The positive class's probability as a column for each class, and each class's column."""
    chance = chance.astype(np.float64)
    return np.stack([1 - chance, chance], axis=1), np.array([1 - positive_row, positive_row])
