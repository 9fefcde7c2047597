"""Sets of labels, against counting each label of each case by hand."""

import numpy as np
import pytest
from scipy.sparse import csr_array
from strategies import close_to, four

from fourfold._metrics.label_sets import (
    SetConfusion,
    encode_sets,
    entries_equal_to,
    has_class,
    has_label,
    indicators,
    indicators_by_label,
    with_unknown,
)

MARKS = {"x": 1, ".": 0, "?": -1}


def sets(text):
    """A word for each case, with x for a label that it has and ? for one that is not known."""
    return csr_array(np.array([[MARKS[mark] for mark in word] for word in text.split()], np.int8))


def written(actual):
    """An indicator matrix as text, a word a row: x is present, . absent and ? unknown."""
    return " ".join("".join(".x?"[mark] for mark in row) for row in actual.toarray().tolist())


def confusion_of(true, pred, amounts):
    """The multilabel matrix of true and predicted sets that are written as text."""
    distinct, codes = encode_sets([sets(true), sets(pred)])
    return SetConfusion.from_codes(distinct, *codes, np.array(amounts))


def test_a_label_that_is_given_twice_is_there_once():
    actual = indicators(np.array([0, 1, 0, 0]), np.array([1, 0, 1, 0]), (3, 3))
    assert (written(actual), actual.dtype) == ("xx. x.. ...", np.int8)


def test_known_and_unknown_labels_are_told_apart():
    given = sets("x?. ?xx ...")
    assert written(entries_equal_to(given, 1)) == "x.. .xx ..."
    assert written(entries_equal_to(given, -1)) == ".x. x.. ..."
    assert has_label(given, 1).tolist() == [False, True, False]
    assert has_label(given, 1, -1).tolist() == [True, False, False]


@pytest.mark.parametrize(("unknown", "expected"), [("x.. .x.", "?x. .?x"), ("... ...", "xx. ..x")])
def test_a_label_becomes_unknown_whatever_it_was(unknown, expected):
    assert written(with_unknown(sets("xx. ..x"), sets(unknown))) == expected


def test_equal_sets_share_a_code_whatever_the_order_of_the_rows():
    columns = "x.. ... xx. ?x. x.. ..x", "xx. .x. ... x.. xxx ?x."
    distinct, codes = encode_sets([sets(column) for column in columns])
    assert [written(distinct[each]) for each in codes] == list(columns)
    assert distinct.shape == (len(set(" ".join(columns).split())), 3)
    assert written(encode_sets([sets(column)[::-1] for column in columns])[0]) == written(distinct)


TRUE = "xx.. x..? .x.. ..??"
PRED = "x.x. ...? .x.x x.??"


def counted(true, pred, amounts):
    """The four counts of some pairs of marks."""
    pairs = [t + p for t, p in zip(true, pred, strict=True)]
    return [
        sum(amount for pair, amount in zip(pairs, amounts, strict=True) if pair == kind)
        for kind in ("xx", ".x", "x.", "..")
    ]


@pytest.mark.parametrize("amounts", [[1, 2, 4, 8], [0.1, 0.2, 0.3, 0.7]])
def test_each_label_is_counted_over_the_cases_that_know_of_it(amounts):
    expected = [counted(TRUE[label::5], PRED[label::5], amounts) for label in range(4)]
    actual = confusion_of(TRUE, PRED, amounts)
    assert np.transpose(four(actual.by_class)) == close_to(expected, floor=0)
    assert (actual.size, actual.invalid) == (4, 0)


def test_each_resample_has_its_own_counts():
    resamples = [[1, 2, 4, 8], [3, 0, 1, 0]]
    actual = confusion_of(TRUE, PRED, np.transpose(resamples)).by_class
    expected = [[counted(TRUE[k::5], PRED[k::5], each) for k in range(4)] for each in resamples]
    assert np.transpose(four(actual)).tolist() == expected


def test_each_case_is_counted_over_the_labels_that_it_knows_of():
    expected = [counted(*case, [1] * 4) for case in zip(TRUE.split(), PRED.split(), strict=True)]
    assert np.transpose(four(confusion_of(TRUE, PRED, [1] * 4).by_cell)).tolist() == expected


def test_a_light_true_negative_is_not_lost_beside_a_heavy_hit():
    assert confusion_of("x .", "x .", [1e20, 1.0]).by_class.tn.tolist() == [1]


@pytest.mark.parametrize("form", [np.array, csr_array])
def test_units_count_each_label_as_their_cells_do(form):
    sets = np.array([[1, 0, 1], [0, 1, 1], [-1, 0, 1], [-1, 1, 0], [0, 0, 1]], np.int8)
    true = np.array([0, 1, 2, 4, 0])
    pred = np.array([1, 1, 3, 0, 4])
    loadings = np.array([[1, 0], [0.5, 2], [0, 3], [4, 0], [1, 1]])
    times = np.array([[1, 2, 0], [1, 0.5, 3]])
    table = SetConfusion.from_codes(csr_array(sets), true, pred, loadings.sum(1))
    actual = table.summed_by(form(loadings)).with_amounts(times).by_class
    for name, (in_truth, in_prediction) in {
        "tp": (1, 1),
        "fp": (0, 1),
        "fn": (1, 0),
        "tn": (0, 0),
    }.items():
        is_in_cell = (sets[true] == in_truth) & (sets[pred] == in_prediction)
        assert getattr(actual, name) == pytest.approx(is_in_cell.T @ loadings @ times)


def test_a_matrix_is_made_from_each_labels_rows():
    actual = indicators_by_label([np.array([0, 2]), np.array([], int), np.array([1, 2])], 4)
    assert actual.toarray().tolist() == [[1, 0, 0], [0, 0, 1], [1, 0, 1], [0, 0, 0]]
    assert actual.dtype == np.int8


def test_a_code_has_a_class_if_it_is_that_class_or_a_set_with_it():
    codes = np.array([2, 0, 1])
    sets = csr_array(np.array([[1, 0], [1, 1], [0, 1]], np.int8))
    assert has_class(codes, 1, None).tolist() == [False, False, True]
    assert has_class(codes, 1, sets).tolist() == [True, False, True]
