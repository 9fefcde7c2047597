"""Each metric of the four counts, against a value worked out by hand and exact fractions."""

import decimal
from fractions import Fraction
from itertools import product
from math import inf, isnan, nan, sqrt

import numpy as np
import oracle
import pytest
from hypothesis import given
from hypothesis import strategies as st
from strategies import SCALES, close_to, four

import fourfold as ff

SAMPLE = ff.Counts(tp=6, fp=3, fn=2, tn=9)
BY_HAND = {
    "accuracy": 15 / 20,
    "baseline_accuracy": 12 / 20,
    "balanced_accuracy": 3 / 4,
    "error_rate": 5 / 20,
    "dor": (6 * 9) / (3 * 2),
    "lift": (6 / 9) / (8 / 20),
    "precision": 6 / 9,
    "recall": 6 / 8,
    "specificity": 9 / 12,
    "npv": 9 / 11,
    "fpr": 3 / 12,
    "fnr": 2 / 8,
    "f1": 12 / 17,
    "f2": 30 / 41,
    "f0.5": 15 / 22,
    "jaccard": 6 / 11,
    "mcc": 48 / sqrt(9 * 8 * 12 * 11),
    "kappa": 24 / 49,
    "youden": 1 / 2,
    "lr_positive": 3,
    "lr_negative": 1 / 3,
    "prevalence": 8 / 20,
    "flag_rate": 9 / 20,
    "flagged": 9,
}


def counts_of(cells):
    """Counts from four numbers in the oracle's order."""
    return ff.Counts(**oracle.Four(*cells)._asdict())


def four_of(values):
    """A strategy for four counts, each drawn from `values`."""
    return st.tuples(values, values, values, values)


@pytest.mark.parametrize("name", oracle.FOUR_COUNT_METRICS)
def test_fourfold_and_the_oracle_both_agree_with_a_hand_calculation(name):
    assert SAMPLE.metric(name) == close_to(BY_HAND[name])
    assert float(oracle.of_four(name, four(SAMPLE))) == close_to(BY_HAND[name])


@pytest.mark.parametrize("name", sorted(BY_HAND.keys() - oracle.FOUR_COUNT_METRICS))
def test_a_metric_that_the_oracle_lacks_agrees_with_a_hand_calculation(name):
    assert SAMPLE.metric(name) == close_to(BY_HAND[name])


@pytest.mark.parametrize("name", oracle.FOUR_COUNT_METRICS)
def test_every_pattern_of_empty_cells(name):
    for cells in product([0, 1, 3], repeat=4):
        assert counts_of(cells).metric(name) == close_to(oracle.of_four(name, cells)), cells


@given(four_of(st.integers(0, 5) | st.integers(10**18, 10**18 + 5) | st.integers(0, 10**30)))
def test_huge_counts_neither_overflow_nor_cancel(cells):
    for name in oracle.FOUR_COUNT_METRICS:
        assert counts_of(cells).metric(name) == close_to(oracle.of_four(name, cells), floor=1e-59)


@given(four_of(st.integers(0, 20)), SCALES)
def test_no_ratio_depends_on_the_scale(cells, scale):
    scaled = counts_of([cell * scale for cell in cells])
    for name in set(oracle.FOUR_COUNT_METRICS) - {"flagged"}:
        assert scaled.metric(name) == close_to(oracle.of_four(name, cells)), name


@pytest.mark.parametrize("beta", ["0.25", "1.0", "1.5", "3", "10", "100"])
def test_f_score_takes_any_beta(beta):
    expected = oracle.f_beta(Fraction(beta), Fraction(6, 9), Fraction(6, 8))
    assert SAMPLE.metric(f"f{beta}") == close_to(expected)


def test_beta_ignores_the_callers_decimal_context():
    expected = oracle.f_beta(Fraction(9, 8), Fraction(6, 9), Fraction(6, 8))
    with decimal.localcontext(prec=2):
        assert SAMPLE.metric("f1.125") == close_to(expected)


def test_f1_is_undefined_with_precision_or_recall_but_zero_when_both_are():
    assert isnan(ff.Counts(tp=0, fp=0, fn=4, tn=1).metric("f1"))
    assert isnan(ff.Counts(tp=0, fp=4, fn=0, tn=1).metric("f1"))
    assert ff.Counts(tp=0, fp=4, fn=4, tn=1).metric("f1") == 0


@pytest.mark.parametrize("fill", [0, 1, nan])
def test_zero_division_fills_only_an_empty_denominator(fill):
    silent = ff.Counts(tp=0, fp=0, fn=4, tn=1)
    assert silent.metric("precision", zero_division=fill) == close_to(fill)
    assert silent.metric("f1", zero_division=fill) == 0


@pytest.mark.parametrize(
    ("alias", "name"),
    [
        ("sensitivity", "recall"),
        ("tpr", "recall"),
        ("tnr", "specificity"),
        ("ppv", "precision"),
        ("iou", "jaccard"),
        ("dice", "f1"),
        ("MCC", "mcc"),
    ],
)
def test_aliases(alias, name):
    assert SAMPLE.metric(alias) == close_to(BY_HAND[name])


def test_counts_add_cell_by_cell():
    other = ff.Counts(tp=10, fp=20, fn=30, tn=0.5)
    assert four(SAMPLE + other) == (16, 23, 32, 9.5)
    assert four(sum([SAMPLE] * 3)) == (18, 9, 6, 27)


def test_narrow_numpy_counts_do_not_wrap():
    counts = counts_of(np.array([200, 100, 100, 200], np.uint8))
    assert four(counts + counts) == (400, 200, 200, 400)
    assert counts.metric("mcc") == close_to(1 / 3)


def test_counts_are_never_positional():
    with pytest.raises(TypeError):
        ff.Counts(6, 3, 2, 9)


@pytest.mark.parametrize("other", [1, "text", ff.ConfusionMatrix([[1]])])
def test_counts_add_only_to_counts(other):
    with pytest.raises(TypeError):
        SAMPLE + other
    with pytest.raises(TypeError):
        other + SAMPLE


@pytest.mark.parametrize("bad", [-1, -0.5, nan, inf, None, "3", [3]])
def test_a_bad_count_is_refused_by_name(bad):
    with pytest.raises(ff.InputError, match="fn="):
        ff.Counts(tp=1, fp=1, fn=bad, tn=1)


@pytest.mark.parametrize(
    ("name", "hint"),
    [
        ("recal", "Did you mean recall"),
        ("f1_macro", "Did you mean macro_f1"),
        ("f0", "No metric"),
        ("roc_auc", "more than the four counts"),
        ("macro_f1", "several classes"),
        (len, "by its name"),
    ],
)
def test_a_metric_that_counts_cannot_give_is_refused_with_a_hint(name, hint):
    with pytest.raises(ff.InputError, match=hint):
        SAMPLE.metric(name)


@pytest.mark.parametrize("bad", [0.5, "warn", inf])
def test_zero_division_is_zero_one_or_nan(bad):
    with pytest.raises(ff.InputError, match="0, 1 or NaN"):
        SAMPLE.metric("f1", zero_division=bad)
