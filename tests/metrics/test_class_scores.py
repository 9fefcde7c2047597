"""A score for every class, against sorting each row by hand and scikit-learn's areas."""

from math import exp, inf

import numpy as np
import pytest
from scipy.sparse import csc_array
from sklearn import metrics
from strategies import close_to

from fourfold._metrics.class_scores import ScoreMatrix, probabilities_from_logits
from fourfold._metrics.ranking import Ranking
from fourfold._metrics.scores import average_precision, roc_auc

BY_CLASS = np.array([[4, 2, 2], [3, 3, 2], [1, 2, 5], [2, 3, 3], [0, 8, 0]]) / 8
TRUTH = np.array([2, 1, 2, 0, 0])
ORDERS = pytest.mark.parametrize("order", [[0, 1, 2], [2, 0, 1], [2, 1, 0]])


def scores_of(by_class, order=None):
    """The scores, stored with each class in the column that an order gives for it."""
    by_class = np.asarray(by_class)
    order = np.arange(by_class.shape[1]) if order is None else np.array(order)
    return ScoreMatrix(by_class[:, np.argsort(order)], order)


@pytest.mark.parametrize("dtype", ["float64", "float16", "int8"])
def test_logits_become_probabilities_in_double_precision(dtype):
    assert probabilities_from_logits(np.array([0, 2], dtype)) == close_to(
        [1 / 2, 1 / (1 + exp(-2))]
    )
    shares = [[1 / (2 + exp(3)), 1 / (2 + exp(3)), 1 / (1 + 2 * exp(-3))], [1 / 3] * 3]
    assert probabilities_from_logits(np.array([[-2, -2, 1], [5, 5, 5]], dtype)) == close_to(shares)


def test_an_infinite_logit_is_certain():
    logits = np.array([[inf, 0, 1], [-inf, 0, 0], [-inf, -inf, -inf]])
    assert probabilities_from_logits(logits) == close_to(
        [[1, 0, 0], [0, 1 / 2, 1 / 2], [1 / 3] * 3]
    )


@ORDERS
def test_a_tie_goes_to_the_earlier_label_whatever_the_order_of_the_columns(order):
    scores = scores_of(BY_CLASS, order)
    assert scores.top_classes().tolist() == [0, 0, 2, 1, 1]
    assert scores.ranks(TRUTH).tolist() == [2, 1, 0, 2, 1]


@ORDERS
def test_each_class_finds_its_own_scores(order):
    scores = scores_of(BY_CLASS, order)
    assert scores.scores_for(TRUTH) == close_to([2 / 8, 3 / 8, 5 / 8, 2 / 8, 0])
    assert scores.column(1).tolist() == BY_CLASS[:, 1].tolist()
    assert np.array_equal(list(scores.columns(2)), BY_CLASS.T[:2])
    assert scores.take(np.array([3, 0])).column(2).tolist() == [3 / 8, 2 / 8]


@pytest.mark.parametrize("stored", [np.array, csc_array])
def test_many_columns_come_out_one_by_one(stored):
    table = np.arange(120.0).reshape(3, 40)
    actual = ScoreMatrix(stored(table), np.arange(40)[::-1]).columns(40)
    assert np.array_equal(list(actual), table.T[::-1])


def test_a_table_of_over_a_million_scores_loses_no_row():
    table = np.zeros((1100, 1000), np.float32)
    truth = np.arange(1100) % 1000
    table[np.arange(1100), truth] = 1
    scores = ScoreMatrix(table, np.arange(1000))
    assert np.array_equal(scores.top_classes(), truth)
    assert scores.ranks(truth).tolist() == scores.squared_errors(truth).tolist() == [0] * 1100


@ORDERS
@pytest.mark.parametrize("dtype", ["float64", "float16"])
def test_squared_errors_are_summed_over_the_classes_in_double_precision(order, dtype):
    given = (BY_CLASS * 0.9).astype(dtype)
    expected = [
        sum((p - (label == true)) ** 2 for label, p in enumerate(row))
        for true, row in zip(TRUTH.tolist(), given.tolist(), strict=True)
    ]
    assert scores_of(given, order).squared_errors(TRUTH) == close_to(expected)


def test_of_two_classes_only_one_error_counts():
    actual = scores_of([[0.2, 0.8], [0.4, 0.6], [1, 0]]).squared_errors(np.array([1, 0, 1]))
    assert actual == close_to([0.04, 0.36, 1])


OUT_OF_RANGE = "the scores do not lie between 0 and 1, so they are not probabilities"
NO_WHOLE = "a row's scores do not add up to 1, so they are not probabilities"


@pytest.mark.parametrize(
    ("row", "reason"),
    [
        ([0, 1, 0], None),
        ([0.33, 0.33, 0.33], None),
        ([0.33, 0.33, 0.32], NO_WHOLE),
        ([0.34, 0.34, 0.34], NO_WHOLE),
        ([0.00104] * 1000, None),
        ([0.0011] * 1000, NO_WHOLE),
        ([-0.1, 0.5, 0.6], OUT_OF_RANGE),
        ([1.01, 0, 0], OUT_OF_RANGE),
    ],
)
def test_probabilities_add_up_to_one_but_for_their_rounding(row, reason):
    assert scores_of([row, np.eye(len(row))[0]]).why_not_probabilities == reason


def test_rows_are_summed_in_double_precision_even_with_infinite_scores():
    table = np.array([[1, 2**-12], [inf, -inf]], np.float16)
    assert scores_of(table).row_sums == close_to([1 + 2**-12, None])


@pytest.mark.parametrize("lower", [False, True])
@pytest.mark.parametrize(("cases", "distinct"), [(40, 12), (40, 1000), (10_000, 10**6)])
@pytest.mark.parametrize("unknown", [0, 5])
def test_ranking_among_the_positives_changes_no_area(cases, distinct, lower, unknown):
    random = np.random.default_rng(0)
    score = random.integers(distinct, size=cases) / distinct
    weight = random.uniform(1, 2, cases)
    truth = np.arange(cases) % 2
    known = slice(unknown, None)
    truth[:unknown] = 0
    left_out = np.arange(unknown) if unknown else None
    ranking = Ranking.from_scores(score, np.flatnonzero(truth), left_out, lower_is_positive=lower)
    given = truth[known], -score[known] if lower else score[known]
    for ours, theirs in (
        (roc_auc, metrics.roc_auc_score),
        (average_precision, metrics.average_precision_score),
    ):
        expected = theirs(*given, sample_weight=weight[known])
        assert ours(ranking.counts(weight)) == close_to(expected)
