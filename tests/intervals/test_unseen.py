"""What a case that a sample lacks would weigh, and the room that intervals leave for it."""

import numpy as np
import pytest

from fourfold._columns.weights import Weights
from fourfold._intervals.unseen import expected_cell_weights


def of_table(weights):
    """The unseen weights of a table with ten cases of each weight given, and none for a 0."""
    weights = np.array(weights, float)
    true, column = np.nonzero(weights)
    cells = Weights.of_rows(len(true), np.full(len(true), 10), weights[true, column])
    return expected_cell_weights(true, column, weights.shape, cells)


@pytest.mark.parametrize(
    ("seen", "expected"),
    [
        ([[50, 1], [0, 1]], [[50, 1], [50, 1]]),
        ([[20, 20], [0, 1]], [[20, 20], [1, 1]]),
        ([[30, 3], [0, 1]], [[30, 3], [10, 1]]),
        ([[8, 4, 2], [0, 0, 1]], [[8, 4, 2], [4, 2, 1]]),
    ],
)
def test_a_weight_is_a_factor_for_the_class_times_one_for_the_column(seen, expected):
    assert of_table(seen) == pytest.approx(np.array(expected))


def test_classes_that_share_no_column_take_the_larger_weight():
    assert of_table([[50, 0], [0, 1]]) == pytest.approx(np.array([[50, 50], [50, 1]]))


def test_an_absent_class_weighs_as_its_column_and_an_empty_column_as_its_class():
    assert of_table([[6, 2, 0], [0, 0, 0]]) == pytest.approx(np.array([[6, 2, 5], [6, 2, 5]]))
