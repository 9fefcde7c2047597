"""One class or label against the rest, and how many equal cases its weighted counts are worth."""

from fractions import Fraction

import numpy as np
import pytest
from strategies import close_to, four

import fourfold as ff
from fourfold._api.evaluate import analysis_of
from fourfold._metrics.statistic import count_metric
from fourfold._tables.table import storage_of, wrap_storage

matrix = ff.ConfusionMatrix.from_predictions
CELLS = {"tp": (1, 1), "fp": (0, 1), "fn": (1, 0), "tn": (0, 0)}
WEIGHTS = {"tp": [1, 2, 4], "fp": [20, 30], "fn": [3, 8], "tn": [10, 10, 50]}
SHARES = {
    "recall": ("tp", "fn"),
    "fnr": ("fn", "tp"),
    "specificity": ("tn", "fp"),
    "fpr": ("fp", "tn"),
    "precision": ("tp", "fp"),
    "npv": ("tn", "fn"),
    "jaccard": ("tp", "fp", "fn"),
}
"""The cell of each one's hits, and then those of its misses."""


def counts_of(weights, unit=1, given_as="sample_weight"):
    """The LabelCounts of a binary problem, from the weights of the cases in each cell."""
    rows = [(*CELLS[cell], weight * unit) for cell, each in weights.items() for weight in each]
    truth, pred, amounts = zip(*rows, strict=True)
    return storage_of(matrix(truth, pred, labels=[0, 1], **{given_as: amounts})).label_counts


def trials(name, weights, **options):
    """The effective sample size of a named proportion, for the positive class."""
    return counts_of(weights, **options).effective_trials(count_metric(name))[1]


def kish(weights):
    """Kish's effective sample size of some weights, exactly."""
    return Fraction(sum(weights) ** 2, sum(weight**2 for weight in weights))


def usual_weight(cell, weights):
    """What a unit of weight of the cell's true class comes in, on average."""
    side = [w for other, each in weights.items() if CELLS[other][0] == CELLS[cell][0] for w in each]
    return sum(side) / kish(side) if side else 0


@pytest.mark.parametrize("unit", [1e-200, 1, 1e200])
class TestAtAnyScale:
    @pytest.mark.parametrize("by", [(1, 20, 1, 20), (1, 1, 50, 50)])
    @pytest.mark.parametrize("name", ["recall", "fnr", "specificity", "fpr", "precision", "npv"])
    def test_a_share_is_worth_as_many_equal_cases_as_would_vary_as_much(self, name, by, unit):
        weights = {
            cell: [w] * count for cell, w, count in zip(CELLS, by, (9, 4, 3, 7), strict=True)
        }
        hits, misses = (np.array(weights[cell]) for cell in SHARES[name])
        total = hits.sum() + misses.sum()
        share = hits.sum() / total
        variance = ((1 - share) ** 2 * hits @ hits + share**2 * misses @ misses) / total**2
        assert trials(name, weights, unit=unit) == close_to(share * (1 - share) / variance)

    @pytest.mark.parametrize("by", [(1, 20, 1, 20), (1, 1, 50, 50)])
    @pytest.mark.parametrize("empty", CELLS)
    def test_the_other_cells_tell_what_an_empty_one_weighs(self, empty, by, unit):
        weight_of = dict(zip(CELLS, by, strict=True))
        counts = counts_of({cell: [w] * 3 for cell, w in weight_of.items() if cell != empty}, unit)
        found = counts.outcome([empty]).unseen_weight[1] * counts.unit / unit
        assert found == close_to(weight_of[empty])

    def test_each_side_of_the_truth_is_scaled_to_its_effective_size(self, unit):
        expected = [sum(WEIGHTS[cell]) / usual_weight(cell, WEIGHTS) for cell in CELLS]
        assert four(counts_of(WEIGHTS, unit).effective_counts(1)) == close_to(expected)


@pytest.mark.parametrize("name", SHARES)
def test_counted_cases_are_each_one_trial(name):
    expected = sum(sum(WEIGHTS[cell]) for cell in SHARES[name])
    assert trials(name, WEIGHTS, given_as="count") == close_to(expected)


@pytest.mark.parametrize("unit", [1e-3, 1])
@pytest.mark.parametrize("name", ["precision", "jaccard"])
def test_without_a_miss_a_share_allows_for_the_heaviest_that_could_come(name, unit):
    assert trials(name, {"tp": [1] * 60, "tn": [20, 20]}, unit=unit) == close_to(3)


def test_each_class_allows_for_the_misses_of_its_own_other_side():
    counts = counts_of({"tp": [1] * 60, "tn": [20, 20]})
    assert counts.effective_trials(count_metric("precision")) == close_to([2, 3])
    assert counts.effective_trials(count_metric("jaccard")) == close_to([2, 3])


def test_a_light_miss_is_taken_as_it_is():
    # One miss in a hundred, where all the positives weigh the same.
    assert trials("recall", {"tp": [1] * 99, "fn": [1], "tn": [900]}) == close_to(100)


@pytest.mark.parametrize(
    ("weights", "expected"),
    [
        ({"tp": [1] * 5, "fn": [1], "fp": [20], "tn": [20] * 5}, True),
        ({"tp": [0.9, 1.1] * 5, "fn": [1], "fp": [20], "tn": [20] * 5}, True),
        ({"tp": [1] * 5, "fp": [1], "tn": [50] * 5}, False),
        ({"tp": [1, 1, 9] * 4, "fn": [1, 1, 9], "fp": [1], "tn": [1]}, False),
    ],
)
def test_only_a_sample_by_truth_has_weights_by_class_alone(weights, expected):
    assert counts_of(weights).has_weights_by_class_only is expected


@pytest.mark.parametrize(
    ("name", "cell"), [("precision", "tp"), ("precision", "fp"), ("npv", "tn"), ("npv", "fn")]
)
def test_with_one_true_class_its_own_weights_serve_for_both(name, cell):
    assert trials(name, {cell: [1, 2, 4]}) == close_to(kish([1, 2, 4]))


def test_a_side_without_cases_has_no_effective_ones():
    assert four(counts_of({"tp": [2, 2], "fn": [2]}).effective_counts(1)) == close_to([2, 0, 1, 0])


class TestAgainstTheRest:
    @staticmethod
    def rows_of(table, row):
        return wrap_storage(ff.ConfusionMatrix, table.against_rest(row)).to_numpy().tolist()

    def test_a_class_becomes_the_positive_one_of_two(self):
        table = storage_of(ff.ConfusionMatrix([[1, 2, 3], [4, 5, 6], [7, 8, 9]]))
        assert self.rows_of(table, 0) == [[28, 11], [5, 1]]
        assert self.rows_of(table, 2) == [[12, 9], [15, 9]]

    def test_a_label_is_counted_where_it_is_known(self):
        truth = np.array([[1, 0, -1], [1, 1, -1], [0, -1, -1], [0, 1, -1]])
        pred = np.array([[1, 1, 1], [0, 1, 0], [1, 1, 0], [0, 0, 1]])
        options = {"multilabel": True, "ignore": -1, "count": [1, 2, 4, 8], "interval": "none"}
        table = analysis_of(ff.evaluate(truth, pred, **options)).evaluation.confusion
        assert [self.rows_of(table, label) for label in range(3)] == [
            [[8, 4], [2, 1]],
            [[0, 1], [8, 2]],
            [[0, 0], [0, 0]],
        ]
        assert table.against_rest(2).missing.dropped == 0


@pytest.mark.parametrize("copies", [1, 3])
def test_each_row_finds_its_cell_among_those_that_are_stored(copies):
    truth = np.tile([2, 0, 1, 0, 2], copies)
    pred = np.tile([2, 2, 0, 0, 1], copies)
    assert (
        storage_of(matrix(truth, pred)).cells_of(truth, pred).tolist() == [4, 1, 2, 0, 3] * copies
    )
